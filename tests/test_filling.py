"""`--fill-gaps`: aligning what the TMX lacks, and cutting documents to a model's size."""

import json
import random
from itertools import pairwise

import numpy as np
import pytest

from paracrawl_builder.store.align import bands
from paracrawl_builder.store.align.bands import Band
from paracrawl_builder.store.align.lattice import Lattice
from paracrawl_builder.store.pair import texts
from support.corpus import Corpus, counts, encoded, rows, sentence_pair, site

pytestmark = pytest.mark.exhaustive
DOCUMENTS, PARAGRAPHS = "eng-deu.documents", "eng-deu.paragraphs"
FILL = "--fill-gaps"


def thinned(corpus, share=0.3, seed=0):
    chance = random.Random(seed)
    corpus.units = [unit for unit in corpus.units if chance.random() < share]
    return corpus


def pairs_of(row):
    return list(zip(row["eng"], row["deu"], strict=True))


def prose(count, first=100):
    chance = random.Random(first)
    return [sentence_pair(chance, first + number) for number in range(count)]


def write_pages(raw, pages, order=(0, 1), name="en-de.aligned-docs"):
    raw.mkdir(exist_ok=True)
    lines = (
        [
            b"1",
            *(f"http://a.example/{side}/{number}".encode() for side in order),
            *(encoded(both[side]) for side in order),
        ]
        for number, both in enumerate(pages)
    )
    (raw / name).write_bytes(b"".join(b"\t".join(line) + b"\n" for line in lines))


def as_pages(pairs, between="\n"):
    return [between.join(filter(None, side)) for side in zip(*pairs, strict=True)]


@pytest.mark.parametrize("seed", range(3))
def test_what_the_tmx_lacks_comes_back_in_order_and_without_gaps(build, raw, out, seed):
    whole = {unit[:2] for unit in site(seed).units}
    corpus = thinned(site(seed), seed=seed)
    known = {unit[:2]: str(number) for number, unit in enumerate(corpus.units, 1)}
    corpus.write(raw)
    filled = build(FILL, config=DOCUMENTS)
    assert len(filled) > 8
    for row in filled:
        for language, pages in (("eng", corpus.eng), ("deu", corpus.deu)):
            assert " ".join(row[language]) == pages[row[f"{language}_url"]].replace("\n", " ")
        assert set(pairs_of(row)[1:]) <= whole
        assert row["unit_id"] == [known.get(pair) for pair in pairs_of(row)]
        assert [score == 1 for score in row["alignment_score"]] == [pair in known for pair in pairs_of(row)]
        assert (any(row["gap"]), sum(row["new_paragraph"])) == (False, 6)
    assert counts(out, "sentence pairs", config=DOCUMENTS) == {"kept": sum(len(row["eng"]) for row in filled)}
    paragraphs = build(FILL, "--split-by", "none", config=PARAGRAPHS)
    assert len(paragraphs) > 3 * len(build("--split-by", "none", "--min-words", 20, config=PARAGRAPHS))
    assert all(set(pairs_of(row)) <= whole and len(row["unit_id"]) == len(row["eng"]) for row in paragraphs)


def test_menus_copies_other_languages_and_text_without_a_partner_make_gaps(build, raw, out):
    good, copy = prose(40), "This whole sentence has never been translated by anyone at all."
    joined = (f"{good[20][0]} {good[21][0]}", f"{good[20][1][:-1]}, und {good[21][1]}")
    odd = [
        (copy, copy),
        (
            "We have always loved long walks by the sea.",
            "Nous avons toujours aimé les longues promenades au bord de la mer.",
        ),
        ("Only the English page goes on to tell a rather long story about seven ravens and their little sister.", ""),
    ]
    menu = [("Our site", "Unsere Seite"), ("Home", "Startseite"), ("About us", "Über uns"), ("Contact", "Kontakt")]
    text = [*menu, *good[:5], odd[0], *good[5:10], odd[1], *good[10:15], odd[2], *good[15:20], joined, *good[22:]]
    write_pages(raw, [as_pages(text)])
    (row,) = build(FILL, config=DOCUMENTS)
    assert pairs_of(row) == [menu[0], *good[:20], joined, *good[22:]]
    assert [pair for pair, gap in zip(pairs_of(row), row["gap"], strict=True) if gap] == good[:20:5]
    lost = {"in a menu": 3, "an untranslated copy": 1, "wrong language": 1}
    assert counts(out, "sentence pairs", config=DOCUMENTS) == {"kept": 40, **lost}


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
@pytest.mark.parametrize("between", ["\n", " ", " \r\n\r\n"])
def test_pages_without_any_alignment_are_aligned_whichever_way_round_and_however_spaced(build, raw, order, between):
    documents = [prose(12, first) for first in (100, 200, 300)]
    write_pages(raw, [*(as_pages(each, between) for each in documents), ["", "Nichts."]], order, "all.aligned-docs")
    filled = build(config=DOCUMENTS)
    assert sorted(map(pairs_of, filled)) == sorted(documents)
    assert not any(gap for row in filled for gap in row["gap"])
    assert {(row["eng_url"][17], row["shared_units"], *set(row["unit_id"])) for row in filled} == {("0", None, None)}
    assert build(FILL, config=DOCUMENTS) == filled
    assert len(build("--split-by", "none", config=PARAGRAPHS) if between == " " else documents) == 3


def test_given_alignments_are_kept_and_filled(build, raw):
    pairs = prose(9)
    write_pages(raw, [as_pages(pairs)])
    lines = ["\t".join(["http://a.example/0/0", "http://a.example/1/0", *pair]) + "\n" for pair in pairs[::4]]
    (raw / "en-de.vecalign").write_text("".join(lines))
    assert pairs_of(build(config=DOCUMENTS)[0]) == pairs[::4]
    (row,) = build(FILL, config=DOCUMENTS)
    assert (pairs_of(row), [score == 1 for score in row["alignment_score"]]) == (pairs, [n % 4 == 0 for n in range(9)])


def test_pages_that_only_share_a_section_or_a_template_are_refused(build, raw, out):
    corpus, section, template = site(), prose(4, 5000), prose(12, 6000)
    corpus.add_pair("short", [section]).add_pair("long", [prose(15, 7000), section])
    corpus.add_pair("one", [template, prose(4, 8000)]).add_pair("twin", [template, prose(4, 9000)])
    urls = {}
    for english, german, *own in corpus.units:
        urls[english, german] = [
            known + more for known, more in zip(urls.get((english, german), [[], []]), own, strict=True)
        ]
    kept = {
        "https://a.example/de/short": "https://a.example/de/long",
        "https://a.example/de/twin": "https://a.example/de/one",
    }
    corpus.units = [
        (*pair, english, [kept.get(url, url) for url in german]) for pair, (english, german) in urls.items()
    ]
    corpus.write(raw)

    def wrong(documents):
        return sorted(
            row["eng_url"][21:] for row in documents if row["eng_url"].replace("/en/", "/de/") != row["deu_url"]
        )

    assert wrong(build(config=DOCUMENTS)) == ["short", "twin"]
    assert wrong(build(FILL, config=DOCUMENTS)) == []
    refused = {"kept": 14, "pages that do not translate each other": 2}
    assert counts(out, "page pairs to be aligned", config=DOCUMENTS) == refused


def test_a_long_pair_is_aligned_across_a_large_insertion_in_cells_that_grow_in_proportion(build, raw, monkeypatch):
    cells, likelihoods = [], Lattice.likelihoods
    monkeypatch.setattr(
        Lattice, "likelihoods", lambda self, *more: cells.append(len(self.row)) or likelihoods(self, *more)
    )
    monkeypatch.setattr("paracrawl_builder.store.align.filling.ROUNDS", 1)
    pairs = prose(3000, 10_000)
    write_pages(raw, [as_pages([*pairs[:700], *((english, "") for english, _ in prose(300, 50_000)), *pairs[700:]])])
    (row,) = build(FILL, config=DOCUMENTS)
    assert (pairs_of(row), sum(row["gap"])) == (pairs, 1)
    assert sum(cells) < 2 * 3300 * bands.WIDEST


def test_a_page_past_the_limit_is_left_out_and_counted(build, raw, out, monkeypatch):
    monkeypatch.setattr(texts, "LARGEST_PAGE", 2000)
    Corpus().add_pair("small", [prose(5)]).add_pair("large", [prose(50, 200)]).write(raw)
    assert [len(row["eng"]) for row in build(FILL, config=DOCUMENTS)] == [6]
    assert counts(out, "sentence pairs", config=DOCUMENTS)["page too large to align"] == 50


def test_the_rows_do_not_depend_on_how_the_work_is_cut(build, raw, monkeypatch):
    thinned(site(pages=60, paragraphs=8), 0.1).write(raw)
    first = build(FILL, config=DOCUMENTS)
    monkeypatch.setattr(bands, "CELLS_AT_ONCE", 300)
    monkeypatch.setattr("paracrawl_builder.store.align.page_pairs._AT_ONCE", 9000)
    monkeypatch.setattr("paracrawl_builder.engine.budget.Budget.buffer", 60_000)
    assert build(FILL, "--min-sentences", 1, "--workers", 1, config=DOCUMENTS) == first


def test_filled_views_hold_out_the_same_pages_and_their_new_sentences_too(build, raw, out):
    thinned(site(pages=60, hosts=20), 0.5).write(raw)
    build("--split-by", "page", config=DOCUMENTS)
    before = rows(out, DOCUMENTS, "test")
    build(FILL, "--split-by", "page", config=DOCUMENTS)
    after, train = (
        rows(out, DOCUMENTS, "test"),
        {pair for row in rows(out, DOCUMENTS, "train") for pair in pairs_of(row)},
    )
    assert [row["eng_url"] for row in after] == [row["eng_url"] for row in before] != []
    assert sum(len(row["eng"]) for row in after) > sum(len(row["eng"]) for row in before)
    assert not train & {pair for row in after for pair in pairs_of(row)}


def test_each_score_has_its_threshold(build, raw):
    corpus = thinned(site(), 0.5)
    corpus.units = [(*unit, 0.4 if number % 2 else 0.9) for number, unit in enumerate(corpus.units)]
    corpus.write(raw)

    def ids(*options):
        return [each for row in build(FILL, *options, config=DOCUMENTS) for each in row["unit_id"]]

    everything = ids()
    assert ids("--min-alignment", 1) == [each for each in everything if each]
    assert ids("--min-bicleaner", 0.5) == [each for each in everything if not each or int(each) % 2]


@pytest.mark.parametrize("seed", range(5))
def test_the_likelihoods_are_those_of_all_ways_counted_one_by_one(seed):
    chance, moves, turns = np.random.default_rng(seed), [(1, 1), (2, 1), (1, 2)], np.log([[0.3, 0.4], [0.05, 0.9]])
    lattice = Lattice(Band(np.arange(5), np.array([0, 0, 0, 1, 2]), np.array([2, 3, 4, 4, 4]), np.array([5])))
    cells = {point: cell for cell, point in enumerate(zip(*(each.tolist() for each in lattice.points), strict=True))}
    scores, through = chance.normal(size=(3, len(cells))).astype(np.float32), np.zeros(len(cells))

    def walk(way, was_link, score):
        if way[-1] == (4, 4):
            through[[cells[point] for point in way]] += np.exp(score + turns[was_link, 1])
        for number, (down, right) in enumerate([(1, 0), (0, 1), *moves], -2):
            if (point := (way[-1][0] + down, way[-1][1] + right)) in cells:
                is_link = int(number >= 0)
                walk([*way, point], is_link, score + turns[was_link, is_link] + is_link * scores[number, cells[point]])

    walk([(0, 0)], 1, 0)
    assert lattice.likelihoods(moves, scores, turns).of_cells == pytest.approx(through / through[0], abs=1e-4)


@pytest.mark.parametrize("most", [9, 25, 60, 1000])
def test_documents_are_cut_to_fit_at_paragraph_ends_and_never_across_a_gap(build, raw, out, most):
    thinned(site(), 0.9).write(raw)
    whole, cut = build(config=DOCUMENTS), build("--max-tokens", most, config=DOCUMENTS)

    def size(*parts):
        return max(sum(len(pair[side].split()) for part in parts for pair in part) for side in (0, 1))

    fitting = [pair for row in whole for pair in pairs_of(row) if size([pair]) <= most]
    assert [pair for row in cut for pair in pairs_of(row)] == fitting
    follows = {
        (row["eng_url"], *both)
        for row in whole
        for both, gap in zip(pairwise(pairs_of(row)), row["gap"][1:], strict=True)
        if not gap
    }
    for row in cut:
        assert size(pairs_of(row)) <= most
        assert all((row["eng_url"], *both) in follows for both in pairwise(pairs_of(row)))
    for row, following in pairwise(cut):
        if (row["eng_url"], pairs_of(row)[-1], pairs_of(following)[0]) in follows:
            paragraph = pairs_of(following)[: [*following["new_paragraph"], True].index(True, 1)]
            assert size(pairs_of(row), paragraph) > most
            assert following["new_paragraph"][0] or not any(row["new_paragraph"][1:])
    assert counts(out, "sentence pairs", config=DOCUMENTS)["kept"] == len(fitting)


def test_chat_keeps_paragraphs_and_begins_anew_after_a_gap(cli, build, raw, out, tmp_path):
    pairs = prose(6)
    corpus = Corpus().add_pair("p", [pairs[:2], pairs[2:]])
    del corpus.units[3]
    corpus.write(raw)
    build(config=DOCUMENTS)
    cli("export", out, "--format", "chat", "--to", tmp_path / "chat")
    german = [pair[1] for pair in pairs]
    answers = [json.loads(line)["messages"][1]["content"] for line in (tmp_path / "chat").read_text().splitlines()]
    assert answers == [f"{german[0]} {german[1]}\n{german[2]}", f"{german[4]} {german[5]}"]
