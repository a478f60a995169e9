"""Sentence pairs in the order of both their pages."""

from bisect import bisect_right

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.groups import Groups
from paracrawl_builder.engine import Tally
from paracrawl_builder.store.pair.sentences import SENTENCE_PAIRS, both_sides

OUT_OF_PAGE_ORDER = "out of order, or overlaps another"


def in_page_order(sentences: pa.RecordBatch, tally: Tally) -> pa.RecordBatch:
    """Of whole page pairs, by their keys. Those that would break the order are left out, and counted."""
    key, start, end = sentences["key"].to_numpy(), both_sides(sentences, "start"), both_sides(sentences, "end")
    documents = Groups(key, by=[start[0], end[0], start[1]])
    earlier, later = documents.order[:-1], documents.order[1:]
    clashes = np.flatnonzero((start[:, later] < end[:, earlier]).any(axis=0) & (key[later] == key[earlier]))
    keep = np.ones(len(key), bool)
    for number in np.unique(np.searchsorted(documents.bounds, clashes, "right") - 1):
        own = slice(documents.bounds[number], documents.bounds[number + 1])
        keep[own] = _in_order(start[:, documents.order[own]], end[:, documents.order[own]])
    tally.count(SENTENCE_PAIRS, OUT_OF_PAGE_ORDER, np.sum(~keep))
    return sentences.take(documents.order[keep])


def _in_order(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Of sentences in the source page's order: the longest chain that ascends in the target too, less overlaps."""
    keep, reached = np.zeros(start.shape[1], bool), 0
    for row in longest_chain(start[1].tolist(), end[1].tolist()):
        if start[0, row] >= reached:
            keep[row], reached = True, end[0, row]
    return keep


def longest_chain(starts: list[int], ends: list[int]) -> list[int]:
    """The places of as many ranges as can be taken so that none starts before the one before it has ended."""
    lowest_ends: list[int] = []  # of a chain of each length
    tails: list[int] = []
    previous = []
    for place, (start, end) in enumerate(zip(starts, ends, strict=True)):
        length = bisect_right(lowest_ends, start)
        previous.append(tails[length - 1] if length else -1)
        if length == len(lowest_ends) or end < lowest_ends[length]:
            lowest_ends[length : length + 1], tails[length : length + 1] = [end], [place]
    chain = tails[-1:]
    while chain and previous[chain[-1]] >= 0:
        chain.append(previous[chain[-1]])
    return chain[::-1]
