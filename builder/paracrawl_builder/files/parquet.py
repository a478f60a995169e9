"""The one reader and the one writer of Parquet.

The footer of a file that is written here has the checksum of each row group, and the footer's own checksum is recorded
in the dataset's report. Parquet's own checksums would leave out the footer and the headers of pages.
"""

import io
import itertools
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq
from xxhash import xxh3_64, xxh3_64_hexdigest

from paracrawl_builder.errors import DamagedFile
from paracrawl_builder.files.checksums import as_damage
from paracrawl_builder.files.records import parsed_record

BATCH, _MOST_IN_BATCH = 8 << 20, 1 << 16  # bytes, and rows
ROW_GROUP = 4 << 20  # bytes before compression. A stream's first row costs one group, and its memory is a few.
MOST_ROWS, MAX_FOOTER = 5_000_000, 256 << 20  # in one file; bytes
_GROUPS = b"paracrawl_context.row_groups"  # for each: where it ends, and its checksum
_MAGIC, _TRAILER = b"PAR1", 8  # a file ends with its footer's length in four bytes, and the magic
# Dictionaries and statistics of long texts cost a third of the time and help no reader.
_SETTINGS = {"compression": "zstd", "compression_level": 1, "use_dictionary": False, "write_statistics": False}


class ShardFile:
    """Reads a Parquet file, and checks whatever it has checksums for. `where` names it in errors."""

    def __init__(self, file: IO[bytes] | io.RawIOBase, where: object) -> None:
        self._file, self._where = _Holding(file), where
        with as_damage(where):
            size = file.seek(0, io.SEEK_END)
            length = int.from_bytes(self._file.hold(max(size - _TRAILER, 0), size)[:4], "little")
            if length + _TRAILER > min(size, MAX_FOOTER):
                raise DamagedFile(where, "it has no Parquet footer")
            self._footer = self._file.hold(size - _TRAILER - length, size)
        self.checksum = xxh3_64_hexdigest(self._footer)

    @cached_property
    def metadata(self) -> pq.FileMetaData:
        with as_damage(self._where):
            return pq.read_metadata(pa.BufferReader(_MAGIC + self._footer))

    def batches(self, columns: list[str] | None = None, most: int = _MOST_IN_BATCH) -> Iterator[pa.RecordBatch]:
        """Of up to about BATCH bytes, read as they are asked for, whatever the size of the file's own groups."""
        # Arrow's read-ahead and threads make memory grow with the file, and can hang a process at exit.
        with as_damage(self._where):
            parquet = pq.ParquetFile(self._file, metadata=self.metadata, pre_buffer=False, buffer_size=1 << 20)
            for number in self._checked_groups():
                group = self.metadata.row_group(number)
                rows = max(group.num_rows * BATCH // max(group.total_byte_size, 1), 1)
                yield from parquet.iter_batches(min(rows, most), [number], columns, use_threads=False)

    def check(self) -> None:
        """Without checksums, the best that can be done is to decode everything."""
        for _ in self._checked_groups() if self._groups else self.batches():
            pass

    @cached_property
    def _groups(self) -> list[tuple[int, str]]:
        return parsed_record((self.metadata.metadata or {}).get(_GROUPS, b"[]"), self._where)

    def _checked_groups(self) -> Iterator[int]:
        start = 0
        for number in range(self.metadata.num_row_groups):
            if self._groups:
                end, checksum = self._groups[number]
                if xxh3_64_hexdigest(self._file.hold(start, end)) != checksum:
                    raise DamagedFile(self._where, f"the checksum of its row group {number} is wrong")
                start = end
            yield number


class _Holding(io.RawIOBase):
    """Serves one stretch of a file from memory, so that what is decoded is what was checked, and is fetched once."""

    def __init__(self, file: IO[bytes] | io.RawIOBase) -> None:
        self._file, self._held, self._start, self._position = file, b"", 0, 0

    def hold(self, start: int, end: int) -> bytes:
        self._start, self._held = start, self._fetch(start, end - start)
        return self._held

    def _fetch(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        data = b""
        while len(data) < size and (more := self._file.read(size - len(data))):
            data += more
        return data

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset if whence == io.SEEK_SET else self._file.seek(offset, whence)
        return self._position

    def tell(self) -> int:
        return self._position

    def read(self, size: int = -1) -> Any:
        offset = self._position - self._start
        is_held = offset >= 0 and offset + size <= len(self._held)
        data = memoryview(self._held)[offset : offset + size] if is_held else self._fetch(self._position, size)
        self._position += len(data)
        return data


def read_shard(path: Path, columns: list[str] | None = None, most: int = _MOST_IN_BATCH) -> Iterator[pa.RecordBatch]:
    with path.open("rb") as file:
        yield from ShardFile(file, path).batches(columns, most)


class _Hashing(io.FileIO):
    """A file that is being written, with the checksum of what has been since that was last reset."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "wb")
        self.checksum = xxh3_64()

    def write(self, data: Any) -> int:
        self.checksum.update(data)
        rest = memoryview(data)
        while rest:
            rest = rest[super().write(rest) :]
        return len(data)


class ShardWriter:
    """A context manager that writes `NAME-000.parquet` and so on into a folder, unless it gets no rows."""

    def __init__(self, folder: Path, name: str) -> None:
        self._paths = (folder / f"{name}-{number:03}.parquet" for number in itertools.count())
        self._open_file = ExitStack()
        self._held: list[pa.RecordBatch] = []
        self._groups: list[tuple[int, str]] = []
        self._held_size = self._rows_in_file = 0

    def write(self, batch: pa.RecordBatch) -> None:
        size = batch.nbytes
        if size > 2 * ROW_GROUP and len(batch) > 1:
            self.write(batch[: len(batch) // 2])
            self.write(batch[len(batch) // 2 :])
        elif len(batch):
            self._held.append(batch)
            self._held_size += size
            if self._held_size >= ROW_GROUP // 2:
                self._write_group()

    def _write_group(self) -> None:
        table = pa.Table.from_batches(self._held)
        if self._rows_in_file >= MOST_ROWS:
            self._end_file()
        if not self._groups:
            self._file = self._open_file.enter_context(_Hashing(next(self._paths)))
            self._writer = self._open_file.enter_context(pq.ParquetWriter(self._file, table.schema, **_SETTINGS))
        self._writer.write_table(table, row_group_size=len(table))
        self._groups.append((self._file.tell(), self._file.checksum.hexdigest()))
        self._file.checksum.reset()
        self._held, self._held_size, self._rows_in_file = [], 0, self._rows_in_file + len(table)

    def _end_file(self) -> None:
        if self._groups:
            self._writer.add_key_value_metadata({_GROUPS: json.dumps(self._groups)})
        self._open_file.close()
        self._groups, self._rows_in_file = [], 0

    def __enter__(self) -> "ShardWriter":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if self._held and not failure:
                self._write_group()
        finally:
            self._end_file()


def read_ahead(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Makes the next batch on another core while the caller uses this one. Never more than one, so it stops at once."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = thread.submit(next, batches, None)
            yield batch
