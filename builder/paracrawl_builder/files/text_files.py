"""Writing line-based files that stay parallel: all appear together or none does, and no text can break a line."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import stringzilla
from xopen import xopen

from paracrawl_builder.core.arrays import bytes_of
from paracrawl_builder.errors import OptionError
from paracrawl_builder.files.commit import committed

# Whatever any reader takes for the end of a field or of a line.
WIDE_BREAKS = "\x85\u2028\u2029"
_BREAKS = rf"[\t\n\x0b\x0c\r\x1c-\x1e\x00{WIDE_BREAKS}]"
_COMPRESSED = re.compile(r"\.(gz|zst|xz|bz2)$")


def with_part(path: Path, part: str) -> Path:
    """`corpus.gz` and `de` give `corpus.de.gz`."""
    suffix = _COMPRESSED.search(path.name)
    return path.with_name(f"{path.name[: suffix.start()]}.{part}{suffix[0]}" if suffix else f"{path.name}.{part}")


@contextmanager
def text_files(paths: list[Path]) -> Iterator[list[IO[bytes]]]:
    """Compressed as their names say."""
    for path in paths:
        if path.exists() and not path.is_file():
            raise OptionError(f"{path} is a folder or a device. Name a file.")
    with ExitStack() as commits:
        partials = [commits.enter_context(committed(path)) for path in paths]
        kinds = [suffix[1] if (suffix := _COMPRESSED.search(path.name)) else None for path in paths]
        with ExitStack() as files:
            yield [
                files.enter_context(
                    xopen(each, "wb", format=kind, threads=int(kind == "gz")) if kind else each.open("wb")
                )
                for each, kind in zip(partials, kinds, strict=True)
            ]


def on_one_line(texts: pa.Array) -> pa.Array:
    texts = texts.fill_null("")
    data = bytes(bytes_of(texts)[0])
    has_controls = len(data) and np.frombuffer(data, np.uint8).min() < ord(" ")
    # Searching first is many times as quick as the replacement, which few batches need.
    if has_controls or any(stringzilla.find(data, each.encode()) >= 0 for each in WIDE_BREAKS):
        return pc.replace_substring_regex(texts, _BREAKS, " ")
    return texts


def write_lines(file: IO[bytes], *fields: pa.Array) -> None:
    lines = pc.binary_join_element_wise(*map(on_one_line, fields), "\t")
    file.write(bytes_of(pc.binary_join_element_wise(lines, "", "\n"))[0])
