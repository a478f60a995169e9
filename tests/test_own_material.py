"""`--bitext` in place of a TMX, and crawls as WARC, WET and Parquet."""

import csv
import gzip
import html
import json
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from paracrawl_builder.store import given_documents
from paracrawl_context import load_dataset
from support.corpus import counts, rows, site, write_pages
from support.running import needs
from support.servers import FileServer

pytestmark = pytest.mark.exhaustive
BOTH, DOCUMENTS = "eng-deu.both_contexts", "eng-deu.documents"
TALKS = [
    ("a", "Are you ready?", "Bist du bereit?"),
    ("a", "Yes.", "Ja."),
    ("a", "Really, are you sure about that?", "Wirklich, bist du dir da sicher?"),
    ("a", "Yes.", "Ja."),
    ("b", "The lamp is new.", "Die Lampe ist neu."),
    ("b", "Nobody translated this.", ""),
    ("b", "It is bright.", "Sie ist hell."),
]


@pytest.fixture
def own(cli, out):
    def run(*words, config=BOTH, status=0):
        printed = cli("build", config, "--out", out, "--quiet", "--overwrite", *words, status=status)
        return printed if status else rows(out, config)

    return run


def write_table(path, table, names=None, **dialect):
    if path.suffix == ".parquet":
        pq.write_table(pa.table(dict(zip(names, zip(*table, strict=True), strict=True))), path)
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in table))
    else:
        with path.open("w", newline="") as file:
            csv.writer(file, **{"delimiter": "\t"} | dialect).writerows([names, *table] if names else table)
    return path


def paired_site():
    corpus = site(pages=4)
    corpus.units = [unit for unit in corpus.units if len(unit[2]) == 1]
    return corpus, [
        (*english_urls, *german_urls, english, german) for english, german, english_urls, german_urls in corpus.units
    ]


@pytest.mark.parametrize(
    ("name", "order", "header"),
    [
        ("pairs.tsv", (0, 1, 2, 3), None),
        ("scored.tsv", (0, 1, 2, 3, 4), None),
        ("bitextor.tsv", (0, 1, 2, 3), ("src_url", "trg_url", "src_text", "trg_text")),
        ("odd.tsv", (0, 1, 2, 3), ("url1", "url2", "text1", "text2")),
        ("pairs.de-en.tsv", (1, 0, 3, 2), None),
        ("pairs.csv", (3, 2, 0, 1), ("de", "en", "url_en", "url_de")),
        ("pairs.jsonl", (4, 2, 3, 0, 1), ("id", "en", "de", "from", "to")),
        ("pairs.parquet", (0, 1, 2, 3), ("source_url", "target_url", "source", "target")),
    ],
)
def test_a_table_with_urls_gives_what_its_tmx_gives(build, own, raw, tmp_path, name, order, header):
    corpus, table = paired_site()
    corpus.write(raw)
    expected = build()
    table = [[(*row, 0.9)[column] for column in order] for row in table]
    path = write_table(tmp_path / name, table, header, **({"delimiter": ","} if name.endswith("csv") else {}))
    assert own("--bitext", path, "--crawl", raw / "crawl") == expected


def test_a_table_with_urls_fills_a_store_for_every_view(cli, own, raw, out, tmp_path):
    corpus, table = paired_site()
    corpus.write(raw)
    words = ["--bitext", write_table(tmp_path / "pairs.tsv", table[::2]), "--raw", raw]
    assert "pairs.tsv: to be read" in cli("build", BOTH, "--out", out, "--dry-run", *words)
    assert len(own(*words, "--first-units", 5)) == 5
    assert len(own(*words)) == len(table[::2])
    filled = own("--store", out / ".store", "--fill-gaps", config=DOCUMENTS)
    assert {row[2] for row in table} <= {sentence for row in filled for sentence in row["eng"]}
    assert str(tmp_path) not in (out / "README.md").read_text() + (out / "report.json").read_text()


def marked(folder, table):
    for column, language in ((1, "en"), (2, "de")):
        lines = ["<d>\n" * (n == 0 or row[0] != table[n - 1][0]) + row[column] + "\n" for n, row in enumerate(table)]
        (folder / f"talks.{language}").write_text("".join(lines))
    return [folder / "talks.en", folder / "talks.de"]


DOCUMENT_FORMS = {
    "tsv": lambda folder: [write_table(folder / "talks.tsv", TALKS)],
    "header": lambda folder: [
        write_table(
            folder / "t.csv",
            [(n, *row[::-1]) for n, row in enumerate(TALKS)],
            ("id", "de", "en", "doc_id"),
            delimiter=";",
        )
    ],
    "numbers": lambda folder: [
        write_table(folder / "t.jsonl", [(ord(row[0]), *row[1:]) for row in TALKS], ("talk", "en", "de"))
    ],
    "parquet": lambda folder: [write_table(folder / "t.parquet", TALKS, ("document", "source", "target"))],
    "marked": lambda folder: marked(folder, TALKS),
    "one half named": lambda folder: marked(folder, TALKS)[1:],
}


@pytest.mark.parametrize("form", DOCUMENT_FORMS)
def test_documents_need_no_crawl_and_a_repeated_sentence_keeps_its_own_place(own, out, tmp_path, form):
    words = ["--bitext", *DOCUMENT_FORMS[form](tmp_path)]
    assert [(row["eng_context"], row["eng"]) for row in own(*words)] == [
        ("Are you ready?", "Yes."),
        ("Are you ready? Yes.", TALKS[2][1]),
        (f"Are you ready? Yes. {TALKS[2][1]}", "Yes."),
        ("The lamp is new. Nobody translated this.", "It is bright."),
    ]
    assert sorted((row["deu"], row["gap"]) for row in own(*words, config=DOCUMENTS)) == [
        ([row[2] for row in TALKS[:4]], [False] * 4),
        (["Die Lampe ist neu.", "Sie ist hell."], [False, True]),
    ]
    assert counts(out, "units", config=DOCUMENTS) == {"kept": 6, "a segment is empty": 1}


def test_many_documents_stay_whole_in_every_view_and_an_endless_one_is_cut(own, tmp_path, monkeypatch):
    monkeypatch.setattr(given_documents, "_ROWS_AT_ONCE", 7)
    monkeypatch.setattr(given_documents, "part_size", lambda number: 2000)
    table = [(f"d{number // 10}", *unit[:2]) for number, unit in enumerate(site(pages=30).units[:300])]
    path = write_table(tmp_path / "t.tsv", table)
    expected = sorted([row[1] for row in table[first : first + 10]] for first in range(0, 300, 10))
    for config in (DOCUMENTS, "eng-deu.paragraphs"):
        assert sorted(row["eng"] for row in own("--bitext", path, "--split-by", "page", config=config)) == expected
    aligned = load_dataset("eng-deu.aligned_contexts", bitext=path, split="train", cache_dir=tmp_path / "cache")
    assert [(row["eng_url"], row["eng"], row["deu"]) for row in aligned] == [r for n, r in enumerate(table) if n % 10]
    monkeypatch.setattr(given_documents, "LONGEST_DOCUMENT", 10_000)
    cut = own("--bitext", write_table(path, [("all", *row[1:]) for row in table]), config=DOCUMENTS)
    assert (len(cut) > 3, sorted(each for row in cut for each in row["eng"])) == (True, sorted(row[1] for row in table))


def test_bitext_that_cannot_be_placed_is_refused_with_the_cause(own, raw, tmp_path):
    corpus, table = paired_site()
    corpus.write(raw)
    with_urls, with_ids = write_table(tmp_path / "urls.tsv", table), write_table(tmp_path / "ids.tsv", TALKS)
    halves = marked(tmp_path, TALKS)
    halves[1].write_text(halves[1].read_text().replace("Ja.\n<d>", "<d>\nJa."))
    for words, status, message in [
        ([write_table(tmp_path / "bare.tsv", [row[1:] for row in TALKS])], 1, "does not say where its pairs stand"),
        ([with_urls], 2, "name the crawl"),
        ([with_ids, "--raw", raw], 2, "needs no crawl"),
        ([with_ids, "--fill-gaps"], 2, "no other text to align"),
        ([with_ids, with_urls], 1, "Some files of --bitext have URLs"),
        ([raw / "eng-deu.tmx.gz"], 1, "name it with --tmx"),
        ([with_urls, "--raw", raw, "--tmx", raw], 2, "bitext takes its place"),
        (halves, 1, "in line 5, only one of them has <d>"),
        (
            [write_table(tmp_path / "damaged.tsv", [*TALKS, *[("x", "y")] * 3, *TALKS]), "--max-damaged", 0],
            1,
            "too few columns",
        ),
    ]:
        assert message in own("--bitext", *words, config=DOCUMENTS, status=status)


def as_html(page):
    body = "".join(f"<p>{html.escape(line).replace(' ', ' <b>', 1)}</b></p>\n" for line in page.split("\n"))
    return f"<html><head><script>var x = 1;</script></head><body>{body}</body></html>"


def record(kind, url, content, content_type="text/plain"):
    headers = (
        f"WARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nContent-Type: {content_type}\r\nContent-Length: {len(content)}"
    )
    return f"WARC/1.0\r\n{headers}\r\n\r\n".encode() + content + b"\r\n\r\n"


def answer(url, page, number):
    """Each in another of the ways in which servers answer."""
    body, headers = as_html(page).encode("latin-1" if number % 3 == 1 else "utf-8"), "Content-Type: text/html"
    if number % 3 == 1:
        headers += "; charset=ISO-8859-1"
    elif number % 3 == 2:
        body, headers = gzip.compress(body), headers + "\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked"
        body = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
    moved = record("response", url, b"HTTP/1.1 301 Moved\r\n\r\nMoved", "application/http")
    return moved + record(
        "response", f"<{url}>", f"HTTP/1.1 200 OK\r\n{headers}\r\n\r\n".encode() + body, "application/http"
    )


def write_parquet(path, pages):
    pq.write_table(
        pa.table({"id": range(len(pages)), "text": list(pages.values()), "url": list(pages)}), path, row_group_size=3
    )


CRAWL_FILES = {
    "site.warc.gz": lambda path, pages: path.write_bytes(
        b"".join(gzip.compress(answer(*each, n)) for n, each in enumerate(pages.items()))
    ),
    "site.warc": lambda path, pages: path.write_bytes(
        b"".join(answer(*each, n) for n, each in enumerate(pages.items()))
    ),
    "part-0.warc.wet.gz": lambda path, pages: path.write_bytes(
        gzip.compress(b"".join(record("conversion", url, page.encode()) for url, page in pages.items()))
    ),
    "000.parquet": write_parquet,
    "pages.jsonl": lambda path, pages: path.write_text(
        "".join(json.dumps({"url": u, "text": t}) + "\n" for u, t in pages.items())
    ),
    "text.gz": lambda path, pages: write_pages(path.parent, pages),
}


@pytest.mark.parametrize("name", CRAWL_FILES)
def test_a_crawl_file_needs_no_language_folder_and_is_read_once(build, own, raw, out, tmp_path, name):
    corpus = site(pages=5)
    corpus.write(raw)
    expected, path = build(), tmp_path / "crawls/mine" / name
    path.parent.mkdir(parents=True)
    CRAWL_FILES[name](path, {"https://other.example/": "Nobody wants this.", **corpus.eng, **corpus.deu})
    for crawl in (path, path.parent, path.parent.parent):
        assert own("--tmx", raw, "--crawl", crawl) == expected
    assert counts(out, "crawl lines", name, "any language") == {"kept": 10, "named by no unit": 1}
    if name in ("site.warc", "pages.jsonl"):
        with FileServer(path.parent) as server:
            assert own("--tmx", raw, "--crawl", f"{server.url}/{name}") == expected
            assert 1 <= server.sent / path.stat().st_size < 1.5


@pytest.mark.parametrize("name", ["site.warc.gz", "site.warc", "000.parquet"])
def test_a_crawl_file_that_is_cut_off_or_of_another_kind_stops_the_build(own, raw, tmp_path, name):
    corpus, path = site(pages=5), tmp_path / name
    corpus.write(raw)
    CRAWL_FILES[name](path, corpus.eng | corpus.deu)
    whole = path.read_bytes()
    for content in (whole[:-100], b"<html>Not found</html>", whole[:2000] + whole[2300:]):
        path.write_bytes(content)
        assert "cut" in own("--tmx", raw, "--crawl", path, status=1)
    pq.write_table(pa.table({"url": ["a"], "body": ["b"]}), tmp_path / "other.parquet")
    assert "no column text" in own("--tmx", raw, "--crawl", tmp_path / "other.parquet", status=1)
    assert "no crawl file by its name" in own("--tmx", raw, "--crawl", raw / "eng-deu.tmx.gz", status=1)


@needs(programs=["wget"])
def test_a_warc_that_wget_has_made_gives_contexts_and_whole_documents(own, tmp_path):
    corpus, table = paired_site()
    with FileServer(tmp_path / "www") as server:
        for url, page in (corpus.eng | corpus.deu).items():
            path = tmp_path / "www" / url.removeprefix("https://")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(as_html(page))
        urls = [url.replace("https:/", server.url) for url in (*corpus.eng, *corpus.deu)]
        subprocess.run(
            ["wget", "-q", "--no-proxy", "--delete-after", "--warc-file=site", *urls], cwd=tmp_path, check=True
        )
    table = [[each.replace("https:/", server.url) for each in row] for row in table]
    words = ["--bitext", write_table(tmp_path / "pairs.tsv", table[::2]), "--crawl", tmp_path / "site.warc.gz"]
    assert [row["deu_context"][:14] for row in own(*words)] == ["Menü <docline>"] * len(table[::2])
    filled = own(*words, "--fill-gaps", config=DOCUMENTS)
    assert sorted(" ".join(row["deu"]) for row in filled) == sorted(
        page.replace("\n", " ") for page in corpus.deu.values()
    )
