"""Line-based files. A record ends at LF only: a lone CR, U+2028 and U+0085 are text."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import positions_of
from paracrawl_builder.errors import InputError
from paracrawl_builder.files.seek_points import SeekPoint
from paracrawl_builder.files.source import Marks, Progress, Source

MAX_LINE = 1 << 20
# A line this long is no damaged record but a file of another kind, or a bomb.
HOPELESS_LINE = 512 << 20
_LONG_LINE = 1024


@dataclass(frozen=True)
class Bookmark:
    """Where reading can begin again: the line with this number is the first that starts after the point."""

    point: SeekPoint
    line: int


@dataclass(frozen=True)
class Lines:
    """Consecutive lines in one buffer. Line `n` is data[bounds[n]:bounds[n + 1]], with its line end."""

    first: int  # number of the first line in the file, from 0
    data: bytes | bytearray
    bounds: np.ndarray
    too_long: bool = False  # then this is a single line, and it stands here as an empty one
    bookmark: Bookmark | None = None  # at its first line

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def view(self, number: int) -> memoryview:
        """One line, without LF or CRLF and without a copy."""
        start, end = self.bounds.item(number), self.bounds.item(number + 1) - 1
        has_return = end > start and self.data[end - 1] == ord("\r")
        return memoryview(self.data)[start : end - 1 if has_return else end]

    def split(self) -> list[bytes]:
        """Every line, without LF or CRLF."""
        data = bytes(memoryview(self.data)[self.bounds[0] : self.bounds[-1]])
        return (data.replace(b"\r\n", b"\n") if b"\r" in data else data).split(b"\n")[:-1]

    def strings(self) -> pa.Array:
        """Every line with its line end; null where it is not UTF-8."""
        buffers = [None, pa.py_buffer(self.bounds.astype(np.int32)), pa.py_buffer(self.data)]
        binary = pa.Array.from_buffers(pa.binary(), len(self), buffers)
        try:
            return pc.cast(binary, pa.string())
        except pa.ArrowInvalid:
            return pa.array(map(_decoded, binary.to_pylist()), pa.string())


def _decoded(line: bytes) -> str | None:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return None


def read_lines(
    source: Source, limit: int = MAX_LINE, threads: int = 1, progress: Progress | None = None
) -> Iterator[Lines]:
    """Holds one block and at most `limit` bytes of one line, which must be more than a block."""
    return _lines_in(source.utf8_blocks(threads, progress), source, limit, 0)


def read_marked_lines(
    source: Source, limit: int, threads: int, progress: Progress, start: Bookmark | None
) -> Iterator[Lines]:
    """As `read_lines`, from a bookmark on. In a huge gzip file, some of the lines bring another."""
    marks, coming = Marks(start.point if start else None), None
    skipped = start.line - 1 if start else -1  # the end of the line in which the point lies
    for lines in _lines_in(source.utf8_blocks(threads, progress, marks), source, limit, max(skipped, 0)):
        if lines.first != skipped:
            yield replace(lines, bookmark=coming) if coming else lines
        # The first line that ends after a point comes by itself, and nothing more is read before it does.
        coming = Bookmark(marks.reached, lines.first + 1) if marks.reached and marks.are_usable else None
        marks.reached = None


def _lines_in(blocks: Iterator[bytes], source: Source, limit: int, number: int) -> Iterator[Lines]:
    """`number` is that of the first."""
    unfinished, length, bounds = bytearray(), 0, np.zeros(0)
    for block in _with_line_feeds(blocks):
        bounds = _line_ends(block, are_few=number > 0 and len(bounds) * _LONG_LINE < len(block))
        head = int(bounds[0]) if len(bounds) else len(block)
        length += head
        if length > HOPELESS_LINE:
            raise InputError(
                f"{source.location}, line {number + 1:,}: no line break in {HOPELESS_LINE >> 20} MiB. "
                "It is damaged, or not a file of lines."
            )
        if length <= limit:
            unfinished += memoryview(block)[:head]
        if not len(bounds):
            continue
        yield _single(number, unfinished, length > limit)
        if len(bounds) > 1:
            yield Lines(number + 1, block, bounds)
        number += len(bounds)
        unfinished = bytearray(memoryview(block)[bounds[-1] :])
        length = len(unfinished)
    if length:
        unfinished += b"\n"
        yield _single(number, unfinished, length > limit)


def _with_line_feeds(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Excel for the Mac ends lines with CR. Only a file that has several, and no LF, is taken to be such."""
    first = next(blocks, b"")
    blocks = chain([first], blocks)
    is_from_a_mac = b"\n" not in first and first.count(b"\r") > 1
    return (block.replace(b"\r", b"\n") for block in blocks) if is_from_a_mac else blocks


def _line_ends(block: bytes, are_few: bool) -> np.ndarray:
    """For lines as long as pages, a search for each end takes half the time of comparing every byte."""
    if not are_few:
        return positions_of("\n", block) + 1
    ends, end = [], 0
    while end := block.find(b"\n", end) + 1:
        ends.append(end)
    return np.array(ends, np.int64)


def _single(number: int, line: bytearray, too_long: bool) -> Lines:
    if too_long:
        line[:] = b"\n"
    return Lines(number, line, np.array([0, len(line)]), too_long)


def text_lines(source: Source) -> Iterator[str]:
    """For small files that people edit, in which any bad line is an error."""
    for lines in read_lines(source):
        for number, line in enumerate(lines.split(), lines.first + 1):
            text = None if lines.too_long or b"\0" in line else _decoded(line)
            if text is None:
                cause = (
                    f"is longer than {MAX_LINE >> 20} MiB" if lines.too_long else "is not UTF-8. Save the file as UTF-8"
                )
                raise InputError(f"{source.location}, line {number:,} {cause}.")
            yield text


def listed_entries(sources: Iterable[Source]) -> Iterator[str]:
    """The entries of list files: one to a line, without surrounding space, empty lines and `#` comments."""
    for source in sources:
        for line in text_lines(source):
            if (entry := " ".join(line.split())) and not entry.startswith("#"):
                yield unicodedata.normalize("NFC", entry)
