"""A message names the real cause."""

import importlib.util
import sys

import pytest

from paracrawl_context import ParaCrawlError, load_dataset
from support.corpus import rows
from support.running import start

CONFIG = "eng-deu.both_contexts"


def test_a_build_ends_its_work_though_nobody_reads_its_output(built, out):
    process = start("build", CONFIG, "--raw", built / "raw", "--out", out, "--quiet")
    process.stdout.close()
    assert process.wait() == 0
    assert rows(out) == rows(built / "out")


def test_on_the_command_line(cli, built, out, tmp_path):
    assert "does not exist" in cli("build", CONFIG, "--store", tmp_path / "nowhere", "--out", out, status=2)
    assert "some other folder" in cli("build", CONFIG, "--store", built / "raw", "--out", out, status=2)
    assert "did you mean --window?" in cli(
        "build", CONFIG, "--windwo=5", "--raw", built / "raw", "--out", out, status=2
    )
    assert "did you mean --out?" in cli("build", CONFIG, "--raw", built / "raw", "--output", out, status=2)
    assert "name a config" in cli("show", "someone/contexts", status=2)
    assert not out.exists()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        (CONFIG, {"raw": "raw"}, "did you mean 'raw_dir'"),
        ([CONFIG], {}, "a config is one name"),
        (CONFIG, {"store": "nowhere"}, "does not exist"),
    ],
)
def test_in_python(tmp_path, name, options, message):
    with pytest.raises(ParaCrawlError, match=message):
        load_dataset(name, cache_dir=tmp_path, **options)


def test_a_plain_install_is_told_of_the_recipe_that_it_can_run(cli, out, tmp_path, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    for module in ("sentence_transformers", "torch", "lingua"):
        monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / "a.tsv").write_text("The sea is calm.\tDie See ist ruhig.\n")
    words = ("clean", tmp_path / "a.tsv", "--pair", "en-de", "--out", out)
    assert "--recipe light" in cli(*words, status=1)
    assert "1 rows" in cli(*words, "--recipe", "light")
