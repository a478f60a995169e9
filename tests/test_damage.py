"""A damaged record is skipped, counted and located. A damaged file stops the run and harms nothing."""

import gzip

import pytest

from support.corpus import HEAD, TAIL, Corpus, counts, encoded, entry, site, snapshot, tmx_text, unit_xml, write_gzip
from support.servers import FileServer

TMX, URLS, TEXTS = "eng-deu.tmx.gz", "crawl/one/deu/url.gz", "crawl/one/deu/text.gz"


def edit(path, change):
    write_gzip(path, change(gzip.decompress(path.read_bytes())))


def cut(path):
    path.write_bytes(path.read_bytes()[:-200])


def remove_language(raw):
    (raw / "crawl/one/deu").rename(raw / "crawl/one/fra")


FILES = {
    "cut-off TMX gzip": (lambda raw: cut(raw / TMX), "eng-deu.tmx.gz is cut off"),
    "cut-off text.gz": (lambda raw: cut(raw / TEXTS), "text.gz is cut off"),
    "corrupt gzip": (lambda raw: (raw / TEXTS).write_bytes((raw / TEXTS).read_bytes()[:-8] + bytes(8)), "is corrupt"),
    "cut-off XML": (lambda raw: edit(raw / TMX, lambda data: data[:-300]), "is cut off at line"),
    "XML without its end": (
        lambda raw: edit(raw / TMX, lambda data: data[: data.index(b" </body")]),
        "is cut off at line",
    ),
    "two documents": (lambda raw: edit(raw / TMX, lambda data: data * 2), "a second document"),
    "empty TMX": (lambda raw: (raw / TMX).write_bytes(b""), "is empty"),
    "no units": (lambda raw: write_gzip(raw / TMX, HEAD + TAIL), "holds no translation units"),
    "not a TMX": (lambda raw: write_gzip(raw / TMX, "<html><body>404</body></html>"), "TMX"),
    "more URLs": (lambda raw: edit(raw / URLS, lambda data: data + b"x\n"), "has 13 lines but"),
    "more pages": (lambda raw: edit(raw / TEXTS, lambda data: data + b"eA==\n"), "has 12 lines but"),
    "no url.gz": (lambda raw: (raw / URLS).unlink(), "but no url.gz"),
    "language not in the crawl": (remove_language, "has no pages in deu"),
    "language not in the TMX": (
        lambda raw: edit(raw / TMX, lambda d: d.replace(b'"de"', b'"fr"')),
        "Its languages: eng, fra",
    ),
    "no URLs": (lambda raw: edit(raw / TMX, lambda data: data.replace(b"source-document", b"x")), "names no URLs"),
    "too many bad pages": (
        lambda raw: edit(raw / TEXTS, lambda d: d.replace(b"\n", b"?\n")),
        "12 of 12 records are damaged",
    ),
    "too many bad units": (lambda raw: edit(raw / TMX, lambda d: d.replace(b"Der", b"\x01")), "raise --max-damaged"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_stops_the_run_and_leaves_the_last_build(build, raw, out, name):
    site().write(raw)
    build()
    before = snapshot(out)
    damage, message = FILES[name]
    damage(raw)
    assert message in build("--overwrite", status=1)
    assert snapshot(out) == before


def test_a_first_run_that_stops_leaves_nothing_that_looks_finished(build, raw, out):
    cut(site().write(raw) / TEXTS)
    build(status=1)
    assert not list(out.glob("[!.]*"))


@pytest.mark.parametrize("fault", [b"\x0b", b"\xff", b"&", b"&undefined;", b"<", b"</seg></tuv>", b"&#0;"])
def test_an_ill_formed_unit_costs_only_itself(build, raw, out, fault):
    corpus = site()
    corpus.write(raw)
    lost = corpus.units[50][0].encode()
    line = tmx_text(corpus.units).encode().partition(lost)[0].count(b"\n") + 1
    edit(raw / TMX, lambda data: data.replace(lost, fault + lost))
    assert [row["eng"] for row in build()] == [unit[0] for unit in corpus.units if unit[0].encode() != lost]
    assert counts(out, "units") == {"kept": len(corpus.units) - 1, "not well-formed XML": 1}
    assert entry(out)["counts"]["damage"][0].startswith(f"eng-deu.tmx.gz, line {line} ")


def test_bad_base64_loses_its_page_and_invalid_utf8_only_its_bytes(cli, build, raw, out):
    Corpus([("Yes.", "Ja.", ["e"], [url]) for url in "abc"], {"e": "Top\nYes."}, dict.fromkeys("abc", "")).write(raw)
    write_gzip(raw / TEXTS, b"\n".join([encoded("Kopf\nJa."), b"not*base64", encoded(b"Ko\xffpf\xc3\nJa.")]))
    assert [row["deu_context"] for row in build()] == ["Kopf <docline>"] * 2
    assert counts(out, "rows", "both_contexts") == {"kept": 2, "page damaged": 1}
    assert entry(out)["counts"]["damage"] == [
        "one/deu/text.gz, line 2: not base64",
        "one/deu/text.gz, line 3: kept without its invalid UTF-8",
    ]
    assert "line 2: not base64" in build("--max-damaged", 0, status=1)


@pytest.mark.parametrize("name", ["notes.txt", "README.md", "report.json"])
def test_a_folder_with_someone_elses_files_is_left_alone(cli, raw, out, name):
    site().write(raw)
    out.mkdir()
    (out / name).write_text("{}")
    assert name in cli("build", "eng-deu", "--raw", raw, "--out", out, status=1 if name == "report.json" else 2)
    assert [path.name for path in out.iterdir()] == [name]


@pytest.mark.parametrize("dtd", ["URL", "file"])
def test_no_external_entity_is_resolved(build, raw, out, tmp_path, dtd):
    (tmp_path / "dtd").write_text('<!ENTITY c "Secret.">')
    (tmp_path / "secret").write_text("Secret.")
    corpus = site()
    corpus.eng["e"] = "Top\nSecret."
    corpus.write(raw)
    with FileServer(tmp_path) as server:
        entities = f'<!ENTITY a SYSTEM "{(tmp_path / "secret").as_uri()}"><!ENTITY b SYSTEM "{server.url}/secret">'
        units = "".join(unit_xml(0, "?", "Ja.", ["e"], []).replace(">?<", f">&{name};<") for name in "abc")
        where = server.url if dtd == "URL" else tmp_path.as_uri()
        text = tmx_text(corpus.units).replace("<tmx", f'<!DOCTYPE tmx SYSTEM "{where}/dtd" [{entities}]><tmx')
        write_gzip(raw / TMX, text.replace(" </body>", units + " </body>"))
        assert len(build(config="eng-deu.src_contexts")) == len(corpus.units)
    assert not server.requests
    assert counts(out, "units", config="eng-deu.src_contexts")["not well-formed XML"] == 3


def test_a_view_without_rows_is_left_out_and_says_why(cli, raw, out):
    Corpus([("Yes.", "Ja.", ["unknown"], ["d"])], {"unknown": "Top\nYes."}, {"d": "Kopf\nJa."}).write(raw)
    assert "no URL" in cli("build", "eng-deu.both_contexts", "--raw", raw, "--out", out, status=1)
    assert "no rows" in cli("build", "eng-deu", "--raw", raw, "--out", out)
    assert "both_contexts" not in (out / "README.md").read_text().split("---")[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["eng-xx"], "not a pair"),
        (["eng-deu.contexts"], "not PAIR.VIEW"),
        (["eng-deu", "--window", "0"], "whole number"),
        (["eng-deu", "--memory", "100MB"], "needs at least"),
        (["eng-deu", "--max-overlap", "1"], "is an option of paragraphs"),
        (["eng-deu", "eng-deu.documents", "--window", "9"], "eng-deu.documents cannot honour window"),
        (["eng-deu", "--epoch", "1"], "does nothing without draw"),
        (["eng-deu", "--held-out", "9"], "does nothing without split_by"),
        (["eng-deu", "--slurm-time", "5"], "is for --engine slurm"),
        (["eng-deu", "--scheduler", "tcp://127.0.0.1:1"], "is for --engine dask"),
    ],
)
def test_a_wrong_option_is_named(cli, built, out, words, message):
    assert message in cli("build", *words, "--raw", built / "raw", "--out", out, status=2)
