"""The views made of paired pages: `aligned_contexts`, `paragraphs` and `documents`, and their splits."""

import lzma
import random
from collections import Counter

import pytest

from support.corpus import Corpus, counts, encoded, entry, rows, sentence_pair, site

pytestmark = pytest.mark.exhaustive
ALIGNED, PARAGRAPHS, DOCUMENTS = (f"eng-deu.{view}" for view in ("aligned_contexts", "paragraphs", "documents"))
NO_CLEANING = ("--keep-wrong-language", "--min-words", 0, "--max-overlap", 1)


def test_aligned_contexts_come_from_pages_that_translate_each_other(built):
    corpus, aligned = site(pages=30), rows(built / "out", ALIGNED)
    assert [row["eng"] for row in aligned] == [unit[0] for unit in corpus.units]
    for number, row in enumerate(aligned, 1):
        assert row["eng_url"].replace("/en/", "/de/") == row["deu_url"]
        page = corpus.deu[row["deu_url"]]
        assert page[row["deu_start"] : row["deu_end"]] == row["deu"]
        assert row["deu_context"] == " ".join(page[: row["deu_start"]].replace("\n", " <docline> ").split())
        assert (row["unit_id"], row["collection"], row["deu_match"], row["pairing_strength"]) == (
            str(number),
            "one",
            "verbatim",
            1,
        )
        assert row["eng_pages"] == (30 if row["eng"].startswith("Thank") else 1)


def test_a_page_whose_translation_is_not_in_the_crawl_is_not_paired_with_another(build, raw, out):
    corpus = site(pages=2)
    del corpus.eng["https://site0.example/en/page0"], corpus.deu["https://site1.example/de/page1"]
    corpus.add_pair("other", [[("Good morning.", "Guten Morgen.")]]).write(raw)
    assert [row["eng"] for row in build(config=ALIGNED)] == ["Good morning."]
    assert counts(out, "rows", "aligned_contexts", config=ALIGNED)["no two pages that translate each other"] == 1


def test_documents_keep_page_order_and_mark_breaks_and_gaps_of_either_side(build, raw):
    pairs = [(f"Line {n} here.", f"Zeile {n} hier.") for n in range(7)]
    corpus = Corpus().add_pair("p", [pairs[:3], pairs[3:]])
    url = "https://a.example/de/p"
    corpus.deu[url] = (
        corpus.deu[url]
        .replace("Zeile 4", "Zusatz. Zeile 4")
        .replace(" Zeile 6 hier.", "")
        .replace("Menü", "Zeile 6 hier.")
    )
    corpus.units.reverse()
    corpus.write(raw)
    (row,) = build(config=DOCUMENTS)
    assert list(zip(row["eng"], row["deu"], strict=True)) == pairs[:6]
    assert (row["new_paragraph"], row["deu_line"]) == ([True, False, False] * 2, [1, 1, 1, 2, 2, 2])
    assert row["gap"] == [False, False, False, False, True, False]
    assert [len(each["eng"]) for each in build("--runs", 3, config=DOCUMENTS)] == [3, 1, 2]


def random_page_pairs(chance):
    """Pages, as lists of lines of sentences, with alignments that break every rule now and then."""
    pairs, number = [], 0
    for _ in range(60):
        lines = [[sentence_pair(chance, number := number + 1) for _ in range(chance.randint(1, 5))] for _ in range(5)]
        lines[0] = (
            lines[0]
            if chance.random() < 0.7
            else [("Same start here.", "Gleicher Anfang."), ("And so on.", "Und so weiter.")]
        )
        lines[1] = lines[1] if chance.random() < 0.9 else [(english, english) for english, _ in lines[1]]
        pages = [[[pair[side] for pair in line] for line in lines] for side in (0, 1)]
        if chance.random() < 0.3:
            pages[1][2:4] = [pages[1][2] + pages[1][3]]
        if chance.random() < 0.3:
            chance.shuffle(pages[1][-1])
        aligned = [pair for line in lines for pair in line if chance.random() < 0.9]
        aligned += [("Not on the page.", aligned[0][1]), (aligned[-1][0], "")][: chance.randrange(3)]
        pairs.append((pages, aligned))
    return pairs


def plain_paragraphs(page_pairs, min_words, max_overlap):
    found = set()
    for pages, aligned in page_pairs:
        where = [{s: (n, k) for n, line in enumerate(page) for k, s in enumerate(line)} for page in pages]
        links = sorted((where[0][a], where[1][b], a, b) for a, b in aligned if a in where[0] and b in where[1])
        for line in {link[0][0] for link in links}:
            own = [link for link in links if link[0][0] == line]
            if own != [link for link in links if link[1][0] == own[0][1][0]] or own != sorted(
                own, key=lambda link: link[1]
            ):
                continue
            source, target = (tuple(link[side] for link in own) for side in (2, 3))
            words = [" ".join(side).lower().split() for side in (source, target)]
            shortest = min(map(len, words))
            if (
                len(own) > 1
                and shortest >= min_words
                and (Counter(words[0]) & Counter(words[1])).total() / shortest <= max_overlap
            ):
                found.add((source, target))
    return sorted(found)


def write_benchmark(raw, page_pairs, order=(0, 1)):
    documents, sentences = [], []
    for number, (pages, aligned) in enumerate(page_pairs):
        urls = "\t".join(f"http://h{number % 9}.example/{side}/{number}" for side in order).encode()
        texts = [encoded("\n".join(map(" ".join, pages[side]))) for side in order]
        documents += [b"0.9\t" + urls + b"\teA==\teA==\n"] * (number % 7 == 0) + [
            b"\t".join([b"0.9", urls, *texts]) + b"\n"
        ]
        sentences += [urls + "".join(f"\t{pair[side]}" for side in order).encode() + b"\t0.1\r\n" for pair in aligned]
    raw.mkdir(exist_ok=True)
    (raw / "benchmark.en-de.aligned-docs.xz").write_bytes(lzma.compress(b"".join(reversed(documents))))
    (raw / "benchmark.en-de.vecalign").write_bytes(b"".join(sentences))


@pytest.mark.parametrize("seed", range(4))
def test_paragraphs_follow_the_papers_rules(build, raw, out, seed):
    page_pairs = random_page_pairs(random.Random(seed))
    write_benchmark(raw, page_pairs, order=(0, 1) if seed % 2 else (1, 0))
    for options, rules in ((NO_CLEANING, (0, 1)), (NO_CLEANING[:1], (30, 0.5))):
        got = build(*options, config=PARAGRAPHS)
        assert sorted((tuple(row["eng"]), tuple(row["deu"])) for row in got) == plain_paragraphs(page_pairs, *rules)
    pairs = counts(out, "sentence pairs", config=PARAGRAPHS)
    assert sum(pairs.values()) == sum(len(aligned) for _, aligned in page_pairs)
    size, left, _ = entry(out, PARAGRAPHS)["tables"].values()
    assert [row[0] for row in size[1:]] == ["train", "validation", "test"]
    assert sum(row[2] for row in size[1:]) == left[-1][1] == pairs["kept"] == sum(len(row["eng"]) for row in got)


def test_a_sentence_in_the_wrong_language_goes_with_its_partner_and_the_store_agrees(build, raw):
    chance = random.Random(0)
    good = [sentence_pair(chance, n) for n in range(4)]
    french = (
        "Nous avons toujours aimé les promenades au bord de la mer.",
        "Wir mochten Spaziergänge am Meer schon immer.",
    )
    Corpus().add_pair("p", [[*good[:2], french, *good[2:]]]).write(raw)
    assert [list(zip(row["eng"], row["deu"], strict=True)) for row in build(config=PARAGRAPHS)] == [good]


def test_alignments_without_their_pages_are_an_error(build, raw):
    write_benchmark(raw, random_page_pairs(random.Random(0)))
    (raw / "benchmark.en-de.aligned-docs.xz").unlink()
    assert "has no *.aligned-docs" in build(config=PARAGRAPHS, status=1)


@pytest.mark.parametrize("config", [ALIGNED, PARAGRAPHS, DOCUMENTS])
@pytest.mark.parametrize("unit", ["page", "site"])
def test_no_page_site_or_sentence_pair_is_in_two_splits(build, raw, out, config, unit):
    site(pages=60, hosts=20).write(raw)
    everything = build("--split-by", "none", config=config)
    assert len(build("--split-by", unit, config=config)) == len(everything)
    seen, parts = {}, {name: rows(out, config, name) for name in ("train", "validation", "test")}
    for name, part in parts.items():
        assert part
        assert name == "train" or len(part) <= len(everything) / 10
        for row in part:
            pairs = zip(row["eng"], row["deu"], strict=True) if config != ALIGNED else [(row["eng"], row["deu"])]
            places = [row[url] if unit == "page" else row[url].split("/")[2] for url in ("eng_url", "deu_url")]
            assert all(seen.setdefault(key, name) == name for key in (*pairs, *places))
    build("--split-by", unit, "--workers", 1, "--max-damaged", 0.1, config=config)
    assert rows(out, config, "test") == parts["test"]
    build("--split-by", unit, "--seed", 1, config=config)
    assert rows(out, config, "test") != parts["test"]


def test_one_site_cannot_be_split_by_site(build, raw):
    site(hosts=1).write(raw)
    assert "too few separate sites" in build("--split-by", "site", config=DOCUMENTS, status=2)
