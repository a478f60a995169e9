"""A filter from outside the package."""

from dataclasses import dataclass

import pyarrow.compute as pc

from paracrawl_builder.core.arrays import numbers_of
from paracrawl_builder.core.options import Option, text
from paracrawl_builder.rows.registry import STAGES
from paracrawl_builder.rows.stage import PairFilter


@dataclass(frozen=True)
class NotBeginningWith(PairFilter):
    beginning: str
    option = Option("not_beginning_with", text, None, "drop pairs whose source begins so", "TEXT")
    reason = "begins badly"

    def rejects(self, rows):
        source, _ = rows.pairs
        return numbers_of(pc.starts_with(source, self.beginning))


STAGES.add(NotBeginningWith, before="DeduplicatePairs")
