"""What is done again and what is not: after a change, after a kill, and beside another build."""

import errno
import json
import os
import resource
import shutil
import signal
from collections import Counter

import psutil
import pytest

from paracrawl_builder.files.source import Source
from support.corpus import rows, site, tmx_text, write_gzip, write_pages
from support.running import command, start, wait_for

pytestmark = pytest.mark.exhaustive
CONFIG = "eng-deu.both_contexts"


@pytest.fixture
def reads(monkeypatch, tmp_path):
    """How often each input has been read since the last call, by any of the forked workers."""
    log, blocks = tmp_path / "reads", Source.blocks

    def logged(self, *arguments, **keywords):
        with log.open("a") as file:
            file.write(self.label + "\n")
        return blocks(self, *arguments, **keywords)

    def since():
        found = Counter(log.read_text().split()) if log.exists() else {}
        log.unlink(missing_ok=True)
        return found

    monkeypatch.setattr(Source, "blocks", logged)
    return since


def test_other_views_windows_and_methods_read_no_input_again(cli, build, raw, out, reads, tmp_path):
    site().write(raw)
    build(config="eng-deu.src_contexts")
    assert set(reads().values()) == {1}
    short = build("--window", 3)
    build("--match", "exact")
    build(config="eng-deu.documents")
    assert not reads()
    shutil.rmtree(raw)
    shutil.move(out / ".store", tmp_path / "moved")
    cli("build", CONFIG, "--store", tmp_path / "moved", "--out", tmp_path / "other", "--window", 3)
    assert rows(tmp_path / "other") == short


def test_a_new_collection_or_a_changed_file_is_all_that_is_scanned(build, raw, reads):
    corpus = site()
    url, page = corpus.deu.popitem()
    corpus.write(raw)
    fewer = len(build())
    reads()
    write_pages(raw / "crawl/two/deu", {url: page})
    assert len(build()) == len(corpus.units) > fewer
    assert reads() == {"two/deu/url.gz": 1, "two/deu/text.gz": 1}
    write_pages(raw / "crawl/two/deu", {url: page.replace("Menü", "Neu")})
    assert any(row["deu_context"].startswith("Neu") for row in build("--overwrite"))
    assert reads() == {"two/deu/url.gz": 1, "two/deu/text.gz": 1}


def test_a_rewrite_that_keeps_size_and_time_is_noticed(build, raw):
    corpus = site()
    path = corpus.write(raw) / "eng-deu.tmx.gz"
    path.write_text(tmx_text(corpus.units))
    first, before = build(), path.stat()
    path.write_text(tmx_text(corpus.units[::-1]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert build("--overwrite") == first[::-1]


def test_pairs_of_one_build_share_the_scan_of_english(cli, raw, out, reads, built):
    corpus = site(pages=30)
    corpus.write(raw)
    write_gzip(raw / "eng-fra.tmx.gz", tmx_text(corpus.units[:40], tags=("en", "fr")))
    write_pages(raw / "crawl/one/fra", corpus.deu)
    cli("build", "eng-fra", "eng-deu", "--raw", raw, "--out", out)
    assert list(reads().values()) == [1] * 8
    assert rows(out) == rows(built / "out")
    assert len(rows(out, "eng-fra.both_contexts")) == 40


def test_a_run_that_dies_while_it_moves_its_first_shards_is_not_taken_for_a_stranger(build, raw, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    corpus = site()
    corpus.write(raw)
    with monkeypatch.context() as patch:
        patch.setattr("paracrawl_builder.dataset.folder.link", full)
        build(status=1)
    assert len(build()) == len(corpus.units)


def test_a_store_of_a_later_format_or_of_someone_else_is_refused(build, raw, out):
    site().write(raw)
    assert "is no store" in build("--store", raw, status=2)
    build()
    (out / ".store/store.json").write_text(json.dumps({"format": 99}))
    assert "format 99" in build(status=1)


def test_a_file_that_a_power_cut_emptied_is_made_again(build, raw, out):
    site().write(raw)
    first = build("--window", 9)
    for pattern in ("units/*/*/units.arrow", "pages/*/*/00000.arrow", "matches/*/*/matches.arrow"):
        next((out / ".store").glob(pattern)).write_bytes(b"")
        shutil.rmtree(out / "both_contexts")
        assert build("--window", 9) == first


def words(large, out, *more):
    return "build", CONFIG, "--raw", large / "raw", "--out", out, "--quiet", *more


def leftovers(out):
    return [path for path in out.rglob("*") if "scratch" in path.name or path.name.endswith(".partial")]


MOMENTS = {
    "indexing": ".store/units/*/.*.partial",
    "routing": ".store/scratch/**/route-sentences",
    "scanning": ".store/pages/*/.*.partial",
    "joining": ".store/scratch/**/join-URLs",
    "matching": ".store/matches/*/.*.partial",
    "cutting": ".store/scratch/**/cut-contexts",
    "writing": ".scratch/*/write-rows",
}


@pytest.mark.parametrize("kill", [os.killpg, os.kill], ids=["with its workers", "alone"])
def test_builds_killed_in_any_step_go_on_to_the_same_rows(large, out, kill):
    for name, pattern in MOMENTS.items():
        process = start(*words(large, out))
        wait_for(lambda pattern=pattern: list(out.glob(pattern)))
        kill(process.pid, signal.SIGKILL)
        process.communicate(timeout=30)  # ends only when the workers have gone too
        assert process.returncode == -signal.SIGKILL
        assert not (out / "report.json").exists(), f"the kill while {name} came after the end"
    command(*words(large, out))
    assert rows(out) == rows(large / "out")
    assert not leftovers(out)


def test_a_killed_worker_is_an_error_and_ctrl_c_stops_everything(large, out):
    for stop, status, message in (
        (lambda worker: worker.kill(), 1, "A worker process was killed"),
        (lambda worker: os.killpg(worker.ppid(), signal.SIGINT), 130, "stopped"),
    ):
        process = start(*words(large, out))
        wait_for(lambda: list(out.glob(".store/units/*/.*.partial")) or list(out.glob(".store/scratch/*/*/.*.partial")))
        stop(psutil.Process(process.pid).children()[0])
        output = process.communicate(timeout=30)[0]
        assert (process.returncode, message in output, "Traceback" in output) == (status, True, False), output
    command(*words(large, out))
    assert rows(out) == rows(large / "out")


def test_a_full_disk_is_an_error_and_finished_tasks_are_kept(large, out):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    command(*words(large, out, "--window", 1))
    receipts = {path: path.stat().st_mtime_ns for path in out.rglob("done.json")}
    assert "Make room" in command(*words(large, out), status=1, preexec_fn=limit)
    command(*words(large, out))
    assert rows(out) == rows(large / "out")
    assert receipts == {path: path.stat().st_mtime_ns for path in out.rglob("done.json")}


def test_builds_at_once_into_one_folder_and_store_all_arrive(large, out):
    configs = [CONFIG, "eng-deu.src_contexts", CONFIG]
    processes = [start("build", config, "--raw", large / "raw", "--out", out, "--quiet") for config in configs]
    outputs = [process.communicate(timeout=120)[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0], outputs
    assert rows(out) == rows(large / "out")
    assert all(f"config_name: {config}" in (out / "README.md").read_text() for config in configs)
