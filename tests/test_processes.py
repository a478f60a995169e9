"""What a run does to the processes around it: its workers, and the one that calls it."""

import gzip
import shutil

import pytest

from support.corpus import rows
from support.running import command, python

pytestmark = pytest.mark.exhaustive


@pytest.mark.parametrize("workers", [4, 16, 64])
def test_any_number_of_workers_gives_the_same_rows(large, raw, out, workers):
    """From 16 on, a program of its own inflates the TMX. It must still be fed when the first task starts."""
    shutil.copytree(large / "raw", raw)
    tmx = raw / "eng-deu.tmx.gz"
    padded = gzip.decompress(tmx.read_bytes()).replace(b"</tu>", b"</tu>" + b" " * 1000)
    tmx.write_bytes(gzip.compress(padded, compresslevel=0))
    command("build", "eng-deu.both_contexts", "--raw", raw, "--out", out, "--workers", workers, "--quiet")
    assert rows(out) == rows(large / "out")


@pytest.mark.parametrize("words", [["demo"], ["show", "nowhere"]], ids=["success", "failure"])
def test_the_command_line_leaves_no_handler_in_its_caller(words):
    code = """
        import contextlib, logging, signal
        from paracrawl_builder.commands.main import main
        def handlers():
            return repr([*map(signal.getsignal, signal.valid_signals()), logging.getLogger().handlers])
        result = [handlers()]
        with contextlib.suppress(SystemExit):
            main(words)
        result.append(handlers())
    """
    before, after = python(code, words=words)
    assert after == before
