"""A store outlives its raw files, their moving, and runs that stop; and says what it holds."""

import os
import shutil
import signal

import pytest

from paracrawl_builder.store import known_inputs
from support import stopping
from support.corpus import rows, site, write_pages
from support.running import command, start, unprivileged, wait_for

pytestmark = pytest.mark.exhaustive
CONFIG, SOURCES = "eng-deu.both_contexts", "eng-deu.src_contexts"


@pytest.fixture
def collections(raw, tmp_path):
    """A crawl in three collections, which lie outside RAW. Each has pages whose translations are in another."""
    corpus = site(pages=15)
    corpus.write(raw)
    shutil.rmtree(raw / "crawl/one")
    for side, language in enumerate(("eng", "deu")):
        pages = list(getattr(corpus, language).items())
        for number, name in enumerate("abc"):
            write_pages(tmp_path / "all" / name / language, pages[(number + side) % 3 :: 3])
    return tmp_path / "all"


def test_collections_can_be_scanned_and_deleted_one_at_a_time(cli, raw, out, collections, tmp_path):
    def built(name, *words, config=CONFIG):
        printed = cli("build", config, "--out", tmp_path / name, *words)
        return printed, rows(tmp_path / name, config)

    tmx, store = ("--tmx", raw / "eng-deu.tmx.gz"), ("--store", tmp_path / "store")
    for name in "cab":
        shutil.copytree(collections / name, raw / "crawl" / name)
        printed, some = built(name, "--raw", raw, *store, config=SOURCES)
        assert f"eng-deu from the raw files; collections: {name}\n" in printed
        assert some == built(f"only {name}", *tmx, "--crawl", collections, "--collections", name, config=SOURCES)[1]
        shutil.rmtree(raw / "crawl" / name)
    for config in (CONFIG, "eng-deu.documents"):
        printed, everything = built("from store", *store, config=config)
        assert "eng-deu from the store; collections: a, b, c\n" in printed
        assert everything == built("at once", *tmx, "--crawl", collections, config=config)[1]
    printed, two = built("two", *store, "--collections", "b,a")
    assert "collections: a, b\n" in printed
    assert two == built("two at once", *tmx, "--crawl", collections, "--collections", "a,b")[1]
    assert "It has a, b, c" in cli("build", CONFIG, *store, "--collections", "d", "--out", out, status=1)


def test_a_collection_that_gives_no_row_alone_stays_in_the_store(cli, raw, out, tmp_path):
    corpus = site()
    corpus.write(raw)
    for name, eng, deu in (("a", corpus.eng, {"x": "y"}), ("b", {"x": "y"}, corpus.deu)):
        shutil.rmtree(raw / "crawl")
        write_pages(raw / "crawl" / name / "eng", eng)
        write_pages(raw / "crawl" / name / "deu", deu)
        assert "no rows" in cli("build", CONFIG, "--raw", raw, "--out", out, status=1)
    cli("build", CONFIG, "--store", out / ".store", "--out", out)
    assert len(rows(out)) == len(corpus.units)


def test_a_file_that_has_changed_takes_the_place_of_its_earlier_scan(cli, build, raw, out, tmp_path):
    corpus = site()
    corpus.write(raw)
    build()
    write_pages(raw / "crawl/one/deu", {url: page.replace("Menü", "Neu") for url, page in corpus.deu.items()})
    changed = build("--overwrite")
    assert "(--free unused)" in cli("cache", out)
    assert "unused" not in cli("cache", out, "--free", "unused").split("holds:")[1]
    cli("build", CONFIG, "--store", out / ".store", "--out", tmp_path / "other")
    assert rows(tmp_path / "other") == changed
    assert "is whole" in cli("verify", out)


def scans(out):
    return {path: path.stat().st_mtime_ns for kind in ("units", "pages") for path in out.glob(f".store/{kind}/*/*/*")}


@pytest.mark.parametrize("is_large", [False, True])
def test_the_same_bytes_are_the_same_input(cli, build, raw, out, tmp_path, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr(known_inputs, "QUICKLY_READ", 0)
    site().write(raw)
    expected, before = build(), scans(out)
    for path in raw.rglob("*.gz"):
        path.chmod(0o400)
    assert build() == expected
    moved = raw.rename(tmp_path / "moved")
    copied = shutil.copytree(moved, tmp_path / "copied", copy_function=shutil.copyfile)
    for folder in (moved, copied):
        assert "Replaced" not in cli("build", CONFIG, "--raw", folder, "--out", out)
    assert scans(out) == before
    path = copied / "crawl/one/deu/text.gz"
    data, status = bytearray(path.read_bytes()), path.stat()
    data[4] ^= 1  # of the time in the gzip header
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "Add --overwrite" in cli("build", CONFIG, "--raw", copied, "--out", out, status=2)


def test_a_running_build_outlives_a_chmod_and_a_second_link(large, raw, out):
    shutil.copytree(large / "raw", raw)
    process, changes = start("build", CONFIG, "--raw", raw, "--out", out, "--quiet"), 0
    while process.poll() is None:
        changes += 1
        for path in raw.rglob("*.gz"):
            path.chmod(0o400 | changes % 2 * 0o40)
            os.link(path, raw.parent / "link")
            os.unlink(raw.parent / "link")
    assert process.returncode == 0, process.communicate()[0]
    assert rows(out) == rows(large / "out")


def test_a_file_may_be_moved_while_it_is_scanned(build, built, raw, tmp_path, monkeypatch):
    from paracrawl_builder.files.source import Source

    def open_and_move(source):
        file = open_raw(source)
        if source.location.endswith("text.gz"):
            os.rename(source.location, source.location + ".moved")
        return file

    shutil.copytree(built / "raw", raw)
    open_raw = Source.open_raw
    monkeypatch.setattr(Source, "open_raw", open_and_move)
    assert build() == rows(built / "out")
    assert len(list(raw.rglob("*.moved"))) == 2


def test_a_read_only_store_is_rendered_from(built, out, tmp_path):
    store = shutil.copytree(built / "out/.store", tmp_path / "store")
    for path in [store, *store.rglob("*")]:
        path.chmod(0o555 if path.is_dir() else 0o444)
    configs, words = [CONFIG, "eng-deu.paragraphs"], ["--store", store, "--out", out]
    for more in ([], ["--raw", built / "raw", "--overwrite"]):
        command("build", *configs, *words, *more, preexec_fn=unprivileged)
        assert all(rows(out, config) == rows(built / "out", config) for config in configs)
    assert not (out / ".scratch").exists()
    command("build", CONFIG, *words, "--match", "exact", "--overwrite", preexec_fn=unprivileged)
    assert len(rows(out)) == len(rows(built / "out"))
    write_pages(tmp_path / "more/eng", {"x": "y"})
    more = ["--raw", built / "raw", "--crawl", built / "raw/crawl", "--crawl", tmp_path / "more", "--overwrite"]
    assert "is read-only" in command("build", CONFIG, *words, *more, status=1, preexec_fn=unprivileged)
    assert "is whole" in command("verify", store, preexec_fn=unprivileged)


def test_many_small_files_are_matched_in_bundles(cli, built, raw, out, tmp_path):
    def add_files(numbers):
        for language in ("eng", "deu"):
            pages = list(getattr(corpus, language).items())
            for number in numbers:  # the last ones have no wanted page
                write_pages(
                    raw / f"crawl/c{number // 10}/{language}/{number:02}", [*pages[number : number + 1], ("x", "y")]
                )

    corpus, configs = site(pages=30), [CONFIG, "eng-deu.aligned_contexts", "eng-deu.documents", "eng-deu.paragraphs"]
    corpus.write(raw)
    shutil.rmtree(raw / "crawl")
    add_files(range(0, 70, 2))
    cli("build", CONFIG, "--raw", raw, "--out", out)
    before = scans(out)
    add_files(range(1, 40, 2))
    cli("build", *configs, "--raw", raw, "--out", out)
    assert before.items() <= scans(out).items()
    assert all(rows(out, config) == rows(built / "out", config) for config in configs)
    cli("cache", out, "--free", "unused")
    matches = {path: path.stat().st_mtime_ns for path in out.glob(".store/matches/*/*/matches.arrow")}
    assert 2 <= len(matches) < 10
    cli("build", CONFIG, "--store", out / ".store", "--out", tmp_path / "again")
    assert {path: path.stat().st_mtime_ns for path in out.glob(".store/matches/*/*/matches.arrow")} == matches
    for name, source in (("stored", ["--store", out / ".store"]), ("fresh", ["--raw", raw])):
        cli("build", CONFIG, *source, "--collections", "c0,c2,c3,c4,c5", "--out", tmp_path / name)
    assert 0 < len(rows(tmp_path / "stored")) < len(rows(out))
    assert rows(tmp_path / "stored") == rows(tmp_path / "fresh")


def unfinished(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("**/*scratch/**/done.json")}


def stop_before_the_shards_are_staged(out, *words):
    assert stopping.run_stopped(["build", *words, "--out", out], 0, stopping.kill, lambda path: ".staged/" in path)
    assert unfinished(out)


def test_a_run_removes_its_own_scratch_and_what_no_run_can_go_on_from(cli, raw, out, tmp_path):
    site().write(raw)
    stop_before_the_shards_are_staged(out, CONFIG, "--raw", raw)
    tasks = unfinished(out)
    (tmp_path / "test.tsv").write_text("one\tThe sea is calm.\tDie See ist ruhig.\n")
    cli("testset", tmp_path / "test.tsv", "--pair", "eng-deu", "--out", out)
    cli("build", "eng-deu.documents", "--raw", raw, "--out", out)
    cli("build", CONFIG, "--raw", raw, "--store", out / ".store", "--out", tmp_path / "other")
    assert unfinished(out) == tasks
    assert "(--free scratch)" in cli("cache", out)
    stop_before_the_shards_are_staged(out, CONFIG, "--raw", raw, "--window", 5)
    assert not unfinished(out).keys() & tasks.keys()
    cli("build", CONFIG, "--raw", raw, "--out", out, "--window", 6)
    assert not list(out.glob("**/*scratch"))


def test_what_a_stopped_build_has_scanned_is_not_unused(cli, large, out):
    process = start("build", CONFIG, "--raw", large / "raw", "--out", out, "--quiet")
    wait_for(lambda: list(out.glob(".store/pages/*/[!.]*/done.json")))
    os.killpg(process.pid, signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL
    finished = list(out.glob(".store/pages/*/[!.]*/done.json"))
    cli("cache", out, "--free", "unused,scratch")
    assert all(path.exists() for path in finished)
    assert not unfinished(out)
    cli("build", CONFIG, "--raw", large / "raw", "--out", out)
    assert rows(out) == rows(large / "out")
