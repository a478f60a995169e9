"""Writing line-based files that stay parallel: all appear together or none does, and no text can break a line."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xopen import xopen

from paracrawl_builder.errors import OptionError
from paracrawl_builder.files.batches import bytes_of
from paracrawl_builder.files.commit import committed

# Whatever any reader takes for the end of a field or of a line.
BREAKS = r"[\t\n\x0b\x0c\r\x1c-\x1e\x{85}\x{2028}\x{2029}\x00]"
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
    data = np.frombuffer(bytes_of(texts)[0], np.uint8)
    ends = np.flatnonzero((data == 0x85) | (data | 1 == 0xA9))
    wide = (data[ends - 1] == 0xC2) & (data[ends] == 0x85) | (data[ends - 1] == 0x80)
    return pc.replace_substring_regex(texts, BREAKS, " ") if wide.any() or (len(data) and data.min() < 32) else texts


def write_lines(file: IO[bytes], *fields: pa.Array) -> None:
    lines = pc.binary_join_element_wise(*map(on_one_line, fields), "\t")
    file.write(bytes_of(pc.binary_join_element_wise(lines, "", "\n"))[0])
