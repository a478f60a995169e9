"""The score that the aligner gave each link."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import numbers_of
from paracrawl_builder.core.options import Option, share
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.stage import PairFilter
from paracrawl_builder.store.pair.sentences import ALIGNMENT_SCORE


@dataclass(frozen=True)
class MinAlignment(PairFilter):
    least: float
    option = Option("min_alignment", share, None, "drop sentence pairs of which the aligner was less sure", "SCORE")
    reason = "alignment score too low"

    @classmethod
    def unfit(cls, columns: pa.Schema) -> str | None:
        return None if ALIGNMENT_SCORE in columns.names else "only rows that were made with fill_gaps have that score"

    def rejects(self, rows: Rows) -> np.ndarray:
        return numbers_of(rows[ALIGNMENT_SCORE].flatten()) < np.float32(self.least)
