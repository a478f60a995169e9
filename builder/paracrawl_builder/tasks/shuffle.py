"""Regrouping rows out of core. Writers leave runs sorted by the column `key`; a reader takes one range from all.

Keys are non-negative int64. No reader holds more than it asks for, however the keys are spread,
except that the rows of one key always come together.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from paracrawl_builder.files.batches import batch_writer
from paracrawl_builder.tasks.task import Done

KEY_SPACE = 2**63 - 1  # hashes lie below this
# Mapped pages count as resident, so few runs are mapped at once.
_MAPPED_AT_ONCE = 16


def key_ranges(count: int, end: int = KEY_SPACE, start: int = 0) -> list[tuple[int, int]]:
    """At most `count` equal ranges that cover start <= key < end."""
    return list(pairwise(sorted({start + (end - start) * n // count for n in range(count + 1)})))


def mixed(*columns: np.ndarray) -> np.ndarray:
    """One well-spread key from several numbers a row (SplitMix64's finaliser)."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        state = (state ^ column.astype(np.uint64)) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ state >> 30) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ state >> 27) * np.uint64(0x94D049BB133111EB)
        state ^= state >> 31
    return (state >> 1).view(np.int64)


def sorted_by_key(rows: pa.RecordBatch) -> pa.RecordBatch:
    return rows.take(np.argsort(rows["key"].to_numpy()))


class RunWriter:
    """A context manager that writes the runs called `name` into a task's folder."""

    def __init__(self, folder: Path, limit: int, name: str = "rows") -> None:
        self._folder, self._limit, self._name = folder, limit, name
        self._batches: list[pa.RecordBatch] = []
        self._held = self._written = 0

    def add(self, batch: pa.RecordBatch) -> None:
        if batch.num_rows:
            self._batches.append(batch)
            self._held += batch.nbytes + 1024
            if self._held >= self._limit:
                self.flush()

    def flush(self) -> None:
        if self._batches:
            run = pa.concat_batches(self._batches)
            self._batches, self._held = [], 0
            with batch_writer(self._folder / f"{self._name}-{self._written}.run", run.schema, compressed=False) as file:
                file.write_batch(sorted_by_key(run))
            self._written += 1

    def __enter__(self) -> "RunWriter":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None:
            self.flush()


@dataclass(frozen=True)
class Runs:
    paths: tuple[str, ...] = ()
    size: int = 0  # bytes

    @classmethod
    def of(cls, results: Iterable[Done], name: str = "rows") -> "Runs":
        files = [
            (str(done.folder / file), size)
            for done in results
            for file, size in done.sizes.items()
            if file.endswith(".run") and file.rpartition("-")[0] == name
        ]
        return cls(tuple(path for path, _ in files), sum(size for _, size in files))

    def __add__(self, other: "Runs") -> "Runs":
        return Runs(self.paths + other.paths, self.size + other.size)

    def read(
        self, start: int, end: int, limit: int, columns: list[str] | None = None, ordered: bool = True
    ) -> Iterator[pa.RecordBatch]:
        """The rows with start <= key < end, in batches of about `limit` bytes at most and of ascending key ranges.

        Rows of one key come in no particular order; with `ordered=False`, neither do those of one batch.
        """
        paths, size, lowest, highest = [], 0, end, start
        mapped: list[pa.RecordBatch] = []
        for path in self.paths:
            if piece := _piece(path, start, end, columns):
                paths.append(path)
                mapped += [piece] * (len(paths) <= _MAPPED_AT_ONCE)
                keys = piece["key"].to_numpy()
                size, lowest, highest = size + piece.nbytes, min(lowest, int(keys[0])), max(highest, int(keys[-1]))
        piece = keys = None
        if size > limit and highest > lowest:
            mapped.clear()
            for low, high in key_ranges(math.ceil(1.25 * size / limit), highest + 1, lowest):
                yield from Runs(tuple(paths)).read(low, high, limit, columns, ordered)
        elif paths:
            copies = []
            for first in range(_MAPPED_AT_ONCE, len(paths) + _MAPPED_AT_ONCE, _MAPPED_AT_ONCE):
                copies.append(pa.concat_batches(mapped))
                mapped = [_piece(path, start, end, columns) for path in paths[first : first + _MAPPED_AT_ONCE]]
            rows = copies.pop() if len(copies) == 1 else pa.concat_batches(copies)
            copies.clear()
            rows = sorted_by_key(rows) if ordered and len(paths) > 1 else rows
            yield rows

    def pieces(self, start: int, end: int) -> Iterator[pa.RecordBatch]:
        """The same rows run by run, for work that need not see a key's rows together, however many they are."""
        return (piece for path in self.paths if (piece := _piece(path, start, end, None)))


def in_step(
    numbered: Iterable[tuple[int, pa.RecordBatch]], streams: list[Iterator[pa.RecordBatch]]
) -> Iterator[tuple[int, pa.RecordBatch, list[pa.RecordBatch | None]]]:
    """Walks consecutive rows (each batch with its first row's number) and streams whose keys are those numbers.

    Yields slices of the rows, each with what every stream has for them.
    """
    current = [next(stream, None) for stream in streams]
    for first, rows in numbered:
        while rows.num_rows:
            end = min([first + rows.num_rows, *(batch["key"][-1].as_py() + 1 for batch in current if batch)])
            taken: list[pa.RecordBatch | None] = []
            for number, batch in enumerate(current):
                count = int(np.searchsorted(batch["key"].to_numpy(), end)) if batch else 0
                taken.append(batch.slice(0, count) if batch and count else None)
                current[number] = (batch and batch.slice(count)) or next(streams[number], None)
            yield first, rows.slice(0, end - first), taken
            first, rows = end, rows.slice(end - first)


def _piece(path: str, start: int, end: int, columns: list[str] | None) -> pa.RecordBatch:
    with pa.memory_map(path) as file:
        run = pa.ipc.open_file(file).get_batch(0)
    low, high = run["key"].to_numpy().searchsorted((start, end)).tolist()
    return (run.select(columns) if columns else run).slice(low, high - low)
