"""The one writer of Parquet. `parquet.py` says how its files are checked."""

import io
import itertools
import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from xxhash import xxh3_64

from paracrawl_builder.core.arrays import row_sizes
from paracrawl_builder.core.groups import bounds_of, run_bounds
from paracrawl_builder.files.parquet import GROUPS_KEY

ROW_GROUP = 4 << 20  # bytes before compression. A stream's first row costs one group, and its memory is a few.
MOST_ROWS = 5_000_000  # in one file
# Dictionaries and statistics of long texts cost a third of the time and help no reader.
_SETTINGS = {"compression": "zstd", "compression_level": 1, "use_dictionary": False, "write_statistics": False}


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
    """A context manager that writes `NAME-000.parquet` and so on into a folder, unless it gets no rows.

    Where a row group ends depends on the rows alone, not on the batches they come in: samples go by row groups.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self._paths = (folder / f"{name}-{number:03}.parquet" for number in itertools.count())
        self._open_file = ExitStack()
        self._held: list[pa.RecordBatch] = []
        self._groups: list[tuple[int, str]] = []
        self._bytes_so_far = self._rows_in_file = 0

    def write(self, batch: pa.RecordBatch) -> None:
        offsets = self._bytes_so_far + bounds_of(row_sizes(batch))
        group_of = offsets // ROW_GROUP  # of each row, and of the one that will come next
        for start, end in itertools.pairwise(run_bounds(group_of[:-1])):
            self._held.append(batch[start:end])
            if group_of[end] != group_of[start]:
                self._write_group()
        self._bytes_so_far = int(offsets[-1])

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
        self._held, self._rows_in_file = [], self._rows_in_file + len(table)

    def _end_file(self) -> None:
        if self._groups:
            self._writer.add_key_value_metadata({GROUPS_KEY: json.dumps(self._groups)})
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
