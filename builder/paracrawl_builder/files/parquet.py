"""The one reader and the one writer of Parquet."""

import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

BATCH = 8 << 20
ROW_GROUP = 4 << 20  # bytes before compression. A stream's first row costs one group, and its memory is a few.
MOST_ROWS = 5_000_000  # in one file


def read_shard(file: Path | IO[bytes] | io.RawIOBase, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    """Batches of up to about BATCH bytes, read as they are asked for, whatever the size of the file's own groups."""
    # Arrow's read-ahead and threads make memory grow with the file, and can hang a process at exit.
    with pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20) as parquet:
        for number in range(parquet.num_row_groups):
            group = parquet.metadata.row_group(number)
            rows = max(group.num_rows * BATCH // max(group.total_byte_size, 1), 1)
            yield from parquet.iter_batches(min(rows, 1 << 16), [number], columns, use_threads=False)


class ShardWriter:
    """A context manager that writes `NAME-000.parquet` and so on into a folder, unless it gets no rows."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name
        self._writers: list[pq.ParquetWriter] = []
        self._held: list[pa.RecordBatch] = []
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
                self._flush()

    def _flush(self) -> None:
        table = pa.Table.from_batches(self._held)
        if not self._writers or self._rows_in_file >= MOST_ROWS:
            # Dictionaries and statistics of long texts cost a third of the time and help no reader.
            settings = {
                "compression": "zstd",
                "compression_level": 1,
                "use_dictionary": False,
                "write_statistics": False,
            }
            path = self._folder / f"{self._name}-{len(self._writers):03}.parquet"
            self._writers.append(pq.ParquetWriter(path, table.schema, **settings))
            self._rows_in_file = 0
        self._writers[-1].write_table(table)
        self._held, self._held_size, self._rows_in_file = [], 0, self._rows_in_file + len(table)

    def __enter__(self) -> "ShardWriter":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if self._held and not failure:
                self._flush()
        finally:
            for writer in self._writers:
                writer.close()


def read_ahead(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Makes the next batch on another core while the caller uses this one. Never more than one, so it stops at once."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = thread.submit(next, batches, None)
            yield batch
