"""Work that is cut finely gives the same rows, and what it opens grows no faster than the input."""

import builtins
from collections import Counter

import pytest

from paracrawl_builder.engine import budget
from paracrawl_builder.store.pair import held_out
from paracrawl_builder.views.view import Order
from support.corpus import rows, site

pytestmark = pytest.mark.exhaustive


@pytest.fixture
def tiny_memory(monkeypatch):
    def shrink():
        monkeypatch.setattr(budget.Budget, "buffer", 30_000)
        monkeypatch.setattr(budget, "SMALLEST_TASK", 6000)

    return shrink


@pytest.mark.parametrize(
    "words",
    [
        "both_contexts --site-boilerplate 2 --deduplicate",
        "aligned_contexts",
        "documents --split-by page",
        "paragraphs --keep-wrong-language",
    ],
)
def test_four_times_the_input_opens_at_most_five_times_the_runs(cli, tmp_path, tiny_memory, monkeypatch, words):
    config, *options = f"eng-deu.{words}".split()

    def built(pages, name):
        raw, out = site(pages=pages).write(tmp_path / f"raw{pages}"), tmp_path / name
        cli("build", config, *options, "--raw", raw, "--out", out, "--quiet", "--workers", 1)
        return rows(out, config)

    expected, opens, real_open = built(100, "plain"), Counter(), open
    tiny_memory()
    for pages in (100, 400):

        def counting(path, *more, pages=pages, **keywords):
            opens[pages] += str(path).endswith(".run")
            return real_open(path, *more, **keywords)

        monkeypatch.setattr(builtins, "open", counting)
        assert built(pages, str(pages)) == expected or pages > 100
    assert 100 < opens[400] <= 5 * opens[100]


def test_the_runs_of_many_parts_are_merged_before_they_are_read(cli, out, tmp_path, monkeypatch):
    monkeypatch.setattr(Order, "part_count", lambda *_: 40)
    pairs, files = [unit[:2] for unit in site().units], [tmp_path / f"{number}.tsv" for number in range(40)]
    for number, file in enumerate(files):
        file.write_text("\t".join(pairs[number % 30]) + "\n")
    assert "merge runs" in cli("clean", *files, "--pair", "eng-deu", "--recipe", "light", "--out", out)
    assert [(row["l1_sentence"], row["l2_sentence"]) for row in rows(out, "eng-deu.sentences")] == pairs[:30]


def test_of_a_large_site_only_some_whole_pages_are_held(build, raw, out, monkeypatch):
    monkeypatch.setattr(held_out, "LARGEST_GROUP", 100)
    corpus = site(pages=90)
    corpus.write(raw)
    build("--split-by", "site", config="eng-deu.documents")
    splits = [rows(out, "eng-deu.documents", name) for name in ("train", "validation", "test")]
    assert sorted(host for split in splits for host in {row["eng_url"][8:13] for row in split}) == [
        "site0",
        "site1",
        "site2",
    ]
    assert len(splits[0]) == 30 > 2 * len(splits[2]) > 0
    assert all(len(row["eng"]) == corpus.eng[row["eng_url"]].count(".") - 1 for row in splits[2])
