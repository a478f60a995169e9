import shutil
import time
from collections import defaultdict
from types import SimpleNamespace
from weakref import WeakSet

import pytest

from paracrawl_builder.files.remote import RemoteFile
from support.corpus import entry, rows
from support.running import command, free_port
from support.servers import DROP, FileServer


@pytest.fixture
def server(built, tmp_path):
    folder = tmp_path / "served"
    shutil.copytree(built / "raw/crawl/one", folder / "monolingualv9/wide00016")
    (folder / "bonus").mkdir()
    shutil.copy(built / "raw/eng-deu.tmx.gz", folder / "bonus/en-de.tmx.gz")
    with FileServer(folder) as serving:
        yield serving


def is_ranged(request):
    return "Range" in request.headers


def test_sizes_come_first_and_the_result_is_what_raw_reads(server, build, raw, built):
    words = ("download", "en-de", "--raw", raw, "--base", server.url, "--quiet")
    plan = command(*words, "--dry-run")
    assert "crawl/hieu/deu does not exist" in plan
    assert "in all" in plan
    assert not raw.exists()
    left = server.fail_in_turn([DROP, 429, None, 503, DROP, DROP], is_ranged)
    command(*words)
    assert not left
    assert build() == rows(built / "out")
    server.fault = lambda request: 500 if is_ranged(request) else None
    assert "of which 0B to fetch" in command(*words)


@pytest.mark.parametrize("name", ["bonus/en-de-v1.tmx.gz", "ebay/de-en.bicleaner07.tmx.gz", "MaCoCu-de-en.tmx.gz"])
def test_the_further_names_of_a_tmx(cli, server, build, raw, built, name):
    (server.folder / "ebay").mkdir()
    (server.folder / "bonus/en-de.tmx.gz").rename(server.folder / name)
    cli("download", "en-de", "--raw", raw, "--base", server.url)
    assert build() == rows(built / "out")


def test_an_interrupted_download_goes_on_unless_the_file_changed(cli, server, raw, monkeypatch):
    monkeypatch.setattr(RemoteFile, "BLOCK", 1000)
    monkeypatch.setenv("PARACRAWL_CONTEXT_PATIENCE", "0")
    words, served = ("download", "eng-deu", "--raw", raw, "--base", server.url), server.folder / "bonus/en-de.tmx.gz"
    for first_range in ("bytes=2000-2999", "bytes=0-999"):
        shutil.rmtree(raw, ignore_errors=True)
        server.fault = lambda request: 500 if request.headers.get("Range") == "bytes=2000-2999" else None
        assert "same command again" in cli(*words, status=1)
        assert not (raw / "eng-deu.tmx.gz").exists()
        if first_range == "bytes=0-999":
            served.write_bytes(served.read_bytes()[::-1])
        asked = []
        server.fault = lambda request, asked=asked: asked.append(
            ".tmx" in request.route and request.headers.get("Range")
        )
        cli(*words)
        # Later ranges come side by side, and in any order.
        assert min(filter(None, asked), key=lambda each: int(each[6:].partition("-")[0])) == first_range
        assert (raw / "eng-deu.tmx.gz").read_bytes() == served.read_bytes()


def test_the_proxy_variables_are_honoured(built, out):
    """Nothing listens at the address of the files, so only the proxy can have served them."""
    with FileServer(built / "raw") as proxy:
        env = {"http_proxy": proxy.url, "HTTP_PROXY": proxy.url, "no_proxy": "", "NO_PROXY": ""}
        raw = f"http://127.0.0.1:{free_port()}"
        command("build", "eng-deu.both_contexts", "--raw", raw, "--collections", "one", "--out", out, env=env)
    assert rows(out) == rows(built / "out")


def test_ranges_are_fetched_side_by_side_and_through_half_an_hour_of_outage(cli, server, raw, monkeypatch):
    slept, real, running, most = [], time.monotonic, [], []
    # Readers that earlier tests have left open would share the ranges that one process fetches at once.
    monkeypatch.setattr("paracrawl_builder.files.ahead._mapping", defaultdict(WeakSet))
    monkeypatch.setattr(RemoteFile, "BLOCK", 300)
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=slept.append))
    monkeypatch.setattr("tenacity.time", SimpleNamespace(monotonic=lambda: real() + sum(slept)))

    def fault(request):
        if is_ranged(request) and sum(slept) < 30 * 60:
            return 503
        running.append(request)
        most.append(len(running))
        time.sleep(0.2 if is_ranged(request) and max(most) < 3 else 0)  # long enough for a busy machine to send more
        return running.remove(request)

    server.fault = fault
    cli("download", "eng-deu", "--raw", raw, "--base", server.url)
    assert (raw / "eng-deu.tmx.gz").read_bytes() == (server.folder / "bonus/en-de.tmx.gz").read_bytes()
    assert max(most) >= 3


def test_what_does_not_exist_is_named(server, raw):
    words = ("--raw", raw, "--base", server.url)
    assert "collection hieu does not exist" in command("download", "eng-deu", *words, "--collections", "hieu", status=1)
    assert "no TMX for eng-fra" in command("download", "eng-fra", *words, status=1)


def test_only_what_came_from_paracrawl_is_called_cc0(cli, server, build, raw, out, monkeypatch):
    cli("download", "eng-deu", "--raw", raw, "--base", server.url)
    build()
    assert entry(out)["origin"]["licence"] is None
    monkeypatch.setattr("paracrawl_builder.sources.raw.PARACRAWL", server.url)
    build()
    assert "license: cc0-1.0" in (out / "README.md").read_text()
