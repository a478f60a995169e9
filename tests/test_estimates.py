"""`build --dry-run`, and a disk that is too small."""

import gzip
import re
import shutil
from types import SimpleNamespace

import pytest

from support.corpus import counts, rows, site, snapshot

CONFIG = "eng-deu.both_contexts"


def stated(printed, what):
    number, prefix = re.search(rf"([\d.]+)([kMG]?)B  {what}", printed).groups()
    return float(number) * 1000 ** " kMG".index(prefix or " ")


def test_a_dry_run_says_what_is_left_to_do_and_changes_nothing(cli, build, raw, out):
    site().write(raw)
    words = ("build", CONFIG, "eng-deu.documents", "--raw", raw, "--out", out, "--dry-run")
    first = cli(*words)
    assert all(each in first for each in ("eng-deu.tmx.gz: to be read", "one/eng: 1 of 1 files to be", "core-hours"))
    assert not out.exists()
    build()
    assert f"about {sum(counts(out, 'units').values())} units" in first
    shutil.copytree(raw / "crawl/one/deu", raw / "crawl/two/deu")
    (raw / "crawl/two/deu/url.gz").write_bytes((raw / "crawl/one/deu/url.gz").read_bytes() + bytes(8))
    before, later = snapshot(out), cli(*words)
    assert all(each in later for each in ("tmx.gz: in the store", "one/deu: in the store", "two/deu: 1 of 1 files"))
    assert f"{CONFIG} would be written, in place of" in later
    assert "is in" in cli(*words[:2], *words[3:], "--collections", "one")
    assert "Add --overwrite" in cli(*words, "--first-units", 3, status=2)
    assert snapshot(out) == before


def test_the_units_are_estimated_from_the_start_of_the_tmx(cli, large, out, tmp_path):
    tmx = tmp_path / "eng-deu.tmx"
    tmx.write_bytes(gzip.decompress((large / "raw/eng-deu.tmx.gz").read_bytes()))
    assert tmx.stat().st_size > 12 << 20
    units = sum(counts(large / "out", "units").values())
    for words, expected in (((), units), (("--first-units", 500), 500)):
        printed = cli("build", CONFIG, "--raw", large / "raw", "--out", out, "--dry-run", "--tmx", tmx, *words)
        assert int(re.search(r"about ([\d,]+) units", printed)[1].replace(",", "")) == pytest.approx(expected, rel=0.3)


def test_a_build_that_cannot_fit_says_so_at_the_start(cli, build, raw, out, monkeypatch):
    site().write(raw)
    shards = stated(cli("build", CONFIG, "--raw", raw, "--out", out, "--dry-run"), "of shards")
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=1000))
    assert "needs at least" in build(status=1)
    assert not list(out.rglob("*.arrow"))
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=shards))
    assert "If every unit is found, this build needs about" in cli("build", CONFIG, "--raw", raw, "--out", out)
    assert rows(out)
