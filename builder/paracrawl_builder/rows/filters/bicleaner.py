"""The score that ParaCrawl gave each unit."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import numbers_of
from paracrawl_builder.core.options import Option, share
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.stage import PairFilter
from paracrawl_builder.store.pair.sentences import ALIGNMENT_SCORE


@dataclass(frozen=True)
class MinBicleaner(PairFilter):
    least: float
    option = Option("min_bicleaner", share, None, "drop sentence pairs with a lower Bicleaner score, or none", "SCORE")
    spare_columns = ("bicleaner",)
    reason = "Bicleaner score too low"

    @classmethod
    def unfit(cls, columns: pa.Schema) -> str | None:
        return None if "bicleaner" in columns.names else "these rows have no Bicleaner score; a store has a TMX's"

    def rejects(self, rows: Rows) -> np.ndarray:
        scores = rows["bicleaner"].flatten() if rows.are_lists else rows["bicleaner"]
        is_new = numbers_of(rows[ALIGNMENT_SCORE].flatten()) < 1 if ALIGNMENT_SCORE in rows else False
        return ~(is_new | (numbers_of(scores) >= np.float32(self.least)))  # as float64, 0.9 is over a stored 0.9
