"""Cutting documents into unbroken runs of sentences."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import columns_of, is_list, lengths_of, lists_of, numbers_of
from paracrawl_builder.core.groups import owners_of, ranks_in, ranks_within
from paracrawl_builder.core.options import Option, whole
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.stage import Request, Stage


def opens_stretch(gaps: pa.Array) -> np.ndarray:
    """Whether each sentence is the first of its document, or follows a gap."""
    return (ranks_in(lengths_of(gaps)) == 0) | numbers_of(gaps.flatten())


@dataclass(frozen=True)
class Cutting(Stage):
    """Always at a gap, and so that no row is longer than a limit."""

    longest: int
    reads_contexts = False
    is_limit = True

    @classmethod
    def unfit(cls, columns: pa.Schema) -> str | None:
        return None if "gap" in columns.names else "its rows are not documents"

    @classmethod
    def of(cls, value: int, request: Request) -> Stage:
        cls.refuse_looser(value, request)
        return cls(value)

    @classmethod
    def refuse_looser(cls, value: int, request: Request) -> None:
        if value > (made := request.made[cls.option] or value):
            request.refuse(cls.option, f"these rows were cut at {made}. For more, use raw_dir= or store=.")

    def cut_before(self, rows: Rows, firsts: np.ndarray) -> Rows:
        total = len(rows.pair_numbers)
        counts, owners = np.diff(firsts, append=total), owners_of(rows.pair_counts)[firsts]
        columns = {
            name: lists_of(column.flatten(), counts) if is_list(column) else column.take(owners)
            for name, column in columns_of(rows.batch).items()
        }
        columns["gap"] = lists_of(pa.array(np.zeros(total, bool)), counts)
        return replace(rows, batch=pa.record_batch(columns), splits=rows.splits[owners])


class CutIntoRuns(Cutting):
    option = Option("runs", whole(1), None, "cut documents at every gap, and into rows of at most N sentences")

    def apply(self, rows: Rows) -> Rows:
        ranks = ranks_within(np.cumsum(opens_stretch(rows["gap"])))
        return self.cut_before(rows, np.flatnonzero(ranks % self.longest == 0))
