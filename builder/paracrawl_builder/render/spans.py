"""A span says where a context's text lies in the scratch files, so that only offsets are shuffled and chosen among."""

import mmap
import os
from collections.abc import Sequence
from itertools import pairwise, repeat
from pathlib import Path

import numpy as np
import pyarrow as pa

from paracrawl_builder.files.batches import bounds_of, group_bounds, ranks_within
from paracrawl_builder.output.funnel import Outcome
from paracrawl_builder.store.pages import Found

TEXT_FILE = "text"
MAX_JOINED = 32 << 20  # bytes of all contexts of one sentence


def outcomes_of(found: np.ndarray, start: np.ndarray) -> np.ndarray:
    """What the store alone says of matches."""
    lost = [found == Found.PAGE_DAMAGED, found == Found.NOT_ON_PAGE, start == 0]
    why = [Outcome.PAGE_DAMAGED, Outcome.NOT_ON_PAGE, Outcome.NOTHING_BEFORE]
    return np.select(lost, why, Outcome.KEPT).astype(np.int8)


def choose(spans: pa.RecordBatch, most: int) -> pa.RecordBatch:
    """From spans in the order of their units: for each unit its distinct contexts, or one span that says why not.

    Of more than `most`, those with the lowest seeded hashes stay. Choosing from parts and then from what they
    kept gives the same as choosing from all, so the choice does not depend on how the work was cut up.
    """
    unit = spans["key"].to_numpy()
    counts = np.diff(group_bounds(unit))
    alone = np.repeat(counts == 1, counts)
    rows = np.flatnonzero(~alone)
    if not len(rows):
        return spans
    outcome, hashes, url, place = (spans[name].to_numpy() for name in ("outcome", "hash", "url_key", "place"))
    rows = rows[np.lexsort((place[rows], url[rows], hashes[rows], -outcome[rows], unit[rows]))]
    rows = rows[(outcome[rows] == Outcome.KEPT) | (ranks_within(unit[rows]) == 0)]
    rows = rows[ranks_within(unit[rows], hashes[rows]) == 0]
    rows = rows[ranks_within(unit[rows]) < most]
    # In an order that does not change with the window.
    rows = rows[np.lexsort((place[rows], url[rows], unit[rows]))]
    rows = np.append(np.flatnonzero(alone), rows)
    return spans.take(rows[np.argsort(unit[rows], kind="stable")])


def within_size(spans: pa.RecordBatch) -> pa.RecordBatch:
    """Leaves out the last contexts of a sentence whose contexts together pass MAX_JOINED."""
    before = bounds_of(spans["length"].to_numpy() + spans["following"].to_numpy())
    if before[-1] <= MAX_JOINED:
        return spans
    firsts = np.arange(spans.num_rows) - ranks_within(spans["key"].to_numpy())
    return spans.filter(before[1:] - before[firsts] <= MAX_JOINED)


class Texts:
    """Reads spans. Files that fit in memory together are mapped; others are read in the order of their offsets."""

    def __init__(self, files: Sequence[Path], mapped: bool) -> None:
        self._files = files
        self._maps = [_mapped(file) for file in files] if mapped else None

    def read(self, file: np.ndarray, offset: np.ndarray, length: np.ndarray) -> list[bytes] | list[memoryview]:
        if (maps := self._maps) is not None:
            ends = (offset + length).tolist()
            return [maps[n][start:end] for n, start, end in zip(file.tolist(), offset.tolist(), ends, strict=True)]
        order = np.lexsort((offset, file))
        texts = np.empty(len(order), object)
        for first, last in pairwise(group_bounds(file[order])):
            rows = order[first:last]
            with self._files[file[rows[0]]].open("rb", buffering=0) as opened:
                reads = map(os.pread, repeat(opened.fileno()), length[rows].tolist(), offset[rows].tolist())
                texts[rows] = np.fromiter(reads, object, len(rows))
        return texts.tolist()


def _mapped(path: Path) -> memoryview:
    with path.open("rb") as file:
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if path.stat().st_size else b"")
