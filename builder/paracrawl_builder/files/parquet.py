"""The one reader of Parquet."""

import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

BATCH = 8 << 20


def read_shard(file: Path | IO[bytes] | io.RawIOBase, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    """Batches of up to about BATCH bytes, read as they are asked for, whatever the size of the file's own groups."""
    # Arrow's read-ahead and threads make memory grow with the file, and can hang a process at exit.
    with pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20) as parquet:
        for number in range(parquet.num_row_groups):
            group = parquet.metadata.row_group(number)
            rows = max(group.num_rows * BATCH // max(group.total_byte_size, 1), 1)
            yield from parquet.iter_batches(min(rows, 1 << 16), [number], columns, use_threads=False)


def read_ahead(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Makes the next batch on another core while the caller uses this one. Never more than one, so it stops at once."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = thread.submit(next, batches, None)
            yield batch
