"""Writing one run. Rows that outgrow the memory are spilled in sorted files, which are then merged in levels."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.groups import stretches
from paracrawl_builder.engine.shuffle import Cursor
from paracrawl_builder.files.arrow import batch_writer

FAN_IN = 32  # files that are merged at once. So many blocks make one buffer of rows.
_BATCH_OVERHEAD = 1024  # bytes


class _Spill(NamedTuple):
    path: Path
    largest_block: int  # bytes


class RunWriter:
    """A context manager that writes the run called `name` into a step's folder, unless it gets no rows."""

    def __init__(self, folder: Path, limit: int, name: str = "rows") -> None:
        self._folder, self._limit, self._name = folder, limit, name
        self._batches: list[pa.RecordBatch] = []
        self._spills: list[_Spill] = []
        self._held, self._numbers = 0, count()

    def add(self, rows: pa.RecordBatch | dict[str, Any]) -> None:
        batch = pa.record_batch(rows) if isinstance(rows, dict) else rows
        if batch.num_rows:
            self._batches.append(batch)
            self._held += batch.nbytes + _BATCH_OVERHEAD
            if self._held >= self._limit:
                self._spill()

    def __enter__(self) -> "RunWriter":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure:
            return
        self._spill()
        while len(self._spills) > 1:
            self._merge_oldest()
        for spill in self._spills:
            spill.path.rename(self._folder / f"{self._name}-0.run")

    def _spill(self) -> None:
        if self._batches:
            rows = pa.concat_batches(self._batches)
            self._batches, self._held = [], 0
            self._write(self._sorted_blocks(rows))

    def _merge_oldest(self) -> None:
        """As many as fit the memory with one block each."""
        fitting = next(stretches(np.array([spill.largest_block for spill in self._spills]), 2 * self._limit)).stop
        merged = self._spills[: min(max(fitting, 2), FAN_IN)]
        del self._spills[: len(merged)]
        rounds = _side_by_side([spill.path for spill in merged])
        self._write(chain.from_iterable(map(self._sorted_blocks, rounds)))
        for spill in merged:
            spill.path.unlink()

    def _sorted_blocks(self, rows: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        blocks = math.ceil(FAN_IN * rows.nbytes / self._limit)
        return map(rows.take, np.array_split(np.argsort(rows["key"].to_numpy()), min(blocks, len(rows))))

    def _write(self, blocks: Iterable[pa.RecordBatch]) -> None:
        path, blocks, largest = self._folder / f"{self._name}-{next(self._numbers)}.spill", iter(blocks), 0
        first = next(blocks)
        with batch_writer(path, first.schema, compressed=False) as file:
            for block in chain([first], blocks):
                file.write_batch(block)
                largest = max(largest, block.nbytes)
        self._spills.append(_Spill(path, largest))


def _side_by_side(paths: Sequence[Path]) -> Iterator[pa.RecordBatch]:
    """Batches that are not sorted, but none of which has a key below one of an earlier batch."""
    cursors = [Cursor(_blocks(path)) for path in paths]
    while True:
        end = min(cursor.reach for cursor in cursors)
        if not (taken := [rows for cursor in cursors if (rows := cursor.take(end))]):
            return
        yield pa.concat_batches(taken)


def _blocks(path: Path) -> Iterator[pa.RecordBatch]:
    with pa.OSFile(str(path)) as file:
        run = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
        yield from map(run.get_batch, range(run.num_record_batches))
