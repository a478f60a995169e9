"""`--tokenizer`."""

import random

import pytest

from paracrawl_context import load_dataset
from support.corpus import Corpus, rows
from support.running import needs
from support.subwords import write_tokenizer

pytestmark = needs("tokenizers")
CONFIG = "eng-deu.both_contexts"


@pytest.fixture
def size(tmp_path):
    return write_tokenizer(tmp_path / "model")


def streamed(config=CONFIG, **options):
    return list(load_dataset(config, split="train", streaming=True, **options))


@pytest.mark.parametrize("window", [30, 200, 512])
def test_a_window_has_all_the_last_words_that_fit(built, size, tmp_path, window):
    options = {"window": window, "tokenizer": tmp_path / "model", "as_list": True}
    shaped = streamed(prebuilt=built / "out", **options)
    assert shaped == streamed(raw_dir=built / "raw", cache_dir=tmp_path / "cache", **options)
    for row, whole in zip(shaped, rows(built / "out"), strict=True):
        if " ||| " not in whole["deu_context"]:
            (context,), words = row["deu_context"], whole["deu_context"].split()
            kept = len(context.split())
            assert context == " ".join(words[-kept:])
            assert size(context) <= window
            assert kept == len(words) or size(" ".join(words[-kept - 1 :])) > window


def test_text_without_spaces_is_cut_between_letters(cli, size, tmp_path, out):
    chance = random.Random(0)
    text = ["".join(chance.choices("船は九時に出発ab é", k=20)).strip() + "。" for _ in range(30)]
    (tmp_path / "t.tsv").write_text("".join(f"d\tLine {n}.\t{line}\n" for n, line in enumerate(text)))
    cli("testset", tmp_path / "t.tsv", "--pair", "en-ja", "--out", out)
    shaped = load_dataset("eng-jpn.trg_contexts", prebuilt=out, streaming=True, window=25, tokenizer=tmp_path / "model")
    for row, whole in list(zip(shaped["validation"], rows(out, "eng-jpn.trg_contexts"), strict=True))[1:]:
        assert whole["jpn_context"].endswith(row["jpn_context"])
        assert 21 <= size(row["jpn_context"]) <= 25


def test_a_draw_and_a_document_fit_in_subwords(built, size, tmp_path):
    options = {"prebuilt": built / "out", "tokenizer": tmp_path / "model/tokenizer.json"}
    in_words = [size(row["deu_context"]) for row in streamed(prebuilt=built / "out", draw=True)]
    in_subwords = [size(row["deu_context"]) for row in streamed(draw=True, **options)]
    assert 0 < min(in_subwords) < 200 < max(in_subwords) <= 256 < max(in_words)
    documents = streamed("eng-deu.documents", max_tokens=200, **options)
    assert 150 < max(sum(map(size, row[side])) for row in documents for side in ("eng", "deu")) <= 200


def test_an_export_counts_the_contexts_that_it_makes_of_documents(cli, built, size, tmp_path):
    words = ("--format", "dual-encoder", "--window", 40, "--tokenizer", tmp_path / "model", "--to", tmp_path / "t")
    cli("export", built / "out", "eng-deu.documents", *words)
    assert 30 < max(size(line.split("\t")[1]) for line in (tmp_path / "t").read_text().splitlines()) <= 40


def test_a_changed_tokenizer_gives_other_rows_and_the_card_names_no_path(build, raw, out, size, tmp_path):
    Corpus([("The end.", "Das Ende.", ["e"], [])], {"e": "the old house " * 9 + "The end."}).write(raw)
    options, file = ("--window", 6, "--tokenizer", tmp_path / "model"), tmp_path / "model/tokenizer.json"
    before = build(*options, config="eng-deu.src_contexts")
    file.write_text(file.read_text().partition('"merges"')[0] + '"merges": []}}')
    assert build(*options, config="eng-deu.src_contexts")[0]["eng_context"] == "house" != before[0]["eng_context"]
    assert str(tmp_path) not in (out / "README.md").read_text() + (out / "report.json").read_text()


def test_a_tokenizer_is_fetched_by_name(built):
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained("google-t5/t5-small")
    shaped = streamed(prebuilt=built / "out", window=20, max_contexts=1, tokenizer="google-t5/t5-small")
    assert max(len(tokenizer.encode(row["deu_context"], add_special_tokens=False)) for row in shaped) == 20


def test_a_tokenizer_that_is_none_or_has_nothing_to_count_is_refused(cli, built, size, tmp_path):
    words = ("show", built / "out", CONFIG, "--tokenizer")
    assert "tokenizer.json" in cli(*words, built / "raw", "--window", 5, status=1)
    assert "cannot honour tokenizer" in cli(*words, tmp_path / "model", status=2)
