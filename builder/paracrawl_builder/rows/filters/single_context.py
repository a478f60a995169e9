"""Rows whose sentences stand in one place only."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import lengths_of
from paracrawl_builder.core.options import switch
from paracrawl_builder.core.text.tokens import as_lists
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.stage import Stage, unless_several_contexts


@dataclass(frozen=True)
class SingleContext(Stage):
    is_on: bool
    option = switch("single_context", "keep only rows with one context a side")
    reason: ClassVar = "several contexts"

    @classmethod
    def unfit(cls, columns: pa.Schema) -> str | None:
        return unless_several_contexts(columns)

    def apply(self, rows: Rows) -> Rows:
        counts = [lengths_of(as_lists(rows[f"{side}_context"])) for side in rows.context_sides]
        return rows.without(np.max(counts, axis=0) > 1, self.reason)
