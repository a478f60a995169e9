"""A page pair's aligned sentences in the order of both pages."""

from bisect import bisect_right

import numpy as np
import pyarrow as pa

from paracrawl_builder.files.batches import group_bounds, lists_of, ranks_within
from paracrawl_builder.index.tmx_units import SIDES
from paracrawl_builder.paragraphs.extract import SENTENCE_PAIRS
from paracrawl_builder.tasks.tally import KEPT, Tally

OUT_OF_ORDER = "out of order, or overlaps another"


def documents(sentences: pa.RecordBatch, longest_run: int | None, tally: Tally) -> pa.RecordBatch:
    """From whole page pairs. With `longest_run`, a row is an unbroken run of sentences instead of a page pair."""
    key = sentences["key"].to_numpy()
    start, end, line, last_line = (
        np.stack([sentences[f"{side}_{name}"].to_numpy() for side in SIDES])
        for name in ("start", "end", "line", "last_line")
    )
    rows = np.lexsort((start[1], end[0], start[0], key))
    bounds = group_bounds(key[rows])
    clashes = (start[:, rows[1:]] < end[:, rows[:-1]]).any(axis=0) & (key[rows[1:]] == key[rows[:-1]])
    keep = np.ones(len(rows), bool)
    for number in np.unique(np.searchsorted(bounds, np.flatnonzero(clashes), "right") - 1):
        some = rows[bounds[number] : bounds[number + 1]]
        keep[bounds[number] : bounds[number + 1]] = _in_order(start[:, some], end[:, some])
    tally.count(SENTENCE_PAIRS, OUT_OF_ORDER, (~keep).sum())
    tally.count(SENTENCE_PAIRS, KEPT, keep.sum())
    rows = rows[keep]

    before, opens = np.roll(rows, 1), ranks_within(key[rows]) == 0
    gap = (start[:, rows] - end[:, before] > 1).any(axis=0) & ~opens
    new_paragraph = (line[:, rows] != last_line[:, before]).any(axis=0) | opens
    if longest_run:
        opens = ranks_within(np.cumsum(opens | gap)) % longest_run == 0
        gap &= ~opens
    firsts = np.flatnonzero(opens)
    counts = np.diff(firsts, append=len(rows))
    lists = {name: sentences[name].take(rows) for side in SIDES for name in (side, f"{side}_line")}
    lists |= {"new_paragraph": pa.array(new_paragraph), "gap": pa.array(gap)}
    lists |= {"unit_id": sentences["id"].take(rows), "bicleaner": sentences["score"].take(rows)}
    whole = ("source_url", "target_url", "shared_units", "pairing_strength")
    columns = {name: sentences[name].take(rows[firsts]) for name in whole}
    return pa.record_batch(columns | {name: lists_of(values, counts) for name, values in lists.items()})


def _in_order(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Of sentences in the source page's order: the longest chain that ascends in the target too, less overlaps."""
    ends: list[int] = []  # the lowest end of a chain of each length
    tails: list[int] = []
    previous = []
    for row, (first, last) in enumerate(zip(start[1].tolist(), end[1].tolist(), strict=True)):
        length = bisect_right(ends, first)
        previous.append(tails[length - 1] if length else -1)
        if length == len(ends) or last < ends[length]:
            ends[length : length + 1], tails[length : length + 1] = [last], [row]
    chain = [tails[-1]]
    while previous[chain[-1]] >= 0:
        chain.append(previous[chain[-1]])
    keep, reached = np.zeros(len(previous), bool), 0
    for row in reversed(chain):
        if start[0, row] >= reached:
            keep[row], reached = True, end[0, row]
    return keep
