"""The one writer of Parquet."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from paracrawl_builder.tasks.tally import KEPT, Tally

ROWS = "rows"  # the ledger, with the view
# Bytes before compression. A stream's first row costs one group, and its memory is a few.
ROW_GROUP = 4 << 20
MOST_SHARDS = 5000  # the Hub takes 10,000 files in a folder


def shard_count(size: float) -> int:
    """For so many bytes of rows: enough for a few nodes and workers to stream side by side, and none unwieldy."""
    wanted = max(min(size / (16 << 20), 16), size / (512 << 20), 1)
    return min(1 << round(wanted).bit_length() - 1 if wanted < 16 else -(-round(wanted) // 8) * 8, MOST_SHARDS)


class ShardWriter:
    """Writes `NAME.parquet` into a folder, unless it gets no rows, and counts them as kept."""

    def __init__(self, folder: Path, name: str, tally: Tally, ledger: tuple[str, ...] | None = None) -> None:
        self._path, self._tally, self._ledger = folder / f"{name}.parquet", tally, ledger or (ROWS, name)
        self._writer: pq.ParquetWriter | None = None
        self._held: list[pa.RecordBatch] = []
        self._size = 0

    def drop(self, reasons: dict[str, int]) -> None:
        for reason, count in reasons.items():
            self._tally.count(self._ledger, reason, count)

    def write(self, batch: pa.RecordBatch, lost: dict[str, int] | None = None) -> None:
        self.drop(lost or {})
        size = batch.nbytes
        if size > 2 * ROW_GROUP and batch.num_rows > 1:
            half = batch.num_rows // 2
            self.write(batch.slice(0, half))
            self.write(batch.slice(half))
        elif batch.num_rows:
            self._tally.count(self._ledger, KEPT, batch.num_rows)
            self._held.append(batch)
            self._size += size
            if self._size >= ROW_GROUP // 2:
                self._flush()

    def _flush(self) -> None:
        if self._held:
            table = pa.Table.from_batches(self._held)
            # Dictionaries and statistics of long texts cost a third of the time and help no reader.
            self._writer = self._writer or pq.ParquetWriter(
                self._path,
                table.schema,
                compression="zstd",
                compression_level=1,
                use_dictionary=False,
                write_statistics=False,
            )
            self._writer.write_table(table)
            self._held, self._size = [], 0

    def __enter__(self) -> "ShardWriter":
        return self

    def __exit__(self, kind: object, *details: object) -> None:
        try:
            if kind is None:
                self._flush()
        finally:
            if self._writer:
                self._writer.close()
