"""Nothing that is held out, or named as a test set, stands in a training row."""

import csv
import io
import random
from itertools import chain

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from paracrawl_context import load_dataset
from support.corpus import Corpus, rows, sentence_pair, site

pytestmark = pytest.mark.exhaustive
VIEWS = ["src_contexts", "trg_contexts", "both_contexts", "aligned_contexts", "paragraphs", "documents"]
CONFIG = "eng-deu.both_contexts"


def site_with_quotations(seed):
    """Some pages quote a sentence of another where no unit says so."""
    corpus, chance = site(seed, pages=90, hosts=30), random.Random(seed)
    for side, pages in enumerate((corpus.eng, corpus.deu)):
        for url in chance.sample(sorted(pages), 40):
            pages[url] = f"{chance.choice(corpus.units)[side]}\n{pages[url]}"
    return corpus


def sentences(row):
    return list(chain.from_iterable([each] if isinstance(each, str) else each for each in (row["eng"], row["deu"])))


def text_of(row):
    return "\n".join([*sentences(row), row.get("eng_context", ""), row.get("deu_context", "")])


@pytest.mark.parametrize(("seed", "unit"), [(0, "page"), (1, "page"), (2, "site")])
def test_every_view_holds_out_the_same_pages_and_trains_on_nothing_of_them(cli, raw, out, seed, unit):
    site_with_quotations(seed).write(raw)
    configs = [f"eng-deu.{view}" for view in VIEWS]
    for number, config in enumerate(configs):  # one at a time, and each with other limits
        limits = ["--min-bicleaner", number / 10, "--workers", 1 + number % 2]
        cli("build", config, "--raw", raw, "--out", out, "--split-by", unit, "--seed", seed, *limits)
    training = "\n".join(text_of(row) for config in configs for row in rows(out, config, "train"))
    held = {}
    for split in ("validation", "test"):
        by_view = [{each for row in rows(out, config, split) for each in sentences(row)} for config in configs]
        assert set.intersection(*by_view)
        held[split] = set.union(*by_view)
        assert not [sentence for sentence in held[split] if sentence in training]
    assert not held["validation"] & held["test"]


LONG = (
    "The old lighthouse was painted white last summer.",
    "Der alte Leuchtturm wurde letzten Sommer weiß gestrichen.",
)
OTHER = ("Nobody had expected so many visitors.", "Niemand hatte so viele Besucher erwartet.")
SEGMENT = [f"{first} {second}" for first, second in zip(OTHER, LONG, strict=True)]


def table(delimiter, header=("source", "target", "score", "id"), encoding="utf-8"):
    text = io.StringIO()
    records = [(*SEGMENT, 0.9, "doc-1"), ("Well, that is all.", "Nun, das ist alles.", 0.4, "doc-2")]
    csv.writer(text, delimiter=delimiter).writerows([header, *records] if header else records)
    return text.getvalue().encode(encoding)


def parquet():
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist([{"id": "7", "translation": {"en": SEGMENT[0], "de": SEGMENT[1]}}]), buffer)
    return buffer.getvalue()


FORMS = {
    "segment.txt": SEGMENT[0].encode(),
    "capitals.txt": LONG[0].upper().encode(),
    "no stop.txt": LONG[1].removesuffix(".").encode(),
    "other stop.txt": LONG[1].replace(".", "!").encode(),
    "table.tsv": table("\t"),
    "no header.tsv": table("\t", header=None),
    "table.csv": table(","),
    "commas.tsv": table(","),
    "excel.csv": table(";", encoding="utf-8-sig"),
    "table.parquet": parquet(),
}


@pytest.fixture
def leaking(raw):
    """Returns the English sentences of the rows that hold LONG: its own, and the one after it."""
    chance = random.Random(0)
    before, after, apart = (sentence_pair(chance, number) for number in range(3))
    Corpus().add_pair("a", [[before, LONG, after]]).add_pair("b", [[apart]]).write(raw)
    return {LONG[0], after[0]}


@pytest.mark.parametrize("name", FORMS)
def test_a_test_sentence_is_found_in_any_form_of_test_set(cli, raw, out, tmp_path, leaking, name):
    (tmp_path / name).write_bytes(FORMS[name])
    printed = cli("build", CONFIG, "--raw", raw, "--out", out, "--exclude-tests", tmp_path / name)
    assert len(rows(out)) == 2
    assert not leaking & {row["eng"] for row in rows(out)}
    read = {"segment.txt": 2, "table.parquet": 4}.get(name, 1 if name.endswith(".txt") else 6)
    assert f"Test sentences read: {read}. Rows that they removed: 2." in printed


@pytest.mark.parametrize(("window", "kept"), [(7, 2), (5, 2), (1, 3)])
def test_a_test_sentence_is_found_where_the_window_has_cut_into_it(build, out, tmp_path, leaking, window, kept):
    (tmp_path / "test").write_text(LONG[0])
    assert len(build("--window", window)) == 4
    loaded = load_dataset(CONFIG, prebuilt=out, split="train", streaming=True, exclude_tests=tmp_path / "test")
    assert len(list(loaded)) == kept
    assert len(build("--window", window, "--exclude-tests", tmp_path / "test")) == 2  # it sees more than the window


def test_a_built_folder_is_a_test_set(cli, build, tmp_path, leaking):
    (tmp_path / "test.tsv").write_text("one\t" + "\t".join(SEGMENT) + "\n")
    cli("testset", tmp_path / "test.tsv", "--pair", "eng-deu", "--out", tmp_path / "tests")
    assert len(build("--exclude-tests", tmp_path / "tests")) == 2
    (tmp_path / "empty").mkdir()
    assert "holds no test sentences" in build("--exclude-tests", tmp_path / "empty", status=1)
