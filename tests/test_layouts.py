"""Crawls in the layouts that users bring, on disk and behind a URL."""

import gzip
import json
import lzma
import shutil

import pyarrow as pa
import pytest

from support.corpus import encoded, rows, site, write_pages
from support.running import command, free_port, needs
from support.servers import DROP, FileServer

pytestmark = pytest.mark.exhaustive


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def lines(items, end=b"\n"):
    return b"".join((each if isinstance(each, bytes) else json.dumps(each).encode()) + end for each in items)


def urls(pages, end=b"\n"):
    return lines((url.encode() for url in pages), end)


def texts(pages, end=b"\n"):
    return lines(map(encoded, pages.values()), end)


def halves(pages):
    return [dict(list(pages.items())[n::2]) for n in (0, 1)]


LAYOUTS = {
    "plain_text.gz": lambda p, code: {
        f"c/{code}/url.gz": gzip.compress(urls(p)),
        f"c/{code}/plain_text.gz": gzip.compress(texts(p)),
    },
    "zstd and xz": lambda p, code: {f"c/{code}/url.xz": lzma.compress(urls(p)), f"c/{code}/text.zst": zstd(texts(p))},
    "two letters, not compressed": lambda p, code: {f"c/{code[:2]}/url": urls(p), f"c/{code[:2]}/text": texts(p)},
    "no collection": lambda p, code: {f"{code}/url": urls(p), f"{code}/text": texts(p)},
    "Windows": lambda p, code: {
        f"c/{code}/url": urls(p, b"\r\n").decode().encode("utf-16"),
        f"c/{code}/text": b"\xef\xbb\xbf" + texts(p, b"\r\n"),
    },
    "ends differ": lambda p, code: {f"c/{code}/url": urls(p) + b"\n\n", f"c/{code}/text": texts(p)[:-1]},
    "shards": lambda p, code: {
        f"c/{code}/{n}/1/{name}": write(half)
        for n, half in enumerate(halves(p))
        for name, write in (("url", urls), ("text", texts))
    },
    "warc2text": lambda p, code: {f"c/{code}/0.jsonl.gz": gzip.compress(lines({"u": u, "p": t} for u, t in p.items()))},
    "warc2text beside url.gz": lambda p, code: {
        f"c/{code}/url": urls(p),
        f"c/{code}/text": lines({"p": t} for t in p.values()),
    },
    "HPLT": lambda p, code: {
        f"c/{code}_Latn/1.jsonl.zst": zstd(lines({"id": 1, "url": u, "text": t} for u, t in p.items()))
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_rows(build, raw, built, layout):
    corpus = site(pages=30)
    shutil.rmtree(corpus.write(raw) / "crawl")
    for name, data in (LAYOUTS[layout](corpus.eng, "eng") | LAYOUTS[layout](corpus.deu, "deu")).items():
        (raw / "crawl" / name).parent.mkdir(parents=True, exist_ok=True)
        (raw / "crawl" / name).write_bytes(data)
    assert build() == rows(built / "out")


def test_one_file_is_inflated_by_many_cores_and_still_checked(cli, raw, out, built):
    corpus = site(pages=30)
    corpus.write(raw)
    write_pages(raw / "crawl/one/eng", corpus.eng | {f"other/{n}": str(n**40) * 20 for n in range(2000)})
    words = ("build", "eng-deu.both_contexts", "--raw", raw, "--out", out, "--workers", 6)
    cli(*words)
    assert rows(out) == rows(built / "out")
    path = raw / "crawl/one/eng/text.gz"
    path.write_bytes(path.read_bytes()[:-12])
    assert "cut off" in cli(*words, "--overwrite", status=1)


def test_a_remote_crawl_is_streamed_across_broken_connections(out, built):
    with FileServer(built / "raw") as server:
        words = ("build", "eng-deu.both_contexts", "--raw", server.url, "--out", out, "--quiet")
        assert "--collections" in command(*words, status=1)
        left = server.fail_in_turn(
            [DROP, 503, None, DROP, 429, None, 500, DROP], lambda request: "Range" in request.headers
        )
        command(*words, "--collections", "one")
        assert not left
    assert rows(out) == rows(built / "out")
    assert "127.0.0.1" not in (out / "README.md").read_text() + (out / "report.json").read_text()


@needs("s3fs", "moto")
def test_a_crawl_in_a_bucket_is_listed_and_streamed(out, built):
    import s3fs
    from moto.server import ThreadedMotoServer

    port = free_port()
    server, url = ThreadedMotoServer("127.0.0.1", port, verbose=False), f"http://127.0.0.1:{port}"
    server.start()
    try:
        bucket = s3fs.S3FileSystem(endpoint_url=url, key="k", secret="s")
        bucket.mkdir("bucket")
        bucket.put(str(built / "raw"), "bucket/raw", recursive=True)
        env = {
            "AWS_ENDPOINT_URL": url,
            "AWS_ACCESS_KEY_ID": "k",
            "AWS_SECRET_ACCESS_KEY": "s",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        command("build", "eng-deu.both_contexts", "--raw", "s3://bucket/raw", "--out", out, env=env)
    finally:
        server.stop()
    assert rows(out) == rows(built / "out")
