"""The one reader of Parquet. It fetches no more than the columns and row groups that are asked for.

The footer of a file that this package wrote has the checksum of each row group, and the footer's own checksum is
recorded in the dataset's report. Parquet's own checksums would leave out the footer and the headers of pages.
"""

import io
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from xxhash import xxh3_64_hexdigest

from paracrawl_builder.errors import DamagedFile
from paracrawl_builder.files.checksums import as_damage
from paracrawl_builder.files.records import parsed_record

BATCH, _MOST_IN_BATCH = 8 << 20, 1 << 16  # bytes, and rows
_LARGE_GROUP, MAX_FOOTER = 32 << 20, 256 << 20  # bytes; a large group is decoded bit by bit
GROUPS_KEY = b"paracrawl_context.row_groups"  # for each: where it ends, and its checksum
_MAGIC, _TRAILER = b"PAR1", 8  # a file ends with its footer's length in four bytes, and the magic
_USUAL_FOOTER = 16 << 10  # so much is fetched with the trailer
_BRIDGED_GAP = 16 << 10  # costs less than another request

Bytes = bytes | bytearray | memoryview
Fetch = Callable[[int, int], Bytes]  # gives the bytes of a file from a start to an end


class ByteRange(NamedTuple):
    start: int
    end: int


Held = Mapping[ByteRange, Bytes]  # parts of a file that are in memory


def joined(ranges: Iterable[ByteRange]) -> list[ByteRange]:
    """Ascending, with those that touch, or nearly so, made one."""
    result: list[ByteRange] = []
    for each in sorted(ranges):
        if result and each.start <= result[-1].end + _BRIDGED_GAP:
            result[-1] = ByteRange(result[-1].start, max(result[-1].end, each.end))
        else:
            result.append(each)
    return result


def fetch_from(file: IO[bytes], start: int, end: int) -> bytes:
    file.seek(start)
    return file.read(end - start)


def fetch_natively(file: pa.NativeFile, start: int, end: int) -> Bytes:
    return file.read_at(end - start, start)


class Footer:
    """What a file says of itself. It is parsed only when that is needed. `where` names the file in errors."""

    def __init__(self, data: bytes, where: object) -> None:
        self.data, self.where, self.checksum = data, where, xxh3_64_hexdigest(data)

    @classmethod
    def read(cls, fetch: Fetch, size: int, where: object) -> "Footer":
        with as_damage(where):
            tail = bytes(fetch(max(size - _USUAL_FOOTER, 0), size))
            length = int.from_bytes(tail[-_TRAILER:][:4], "little") + _TRAILER
            if length > min(size, MAX_FOOTER):
                raise DamagedFile(where, "it has no Parquet footer")
            head = bytes(fetch(size - length, size - len(tail))) if length > len(tail) else b""
        return cls(head + tail[-length:], where)

    @cached_property
    def metadata(self) -> pq.FileMetaData:
        with as_damage(self.where):
            return pq.read_metadata(pa.BufferReader(_MAGIC + self.data))

    @cached_property
    def schema(self) -> pa.Schema:
        return self.metadata.schema.to_arrow_schema()

    @cached_property
    def group_rows(self) -> np.ndarray:
        return np.array([self.metadata.row_group(n).num_rows for n in range(self.metadata.num_row_groups)], np.int64)

    @cached_property
    def checked_groups(self) -> list[tuple[ByteRange, str]]:
        """Each row group's bytes and their checksum; empty if the file has none."""
        groups = parsed_record((self.metadata.metadata or {}).get(GROUPS_KEY, b"[]"), self.where)
        starts = [0, *(end for end, _ in groups)]
        return [(ByteRange(start, end), checksum) for start, (end, checksum) in zip(starts, groups, strict=False)]

    def ranges(self, group: int, columns: Collection[str] | None = None) -> list[ByteRange]:
        """Where these columns of a row group lie, or all."""
        if columns is None and self.checked_groups:
            return [self.checked_groups[group][0]]
        about, ranges = self.metadata.row_group(group), []
        for chunk in map(about.column, range(about.num_columns)):
            if columns is None or any(f"{chunk.path_in_schema}.".startswith(f"{name}.") for name in columns):
                start = min(chunk.dictionary_page_offset or chunk.data_page_offset, chunk.data_page_offset)
                ranges.append(ByteRange(start, start + chunk.total_compressed_size))
        return joined(ranges)


@dataclass(frozen=True)
class ShardFile:
    footer: Footer
    fetch: Fetch
    size: int
    native: pa.NativeFile | None = None  # with which Arrow reads without waiting for Python

    @classmethod
    def at(cls, path: str, where: object) -> "ShardFile":
        """Several threads may read it. It is closed with its last reference."""
        with as_damage(where):
            native = pa.OSFile(path)
            fetch, size = partial(fetch_natively, native), native.size()
        return cls(Footer.read(fetch, size, where), fetch, size, native)

    @classmethod
    def of(cls, file: IO[bytes], where: object) -> "ShardFile":
        fetch, size = partial(fetch_from, file), file.seek(0, io.SEEK_END)
        return cls(Footer.read(fetch, size, where), fetch, size)

    def batches(self, columns: list[str] | None = None, most: int = _MOST_IN_BATCH) -> Iterator[pa.RecordBatch]:
        for group in range(self.footer.metadata.num_row_groups):
            yield from RowGroup(self, group, columns).batches(most)

    @cached_property
    def fragment(self) -> Any:
        import pyarrow.dataset as ds  # slow to import, and a build does without it

        in_one_thread = ds.ParquetFragmentScanOptions(pre_buffer=False)
        return ds.ParquetFileFormat(default_fragment_scan_options=in_one_thread).make_fragment(self.native)

    def check(self) -> None:
        """Without checksums, the best that can be done is to decode everything."""
        for group in range(len(self.footer.checked_groups)):
            RowGroup(self, group, None).check()
        for _ in () if self.footer.checked_groups else self.batches():
            pass


class RowGroup:
    """It is checked when it is decoded, unless it has no checksum or only some columns were fetched into `held`."""

    def __init__(self, file: ShardFile, number: int, columns: list[str] | None, held: Held | None = None) -> None:
        self._file, self._number, self._columns, self._bytes = file, number, columns, _Holding(file, held or {})
        self._is_checked = bool(file.footer.checked_groups) and (columns is None or not held)
        about = file.footer.metadata.row_group(number)
        self.is_large = about.total_byte_size >= _LARGE_GROUP
        self._batch_rows = min(max(about.num_rows * BATCH // max(about.total_byte_size, 1), 1), _MOST_IN_BATCH)

    def batches(self, most: int = _MOST_IN_BATCH) -> Iterator[pa.RecordBatch]:
        """Of up to about BATCH bytes, decoded as they are asked for."""
        self.check()
        # Arrow's read-ahead would make memory grow with the group.
        settings = {"pre_buffer": False, "buffer_size": 0 if self._bytes.held else 1 << 20}
        with as_damage(self._file.footer.where):
            parquet = pq.ParquetFile(self._bytes, metadata=self._file.footer.metadata, **settings)
            yield from parquet.iter_batches(
                min(self._batch_rows, most), [self._number], self._columns, use_threads=False
            )

    def begun(self) -> Iterator[pa.RecordBatch]:
        """The same batches, which Arrow's threads decode from now on: a fifth quicker than Python's would.

        Not for a file that is read through Python, which can hang a process at exit, nor for a large group.
        """
        if self.is_large or not self._file.native:
            return self.batches()
        self.check()
        with as_damage(self._file.footer.where):
            group = self._file.fragment.subset(row_group_ids=[self._number])
            return self._guarded(group.scanner(columns=self._columns, batch_size=self._batch_rows).to_reader())

    def _guarded(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with as_damage(self._file.footer.where):
            yield from batches

    def check(self) -> None:
        if self._is_checked:
            whole, checksum = self._file.footer.checked_groups[self._number]
            with as_damage(self._file.footer.where):
                is_whole = xxh3_64_hexdigest(self._bytes.hold(whole)) == checksum
            if not is_whole:
                raise DamagedFile(self._file.footer.where, f"the checksum of its row group {self._number} is wrong")


class _Holding(io.RawIOBase):
    """Serves from memory what is held there, so that it is fetched once."""

    def __init__(self, file: ShardFile, held: Held) -> None:
        self._file, self.held, self._position = file, held, 0

    def hold(self, wanted: ByteRange) -> Bytes:
        self.held = {wanted: self._bytes(*wanted)}
        return self.held[wanted]

    def _bytes(self, start: int, end: int) -> Bytes:
        for held, data in self.held.items():
            if held.start <= start and end <= held.end:
                return memoryview(data)[start - held.start : end - held.start]
        return self._file.fetch(start, min(end, self._file.size))

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def read(self, size: int = -1) -> Bytes:
        data = self._bytes(self._position, self._position + size)
        self._position += len(data)
        return data


def read_shard(path: Path, columns: list[str] | None = None, most: int = _MOST_IN_BATCH) -> Iterator[pa.RecordBatch]:
    return ShardFile.at(str(path), path).batches(columns, most)
