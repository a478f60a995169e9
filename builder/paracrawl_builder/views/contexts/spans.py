"""A span says where a context's text lies in the scratch files, so that only offsets are shuffled and chosen among."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, repeat
from pathlib import Path

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import numbers_in
from paracrawl_builder.core.groups import Groups, bounds_of, ranks_within, run_bounds
from paracrawl_builder.store.outcomes import Outcome

TEXT_FILE = "text"
MAX_JOINED = 32 << 20  # bytes of all contexts of one sentence
CUT, SURPLUS = "contexts as they were cut", "equal to another, or past a limit"  # a ledger, and its reason


def context_count(spans: pa.RecordBatch) -> int:
    return int((spans["outcome"].to_numpy() == Outcome.KEPT).sum())


def choose(spans: pa.RecordBatch, most: int) -> pa.RecordBatch:
    """From spans in the order of their units: for each unit its distinct contexts, or one span that says why not.

    Of more than `most`, those with the lowest seeded hashes stay. Choosing from parts and then from what they
    kept gives the same as choosing from all, so the choice does not depend on how the work was cut up.
    """
    unit, outcome, hashes, url, place = numbers_in(spans, "key", "outcome", "hash", "url_key", "place")
    counts = np.diff(run_bounds(unit))
    is_alone = np.repeat(counts == 1, counts)
    if is_alone.all():
        return spans
    rows = np.flatnonzero(~is_alone)
    rows = rows[Groups(unit[rows], by=[-outcome[rows], hashes[rows], url[rows], place[rows]]).order]
    rows = rows[(outcome[rows] == Outcome.KEPT) | (ranks_within(unit[rows]) == 0)]
    rows = rows[ranks_within(unit[rows], hashes[rows]) == 0]
    rows = rows[ranks_within(unit[rows]) < most]
    rows = rows[Groups(unit[rows], by=[url[rows], place[rows]]).order]  # which does not change with the window
    rows = np.append(np.flatnonzero(is_alone), rows)
    return spans.take(rows[np.argsort(unit[rows], kind="stable")])


def within_size(spans: pa.RecordBatch) -> pa.RecordBatch:
    """Leaves out the last contexts of a sentence whose contexts together pass MAX_JOINED."""
    before = bounds_of(spans["length"].to_numpy() + spans["following"].to_numpy())
    if before[-1] <= MAX_JOINED:
        return spans
    firsts = np.arange(spans.num_rows) - ranks_within(spans["key"].to_numpy())
    return spans.filter(before[1:] - before[firsts] <= MAX_JOINED)


@dataclass
class TextFiles:
    """Files that fit in memory together are mapped, which saves 5% of a build. Others are read span by span."""

    paths: Sequence[Path]
    is_mapped: bool

    def read(self, file: np.ndarray, offset: np.ndarray, length: np.ndarray) -> list[bytes] | list[memoryview]:
        if self.is_mapped:
            maps, ends = self._maps, (offset + length).tolist()
            return [maps[n][start:end] for n, start, end in zip(file.tolist(), offset.tolist(), ends, strict=True)]
        by_file, texts = Groups(file, by=[offset]), np.empty(len(file), object)
        for first, last in pairwise(by_file.bounds):
            rows = by_file.order[first:last]
            with self.paths[file[rows[0]]].open("rb", buffering=0) as opened:
                reads = map(os.pread, repeat(opened.fileno()), length[rows].tolist(), offset[rows].tolist())
                texts[rows] = np.fromiter(reads, object, len(rows))
        return texts.tolist()

    @cached_property
    def _maps(self) -> list[memoryview]:
        return [memoryview(pa.memory_map(str(path)).read_buffer()).cast("B") for path in self.paths]
