"""Rows that their view has found fault with. A view puts this stage first."""

from dataclasses import dataclass

import pyarrow.compute as pc

from paracrawl_builder.core.arrays import numbers_of
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.stage import Stage


@dataclass(frozen=True)
class DropFaulty(Stage):
    def apply(self, rows: Rows) -> Rows:
        """The column `fault` has the reason, or null."""
        for reason in rows["fault"].drop_null().unique().to_pylist():
            rows = rows.without(numbers_of(pc.equal(rows["fault"], reason).fill_null(False)), reason)
        return rows
