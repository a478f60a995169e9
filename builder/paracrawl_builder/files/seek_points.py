"""Inflating a huge gzip file so that it can be taken up again in the middle.

It is read a stretch at a time. Whole members go to the usual decompressor, and the start of one is a seek point. Within
a member that is longer than a stretch, rapidgzip inflates and says where deflate blocks begin. Such a place is a seek
point too, together with the 32 KiB of text before it, to which later blocks refer.
"""

import io
import struct
import time
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from isal import isal_zlib

from paracrawl_builder.files.decompress import BLOCK, decompressed

GZIP_MAGIC = b"\x1f\x8b\x08"
STRETCH, _STRETCH_PER_THREAD = 16 << 20, 3 << 20  # bytes of the file
# A seek point is given out after so many bytes, or such a share of the file, or so many seconds.
SPACING, _MOST_POINTS, _SECONDS = 64 << 20, 1000, 15
_WINDOW, _CHUNK, _TRIED = 32 << 10, 512 << 10, 64 << 10  # bytes
_HEADER, _TRAILER = GZIP_MAGIC + bytes(7), struct.Struct("<II")  # the latter has a member's CRC and its size


@dataclass(frozen=True)
class SeekPoint:
    offset: int  # in the file
    bit: int = 0
    window: bytes | None = None  # None at the start of a member
    crc: int = 0  # of the member so far
    size: int = 0


class _Stretch:
    """The next bytes of the file."""

    def __init__(self, file: IO[bytes], offset: int, size: int) -> None:
        self._file, self._size, self.offset = file, size, offset
        self.data = file.read(size)

    @property
    def is_last(self) -> bool:
        return len(self.data) < self._size

    def advance(self, count: int) -> None:
        self.data, self.offset = self.data[count:] + self._file.read(count), self.offset + count

    def last_member(self) -> int:
        """Where the last one starts that is not at the very front; 0 if there is none."""
        end = len(self.data) - _TRIED
        while (start := self.data.rfind(GZIP_MAGIC, 1, max(end, 0))) > 0:
            with suppress(zlib.error):  # chance has the magic every 16 MB, but nothing that inflates behind it
                trial = zlib.decompressobj(zlib.MAX_WBITS | 16)
                if trial.decompress(self.data[start : start + _TRIED], 4 * _TRIED) or trial.eof:
                    return start
            end = start + len(GZIP_MAGIC) - 1
        return 0


class _Spacing:
    def __init__(self, offset: int, file_size: int) -> None:
        self._bytes = max(SPACING, file_size // _MOST_POINTS)
        self.restart(offset)

    def restart(self, offset: int) -> None:
        self._next, self._deadline = offset + self._bytes, time.monotonic() + _SECONDS

    def is_due(self, offset: int) -> bool:
        return offset >= self._next or time.monotonic() >= self._deadline


def inflated_from(file: IO[bytes], file_size: int, point: SeekPoint, threads: int) -> Iterator[bytes | SeekPoint]:
    """`file` stands at the point. Now and then another point comes, between the blocks before and after it."""
    stretch = _Stretch(file, point.offset, STRETCH + (threads - 1) * _STRETCH_PER_THREAD)
    spacing = _Spacing(point.offset, file_size)
    while stretch.data or point.window is not None:
        is_long = not stretch.is_last and not stretch.last_member()
        if is_long and (later := (yield from _within_member(stretch, point, threads))):
            point = later
        else:
            yield from _whole_members(stretch, spacing, threads) if point.window is None else _rest(stretch, point)
            point = SeekPoint(stretch.offset)
        if stretch.data and spacing.is_due(point.offset):
            yield point
            spacing.restart(point.offset)


def _whole_members(stretch: _Stretch, spacing: _Spacing, threads: int) -> Iterator[bytes]:
    threads = 1 if stretch.is_last else threads  # rapidgzip refuses the zeros with which some tools pad a file
    with closing(decompressed(io.BufferedReader(_Members(stretch, spacing)), threads)) as blocks:
        yield from blocks


class _Members(io.RawIOBase):
    """A file that ends where a member begins: once a seek point is due, or before a long one."""

    def __init__(self, stretch: _Stretch, spacing: _Spacing) -> None:
        self._parts, self._held = self._taken(stretch, spacing), memoryview(b"")

    @staticmethod
    def _taken(stretch: _Stretch, spacing: _Spacing) -> Iterator[memoryview]:
        while stretch.data:
            member = 0 if stretch.is_last else stretch.last_member()
            size = member or (len(stretch.data) if stretch.is_last else len(stretch.data) // 2)
            yield memoryview(stretch.data)[:size]
            stretch.advance(size)
            if member and (spacing.is_due(stretch.offset) or stretch.is_last or not stretch.last_member()):
                return

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._held = self._held or next(self._parts, self._held)
        size = min(len(buffer), len(self._held))
        buffer[:size], self._held = self._held[:size], self._held[size:]
        return size


def _within_member(stretch: _Stretch, point: SeekPoint, threads: int) -> Generator[bytes, None, SeekPoint | None]:
    """Inflates up to the last deflate block that begins in the stretch. None if there is none, and nothing was."""
    import rapidgzip  # here, since few files need it

    lead, unwanted = (b"", 0) if point.window is None else _lead_in(point, stretch.data[0])
    lead = _HEADER + lead if lead else stretch.data[:1]  # it stands for the first byte
    stream = lead + stretch.data[1:]
    given, reached_bit, held = unwanted, 0, bytearray()  # `held` is the text from `given` on
    window, crc = point.window or b"", point.crc
    with rapidgzip.RapidgzipFile(io.BytesIO(stream), parallelization=threads, chunk_size=_CHUNK) as inflater:
        for block in _until_it_fails(inflater, unwanted):
            held += block
            # The stretch ends in the middle of a block, which the last entry may count and its last bytes may garble.
            starts = sorted(inflater.available_block_offsets().items())[:-1]
            sure = [
                (bit, size) for bit, size in starts if bit < 8 * (len(stream) - _TRIED) and size <= given + len(held)
            ]
            bit, size = max(sure, default=(0, 0))
            if size > given:
                text = bytes(memoryview(held)[: size - given])
                del held[: size - given]
                given, reached_bit = size, bit
                window, crc = (window + text[-_WINDOW:])[-_WINDOW:], isal_zlib.crc32(text, crc)
                yield from (text[first : first + BLOCK] for first in range(0, len(text), BLOCK))
    if not reached_bit:
        return None
    stretch.advance(reached_bit // 8 - len(lead) + 1)
    return SeekPoint(stretch.offset, reached_bit % 8, window, crc, point.size + given - unwanted)


def _until_it_fails(inflater: Any, skipped: int) -> Iterator[bytes]:
    """Real damage is met again by `_rest`, when no more ground is gained."""
    with suppress(ValueError, RuntimeError, IndexError, OSError):
        inflater.read(skipped)
        while block := inflater.read(_CHUNK):
            yield block


def _rest(stretch: _Stretch, point: SeekPoint) -> Iterator[bytes]:
    """Of a member, which is then checked as a whole."""
    if not stretch.data:
        raise EOFError
    lead, unwanted = _lead_in(point, stretch.data[0])
    inflater, crc, size = isal_zlib.decompressobj(-zlib.MAX_WBITS), point.crc, point.size
    waiting, taken = lead, 1
    while not inflater.eof:
        block = inflater.decompress(waiting, BLOCK)
        if not (waiting := inflater.unconsumed_tail) and not block and not inflater.eof:
            if taken == len(stretch.data):
                stretch.advance(taken)
                taken = 0
            if not (waiting := stretch.data[taken : taken + BLOCK]):
                raise EOFError
            taken += len(waiting)
        block, unwanted = block[unwanted:], max(unwanted - len(block), 0)
        crc, size = isal_zlib.crc32(block, crc), size + len(block)
        if block:
            yield block
    stretch.advance(taken - len(inflater.unused_data))
    if len(stretch.data) < _TRAILER.size:
        raise EOFError
    if _TRAILER.unpack_from(stretch.data) != (crc, size % 2**32):
        raise OSError("CRC check failed")
    stretch.advance(_TRAILER.size)
    while padding := len(stretch.data) - len(stretch.data.lstrip(b"\0")):
        stretch.advance(padding)


def _lead_in(point: SeekPoint, first_byte: int) -> tuple[bytes, int]:
    """What must come before a seek point for any inflater to go on there, and how many bytes it inflates to.

    It is a deflate block with the fixed codes that spells out the window (RFC 1951, 3.2.6). Filler bytes at its front
    make it end at the point's bit, so the rest of `first_byte` follows it.
    """
    nine_bit_literals = 144  # and above; the others take eight
    window = np.frombuffer(point.window or b"", np.uint8).astype(np.int64)
    header, end_of_block = [0, 1, 0], [0] * 7
    fillers = (point.bit - len(header) - len(end_of_block) - int((window >= nine_bit_literals).sum())) % 8
    literals = np.append(np.full(fillers, nine_bit_literals), window)
    is_long = literals >= nine_bit_literals
    codes = np.where(is_long, literals - nine_bit_literals + 0b110010000, literals + 0b00110000)
    code_bits = (codes[:, None] >> np.arange(8, -1, -1)) & 1  # highest first
    is_used = is_long[:, None] | (np.arange(9) > 0)
    following = (first_byte >> np.arange(point.bit, 8)) & 1
    bits = np.concatenate([header, code_bits[is_used], end_of_block, following])
    return np.packbits(bits, bitorder="little").tobytes(), len(literals)
