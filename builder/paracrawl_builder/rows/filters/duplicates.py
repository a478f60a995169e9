"""Rows whose sentences are those of an earlier row of their split. Only hashes and numbers are shuffled."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import ClassVar

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import fingerprints, numbers_in
from paracrawl_builder.core.groups import Groups, is_among, mixed
from paracrawl_builder.core.options import Option, boolean
from paracrawl_builder.core.text.tokens import as_text
from paracrawl_builder.engine import Job, KeyRange, Runner, Runs, Step, key_ranges
from paracrawl_builder.names import SIDES
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.stage import Stage, Surveying, unless_lists

DEDUPLICATE = Option("deduplicate", boolean, None, "keep only the first of the rows that have equal sentences")
_ROW_BITS = 40  # a row's number has its part's above these


@dataclass(frozen=True)
class DeduplicatePairs(Surveying):
    is_on: bool
    repeats: Runs = field(default_factory=Runs)  # their keys are the numbers of the rows
    option = DEDUPLICATE
    reason: ClassVar = "duplicate"
    needs_order = True
    reads_contexts = False

    @classmethod
    def unfit(cls, columns: pa.Schema) -> str | None:
        return None if unless_lists(columns) else "its rows are lists"

    def notes(self, rows: Rows) -> pa.RecordBatch:
        hashes = fingerprints(*(as_text(rows[side], "\0") for side in SIDES))
        return pa.record_batch(
            {"key": hashes["key"], "check": mixed(hashes["check"], rows.splits), "row": _numbers(rows, self)}
        )

    def decided(self, notes: Runs, runner: Runner) -> Stage:
        steps = [FindRepeats(notes, keys) for keys in key_ranges(runner.budget.tasks(notes.size))]
        return replace(self, repeats=Runs.of(runner.map("find duplicates", steps)))

    def apply(self, rows: Rows) -> Rows:
        return rows.without(is_among(_numbers(rows, self), _repeats_in(self.repeats, rows.trip.part)), self.reason)


class DeduplicateLists(DeduplicatePairs):
    """Comes later, since the stages between may still change such rows."""

    @classmethod
    def unfit(cls, columns: pa.Schema) -> str | None:
        return unless_lists(columns)


def _numbers(rows: Rows, stage: Stage) -> np.ndarray:
    first = (rows.trip.part << _ROW_BITS) + rows.trip.seen[stage.name]
    rows.trip.seen[stage.name] += len(rows)
    return first + np.arange(len(rows))


@lru_cache(maxsize=16)  # a shuffled stream reads ten parts at once
def _repeats_in(repeats: Runs, part: int) -> np.ndarray:
    pieces = repeats.pieces(KeyRange(part << _ROW_BITS, (part + 1) << _ROW_BITS))
    return np.sort(np.concatenate([np.zeros(0, np.int64), *(piece["key"].to_numpy().copy() for piece in pieces)]))


@dataclass(frozen=True)
class FindRepeats(Step[None]):
    notes: Runs
    keys: KeyRange

    def run(self, job: Job) -> None:
        with job.runs() as repeats:
            for batch in self.notes.read(self.keys, job.limit, ordered=False):
                key, check, row = numbers_in(batch, "key", "check", "row")
                repeats.add({"key": row[Groups(key, check, by=[row]).ranks > 0]})
