"""Decompression on one core or, for one huge gzip file, on many."""

import gzip
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO

from xopen import xopen

BLOCK = 1 << 19
# rapidgzip does about twice isal's work. With fewer threads than this, one thread that reads ahead is as good.
FEWEST_PARALLEL = 4


def decompressed(raw: io.BufferedReader, threads: int) -> Generator[bytes, None, None]:
    threads = threads if raw.peek(2).startswith(b"\x1f\x8b") else 1
    if threads >= FEWEST_PARALLEL:
        yield from _inflated_in_parallel(raw, threads)
        return
    with xopen(raw, "rb", threads=min(threads - 1, 1)) as stream:
        while block := stream.read(BLOCK):
            yield block


def is_damage(error: Exception) -> bool:
    """Whether a codec has raised it, and not the disk, the network or a signal's handler. They share no base class."""
    if isinstance(error, OSError):
        return not error.errno and not isinstance(error, (ConnectionError, TimeoutError))
    return isinstance(error, EOFError) or bool(re.search("zlib|igzip|isal|lzma|zst", type(error).__module__))


def _inflated_in_parallel(raw: IO[bytes], threads: int) -> Generator[bytes, None, None]:
    # rapidgzip's program checks the CRC and forgets what it has read; its Python class does neither.
    # Both take a cut-off file for a whole one, so a mark of our own follows the file and must come out again.
    mark = os.urandom(32)
    program = [sys.executable, "-c", "import sys, rapidgzip; sys.exit(rapidgzip.cli())"]
    command = [*program, "-d", "-c", "--verify", "--chunk-size", "1024", "-P", str(threads)]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log) as process,
        ThreadPoolExecutor(1) as feeder,
    ):
        assert process.stdin and process.stdout
        fed = feeder.submit(_feed, raw, gzip.compress(mark), process.stdin)
        try:
            held = process.stdout.read(BLOCK)
            while len(block := process.stdout.read(BLOCK)) == BLOCK:
                yield held
                held = block
            held += block
            failed = process.wait()
        finally:
            process.kill()
        fed.result()
        if failed:
            log.seek(0)
            raise OSError(log.read().decode(errors="replace").strip().rpartition("\n")[2])
        if not held.endswith(mark):
            raise EOFError
        yield held.removesuffix(mark)


def _feed(raw: IO[bytes], ending: bytes, pipe: IO[bytes]) -> None:
    with suppress(BrokenPipeError), pipe:
        shutil.copyfileobj(raw, pipe, BLOCK)
        pipe.write(ending)
