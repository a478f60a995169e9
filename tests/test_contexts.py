"""The three published views, against a plain statement of the paper's method."""

import random
import re

import pyarrow.parquet as pq
import pytest

from support.corpus import Corpus, counts, rows, site, tmx_text, write_gzip, write_pages


def plain_contexts(sentence, urls, pages, window):
    def key(url):
        return re.sub("^https?://", "", url.strip().lower()).rstrip("/")

    found = set()
    for page in (page for url, page in pages if key(url) in map(key, urls)):
        flat = " ".join(re.sub(r"\n\s*\n", "\n", page).replace("\n", " <docline> ").split())
        if (start := flat.find(sentence)) > 0:
            found.add(" ".join(flat[:start].split()[-window:]))
    return found


def random_corpus(chance):
    words, gaps = (
        ["ab", "Äu", "x7", "猫", "a", "—", "&", "<b>"],
        [" "] * 8 + ["\n", "\n \n", "\t", "  ", "\xa0", "\r\n", "\u2028"],
    )

    def text(count):
        return "".join(chance.choice(gaps) + chance.choice(words) for _ in range(count))[chance.randrange(2) :]

    def urls():
        forms = ["http://h.example/{}", "H.example/{}/", "https://h.example/{}", "unknown"]
        return [chance.choice(forms).format(chance.randrange(12)) for _ in range(chance.randrange(4))]

    pages = [
        [(f"http://h.example/{chance.randrange(10)}", text(chance.randrange(60))) for _ in range(16)] for _ in "12"
    ]
    units = [(*(" ".join(chance.choices(words, k=2)) for _ in "12"), urls(), urls()) for _ in range(150)]
    return units, pages


@pytest.mark.parametrize("seed", range(6))
def test_exact_matching_is_the_papers_method_and_the_funnel_adds_up(cli, raw, out, seed):
    units, pages = random_corpus(random.Random(seed))
    window, languages = [1, 3, 512][seed % 3], ("eng", "deu")
    write_gzip(raw / "eng-deu.tmx.gz", tmx_text(units))
    for language, own in zip(languages, pages, strict=True):
        write_pages(raw / "crawl/one" / language, own[:7])
        write_pages(raw / "crawl/two" / language, own[7:])
    cli("build", "eng-deu", "--raw", raw, "--out", out, "--match", "exact", "--window", window)
    expected = [[plain_contexts(u[side], u[side + 2], pages[side], window) for side in (0, 1)] for u in units]
    for view, sides in {"src_contexts": [0], "trg_contexts": [1], "both_contexts": [0, 1]}.items():
        config = f"eng-deu.{view}"
        wanted = [
            (*u[:2], *(sorted(e[s]) for s in sides))
            for u, e in zip(units, expected, strict=True)
            if all(e[s] for s in sides)
        ]
        got = rows(out, config)
        assert list(got[0]) == ["eng", *(f"{languages[s]}_context" for s in sides), "deu"]
        assert [
            (r["eng"], r["deu"], *(sorted(r[f"{languages[s]}_context"].split(" ||| ")) for s in sides)) for r in got
        ] == wanted
        funnel = counts(out, "rows", view, config=config)
        assert (funnel["kept"], sum(funnel.values())) == (len(wanted), len(units))
        for side in sides:
            by_side = counts(out, "side", languages[side], config=config)
            assert by_side == counts(out, "collection", languages[side], "one", config=config)
            assert sum(by_side.values()) == len(units)
            assert by_side["kept"] == sum(bool(each[side]) for each in expected)
            assert by_side["no URL"] == sum(set(unit[side + 2]) <= {"unknown"} for unit in units)


def test_a_common_sentence_keeps_1000_contexts_and_the_next_keeps_all(build, raw):
    pages = {f"u/{n}": f"Page {n}.\nCommon.\nAfter." for n in range(20_000)}
    units = [("Common.", "Eins.", list(pages), ["d"]), ("After.", "Zwei.", list(pages)[:900], ["d"])]
    Corpus(units, pages, {"d": "Kopf\nEins.\nZwei."}).write(raw)

    def contexts(*options):
        return [row["eng_context"].split(" ||| ") for row in build(*options)]

    common, after = contexts()
    assert (len(common), len(set(common)), len(set(after))) == (1000, 1000, 900)
    assert contexts("--workers", 1, "--memory", "600MB", "--max-damaged", 0.5)[0] == common
    assert set(contexts("--seed", 1)[0]) != set(common)
    assert set(contexts("--max-contexts", 10)[0]) < set(common)


@pytest.mark.parametrize("match", ["exact", "tolerant"])
def test_page_text_is_never_taken_for_a_marker(build, raw, match):
    page = "a ||| b <docline> c\nd ||||| e\nKeep x ||| y here. Next one."
    units = [(sentence, "Satz.", ["e"], ["d"]) for sentence in ("Keep x ||| y here.", "Next one.", "docl")]
    Corpus(units, {"e": page}, {"d": "Kopf\nSatz."}).write(raw)
    first, second, *_ = build("--match", match)
    assert first["eng"] == "Keep x ||| y here."
    assert first["eng_context"] == "a ¦¦¦ b ‹docline› c <docline> d ¦¦¦|| e <docline>"
    assert "|||" not in second["eng_context"]


def test_sides_go_by_language_and_any_spelling_of_the_pair_works(cli, raw, out, built):
    corpus = site(pages=30)
    corpus.write(raw)
    (raw / "eng-deu.tmx.gz").unlink()
    write_gzip(raw / "de-en.tmx.gz", tmx_text([(b, a, d, c) for a, b, c, d in corpus.units], tags=("DE-at", "eng")))
    cli("build", "en-de.both_contexts", "deu-eng.src_contexts", "--raw", raw, "--out", out)
    assert rows(out) == rows(built / "out")
    assert rows(out, "deu-eng.src_contexts") == rows(built / "out", "eng-deu.trg_contexts")


def test_large_jobs_take_another_road_to_the_same_rows(cli, out, large, monkeypatch):
    monkeypatch.setattr("paracrawl_builder.views.contexts.render.COPY_OUT_FROM", 0)
    monkeypatch.setattr("paracrawl_builder.engine.budget.Budget.spare", 4_000_000)
    cli("build", "eng-deu.both_contexts", "--raw", large / "raw", "--out", out, "--following", 3)
    assert [{name: row[name] for name in list(row)[:4]} for row in rows(out)] == rows(large / "out")


def test_following_context_and_urls_stand_beside_each_context(build, raw):
    pages = {"http://x/1": "One.\nSame. Then a b\nc d", "http://x/2": "Two.\nSame."}
    Corpus([("Same.", "Satz.", list(pages), ["d"])], pages, {"d": "Kopf\nSatz.\nEnde"}).write(raw)
    (row,) = build("--following", 5, "--with-urls", "--as-list")
    assert sorted(zip(row["eng_urls"], row["eng_context"], row["eng_following"], strict=True)) == [
        ("http://x/1", "One. <docline>", "Then a b <docline> c"),
        ("http://x/2", "Two. <docline>", ""),
    ]
    assert row["deu_following"] == ["<docline> Ende"]


def test_first_units_and_collections_sample_the_job(build, raw):
    corpus = site()
    corpus.write(raw)
    (raw / "crawl/broken/eng").mkdir(parents=True)
    (raw / "crawl/broken/eng/url.gz").write_bytes(b"\x1f\x8b")
    assert [row["eng"] for row in build("--first-units", 7, "--collections", "one")] == [u[0] for u in corpus.units[:7]]
    assert "no collection two" in build("--collections", "two", status=1)


def test_shards_hold_equally_many_units(large):
    counts = [pq.read_metadata(path).num_rows for path in (large / "out").glob("both_contexts/*/*.parquet")]
    assert len(counts) > 1
    assert max(counts) < 1.02 * min(counts)
