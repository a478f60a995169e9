"""A random sample of rows, taken while they are written. It depends on the rows alone, not on their batches."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import row_sizes, with_columns
from paracrawl_builder.core.groups import bounds_of, mixed
from paracrawl_builder.engine.shuffle import KEY_SPACE
from paracrawl_builder.files.arrow import batch_writer, read_batches

ROWS, MOST_BYTES = 400, 4 << 20
_MOST_HELD = 8  # batches
_SPARE = 1.5  # times its even share that a part keeps, since others may have fewer rows
_LOT = "=lot"  # no view has a column of this name


class Specimens:
    """Each row draws a lot, and those with the lowest stay."""

    def __init__(self, part: int = 0, parts: int = 1) -> None:
        share = min(_SPARE / parts, 1)
        self._part, self._most_rows, self._most_bytes = part, math.ceil(share * ROWS), share * MOST_BYTES
        self._held: list[pa.RecordBatch] = []
        self._seen, self._highest_lot = 0, KEY_SPACE

    def add(self, rows: pa.RecordBatch) -> None:
        lots = mixed(self._seen + np.arange(len(rows)), self._part)
        self._seen += len(rows)
        lowest = np.argsort(lots)[: min(self._most_rows, np.count_nonzero(lots <= self._highest_lot))]
        if len(lowest):
            self._hold(with_columns(rows, **{_LOT: lots}).take(lowest))

    def _hold(self, rows: pa.RecordBatch) -> None:
        self._held.append(rows)
        if len(self._held) > _MOST_HELD or rows.nbytes > MOST_BYTES:
            self._thin_out()

    def _thin_out(self) -> pa.RecordBatch:
        """Leaves as many of the lowest as fit, in one batch."""
        rows = pa.concat_batches(self._held)
        lots = rows[_LOT].to_numpy()
        order = np.argsort(lots)
        bytes_before = bounds_of(row_sizes(rows)[order])[:-1]
        fitting = min(self._most_rows, int(np.searchsorted(bytes_before, self._most_bytes)))
        if fitting < len(rows):
            self._highest_lot = lots[order[fitting]]  # it has found no room, and so no higher one will
        self._held = [rows.take(order[:fitting])]
        return self._held[0]

    def save(self, path: Path) -> None:
        if self._held:
            with batch_writer(path, self._held[0].schema, compressed=False) as file:
                file.write_batch(self._thin_out())

    @classmethod
    def merged(cls, paths: Sequence[Path]) -> pa.RecordBatch:
        """Of all parts, in a random order."""
        whole = cls()
        for path in paths:
            whole._hold(*read_batches(path))
        return whole._thin_out().drop_columns(_LOT)
