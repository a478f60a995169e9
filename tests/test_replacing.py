"""A dataset folder loses nothing: not to a stopped run, not to a run on other inputs, and not to an export."""

import itertools
import shutil

import pyarrow.parquet as pq
import pytest
import yaml

from paracrawl_context import ParaCrawlError, load_dataset
from support import stopping
from support.corpus import rows, site, snapshot, write_pages
from support.running import ROOT

pytestmark = pytest.mark.exhaustive
CONFIG = "eng-deu.both_contexts"
TEST_SET = "one\tThe sea is calm today.\tDie See ist heute ruhig.\none\tWe sail at noon.\tWir segeln am Mittag.\n"


def loaded(out, config):
    splits = load_dataset(config, prebuilt=out, streaming=True)
    return {name: list(split) for name, split in splits.items()}


def by_the_card(out, config):
    """What plain `datasets` would read."""
    header = yaml.safe_load((out / "README.md").read_text().split("---")[1])
    (files,) = (each["data_files"] for each in header["configs"] if each["config_name"] == config)
    return {
        each["split"]: [row for path in sorted(out.glob(each["path"])) for row in pq.read_table(path).to_pylist()]
        for each in files
    }


def names_in(out):
    return sorted(str(path.relative_to(out)) for path in out.rglob("*"))


@pytest.mark.parametrize("stop", [stopping.kill, stopping.ctrl_c, stopping.full_disk])
@pytest.mark.parametrize("has_test_set", [False, True], ids=["splits go", "a test set stays"])
def test_a_replacement_stopped_at_any_change_leaves_the_old_state_or_the_new(cli, raw, tmp_path, stop, has_test_set):
    config, first = CONFIG if has_test_set else "eng-deu.aligned_contexts", tmp_path / "first"
    site(pages=6, paragraphs=1).write(raw)
    words = ["build", config, "--raw", raw, "--store", tmp_path / "store", "--quiet", "--workers", 1, "--out"]
    cli(*words, first, *(() if has_test_set else ("--split-by", "page")))
    if has_test_set:
        (tmp_path / "test.tsv").write_text(TEST_SET)
        cli("testset", tmp_path / "test.tsv", "--pair", "eng-deu", "--out", first)
    mine = [f"{config.split('.')[1]}/eng-deu/{name}" for name in ("notes.txt", "train-mine.parquet")]
    for name in mine:
        (first / name).write_text("mine")
    whole = shutil.copytree(first, tmp_path / "whole")
    cli(*words, whole, "--window", 3)
    old, new, seen = loaded(first, config), loaded(whole, config), []
    assert ("validation" in old, "validation" in new) == (True, has_test_set)

    for number in itertools.count():
        out = shutil.copytree(first, tmp_path / f"out{number}")
        again = [*words, out, "--window", 3]
        if not stopping.run_stopped(again, number, stop, lambda path, out=out: path.startswith(str(out))):
            break
        seen.append([old, new].index(loaded(out, config)))
        assert by_the_card(out, config) in (old, new)
        cli(*again)
        assert loaded(out, config) == by_the_card(out, config) == new
        assert names_in(out) == names_in(whole)
        assert [(out / name).read_text() for name in mine] == ["mine", "mine"]
    assert min(seen.count(0), seen.count(1)) > 5


def test_an_open_stream_never_mixes_two_builds(cli, large, out):
    shutil.copytree(large / "out", out)
    old, stream = rows(out), iter(load_dataset(CONFIG, prebuilt=out, split="train", streaming=True))
    assert len(list(out.glob("both_contexts/*/*"))) > 1
    read = [next(stream)]
    cli("build", CONFIG, "--raw", large / "raw", "--out", out, "--window", 400)
    with pytest.raises(ParaCrawlError, match=r"train-0000\d-of"):
        read.extend(stream)
    assert read == old[: len(read)]


def test_other_options_and_more_inputs_replace_a_config_and_say_so(cli, build, raw, out):
    corpus = site()
    url, page = corpus.deu.popitem()
    corpus.write(raw)
    sample = build("--first-units", 9)
    printed = cli("build", CONFIG, "--raw", raw, "--out", out, "--window", 5)
    assert f"Replaced {CONFIG} ({len(sample)} rows in train)" in printed
    assert "--first-units 9" in printed
    write_pages(raw / "crawl/two/deu", {url: page})
    assert len(build()) == len(corpus.units)
    assert "Replaced" not in cli("build", CONFIG, "--raw", raw, "--out", out)


@pytest.mark.parametrize("change", ["sample", "collections", "deleted collection", "other TMX", "demo"])
def test_other_inputs_or_a_part_of_them_need_overwrite(cli, build, raw, out, change):
    corpus = site()
    write_pages(raw / "crawl/two/deu", [corpus.deu.popitem()])
    corpus.write(raw)
    whole, before = build(), snapshot(out)
    words = ["build", CONFIG, "--raw", raw, "--out", out]
    words += {"sample": ["--first-units", 2], "collections": ["--collections", "one"]}.get(change, [])
    if change in ("deleted collection", "demo"):
        shutil.rmtree(raw / "crawl/two" if change == "deleted collection" else raw)
    if change == "other TMX":
        site(seed=1).write(raw)
    if change == "demo":
        words = ["demo", "--keep", out.parent]
    printed = cli(*words, status=2)
    assert f"{len(whole)} rows in train" in printed
    assert "Add --overwrite" in printed
    assert snapshot(out) == before
    assert "Replaced" in cli(*words, "--overwrite")
    assert rows(out) != whole


def test_a_sample_does_not_replace_a_config_of_format_1(cli, tmp_path, out):
    cli("demo", "--keep", tmp_path / "demo")
    shutil.copytree(ROOT / "tests/released/format-1/out", out)
    words = ["build", CONFIG, "--raw", tmp_path / "demo/raw", "--out", out]
    assert "Add --overwrite" in cli(*words, "--first-units", 2, status=2)
    assert len(rows(out)) == 9
    assert "Replaced" in cli(*words, "--window", 4)


@pytest.mark.parametrize("name", ["clean", "testset"])
def test_a_second_file_does_not_replace_the_rows_of_the_first(cli, out, tmp_path, name):
    text, options = (TEST_SET.replace("one\t", ""), ["--min-similarity", 0]) if name == "clean" else (TEST_SET, [])
    for file, content in {"a.tsv": text, "copy.tsv": text, "b.tsv": text.splitlines()[0]}.items():
        (tmp_path / file).write_text(content)
    words = [name, "--pair", "eng-deu", "--out", out, *options]
    cli(*words, tmp_path / "a.tsv")
    before = snapshot(out)
    assert "Add --overwrite" in cli(*words, tmp_path / "b.tsv", status=2)
    assert snapshot(out) == before
    cli(*words, tmp_path / "copy.tsv")
    cli(*words, tmp_path / "b.tsv", "--overwrite")
    assert len(rows(out, "eng-deu.sentences" if name == "clean" else CONFIG)) == 1


def test_the_demo_can_be_run_again_and_a_card_keeps_its_bytes(cli, tmp_path):
    cli("demo", "--keep", tmp_path)
    with (tmp_path / "out/README.md").open("ab") as card:
        card.write("Grüße".encode("cp1252"))
    cli("demo", "--keep", tmp_path)
    assert "Grüße".encode("cp1252") in (tmp_path / "out/README.md").read_bytes()


PROTECTED = [
    "out/both_contexts/eng-deu/train-00000-of-00001.parquet",
    "out/both_contexts/eng-deu/new.tsv",
    "out/report.json",
    "out/README.md",
    "out/.store/new.tsv",
    "raw/eng-deu.tmx.gz",
    "raw/crawl/one/eng/text.gz",
    "raw/crawl/new.tsv",
    "link/new.tsv",
    "words.txt",
]


@pytest.mark.parametrize("target", PROTECTED)
def test_an_export_writes_over_no_input_and_into_no_dataset_store_or_raw(cli, build, raw, out, tmp_path, target):
    site().write(raw)
    build()
    (tmp_path / "link").symlink_to(out / ".store/units")
    (tmp_path / "words.txt").write_text("captain\n")
    before = snapshot(tmp_path), names_in(tmp_path)
    words = ["export", out, "--format", "dual-encoder", "--block-words", tmp_path / "words.txt", "--to"]
    assert "Write to another" in cli(*words, tmp_path / target, status=2)
    assert (snapshot(tmp_path), names_in(tmp_path)) == before
    cli(*words, out / "train.tsv")


def test_titles_are_not_written_over_their_input_or_into_a_store(cli, build, raw, out, tmp_path):
    entries = '<entry lang="de">Haus</entry><entry lang="en">House</entry>'
    xml = f"<wikipediaTitles><translation>{entries}</translation></wikipediaTitles>"
    (tmp_path / "titles.de").write_text(xml)
    site().write(raw)
    build()
    for output in (tmp_path / "titles", out / ".store/titles", raw / "titles"):
        assert "Write to another" in cli("titles", tmp_path / "titles.de", output, status=2)
    assert (tmp_path / "titles.de").read_text() == xml
