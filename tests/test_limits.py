"""Input past a limit is refused or skipped with its cause, by a process that could not hold it."""

import gzip
import resource

import pytest

from support.corpus import HEAD, TAIL, Corpus, counts, encoded, rows, site, tmx_text, write_gzip
from support.running import command

pytestmark = pytest.mark.exhaustive
LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (900 << 20, 900 << 20))


def bomb(before, megabytes, after=b""):
    return gzip.compress(before) + gzip.compress(b"A" * (1 << 20)) * megabytes + gzip.compress(after)


@pytest.fixture
def capped_build(raw, out):
    site().write(raw)
    words = ("build", "eng-deu.both_contexts", "--raw", raw, "--out", out, "--quiet")
    return lambda status: command(*words, status=status, preexec_fn=capped)


@pytest.mark.parametrize(
    ("name", "before", "message"),
    [
        ("crawl/one/eng/text.gz", b"", "no line break in 512 MiB"),
        ("crawl/one/eng/url.gz", b"", "no line break in 512 MiB"),
        ("eng-deu.tmx.gz", HEAD.encode() + b'<tu><tuv xml:lang="en"><seg>', "16 MiB without a tag"),
        ("eng-deu.tmx.gz", b"", "has no <body>"),
    ],
)
def test_a_gigabyte_in_one_record_stops_the_run(capped_build, raw, name, before, message):
    (raw / name).write_bytes(bomb(before, 1024))
    assert message in capped_build(1)


def test_a_page_past_the_limit_is_skipped(capped_build, raw, out):
    Corpus([("Yes.", "Ja.", [url], ["d"]) for url in "ab"], dict.fromkeys("ab", ""), {"d": "Kopf\nJa."}).write(raw)
    (raw / "crawl/one/eng/text.gz").write_bytes(bomb(b"", 300, b"\n" + encoded("Top\nYes.")))
    assert "line 1: page too large" in capped_build(0)
    assert len(rows(out)) == 1


def test_a_segment_or_a_context_past_the_limit_is_counted(build, raw, out):
    units = [("x" * 70_000, "Ja.", ["e"], ["d"]), ("Far.", "Ja.", ["e"], ["d"]), ("Near.", "Ja.", ["e"], ["d"])]
    Corpus(units, {"e": f"Top\nNear.\n{'字' * 2_000_000}\nFar."}, {"d": "Kopf\nJa."}).write(raw)
    assert [row["eng"] for row in build()] == ["Near."]
    assert (
        counts(out, "units")["a segment is too long"] == counts(out, "rows", "both_contexts")["context too long"] == 1
    )


def test_entity_bombs_are_refused_by_every_xml_reader(capped_build, raw, out, tmp_path):
    write_gzip(raw / "eng-deu.tmx.gz", f"<!DOCTYPE tmx [{LAUGHS}]><tmx><body><tu>&e12;</tu>{TAIL}")
    assert "entity bombs" in capped_build(1)
    (tmp_path / "x.xml").write_text(f"<!DOCTYPE d [{LAUGHS}]><d><translation><doc>&e12;</doc></translation></d>")
    for words in (
        ("titles", tmp_path / "x.xml", out),
        ("testset", tmp_path / "x.xml", "--pair", "en-de", "--out", out),
    ):
        assert "entity" in command(*words, status=1, preexec_fn=capped)


def test_a_unit_with_very_many_urls_and_a_huge_page_give_the_right_rows(build, raw):
    filler = "".join(f"Filler line {n} of the page.\n" for n in range(200_000))
    urls = [f"http://many.example/{n}" for n in range(80_000)]
    units = [
        ("Before.", "Ja.", ["big"], ["d"]),
        ('It is "here".', "Ja.", [*urls, "big"], ["d"]),
        ("Before.", "Ja.", urls[7:8], ["d"]),
    ]
    Corpus(units, {"big": f"{filler}Before. It is “here”.", urls[7]: "Top\nBefore."}, {"d": "Kopf\nJa."}).write(raw)
    assert len(tmx_text(units)) > 4 << 20
    contexts = [row["eng_context"] for row in build("--window", 3)]
    assert contexts == ["the page. <docline>", "page. <docline> Before.", "Top <docline>"]
