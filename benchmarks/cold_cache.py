"""Runs `build` as if its scratch text did not fit the page cache, with contexts copied out or read where they lie.

python benchmarks/cold_cache.py copied|in-place ARGUMENTS OF build

Every file of text is thrown out of the cache before each batch of contexts is read from it. Linux only.
"""

import os
import sys

from paracrawl_builder.commands.main import main
from paracrawl_builder.views.contexts import render
from paracrawl_builder.views.contexts.spans import TextFiles

read_warm = TextFiles.read


def read_cold(self, *ranges):
    self.is_mapped = False
    for path in self.paths:
        with path.open("rb") as file:
            os.fdatasync(file)  # the kernel keeps what it has not written yet
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return read_warm(self, *ranges)


if __name__ == "__main__":
    way, *arguments = sys.argv[1:]
    TextFiles.read = read_cold
    render.COPY_OUT_FROM = {"copied": 0, "in-place": sys.maxsize}[way]
    main(["build", *arguments])
