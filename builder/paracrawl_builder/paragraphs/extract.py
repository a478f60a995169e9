"""Two paragraphs (lines of two pages) are parallel if their sentences align only with each other, and in order."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.files.batches import expand, group_bounds, hashes_of, lists_of
from paracrawl_builder.index.tmx_units import SIDES
from paracrawl_builder.tasks.shuffle import mixed
from paracrawl_builder.tasks.tally import Tally

SENTENCE_PAIRS = ("sentence pairs",)  # the ledger
CROSSES, SHARED, NOT_ONE_TO_ONE, OUT_OF_ORDER = (
    "crosses a paragraph break",
    "its paragraph aligns with several",
    "not one to one",
    "its paragraph is out of order",
)


def parallel_paragraphs(sentences: pa.RecordBatch, tally: Tally) -> pa.RecordBatch:
    """From whole page pairs: a row for each paragraph pair, whose key is a hash of its text."""
    key = sentences["key"].to_numpy()
    start, end, line, last_line = (
        np.stack([sentences[f"{side}_{name}"].to_numpy() for side in SIDES]).astype(np.int64)
        for name in ("start", "end", "line", "last_line")
    )
    rows = np.lexsort((start[1], start[0], key))

    def drop(reason: str, lost: np.ndarray) -> np.ndarray:
        tally.count(SENTENCE_PAIRS, reason, lost.sum())
        return rows[~lost]

    rows = drop(CROSSES, (line != last_line).any(axis=0)[rows])
    rows = drop(SHARED, _has_rival(key[rows], *line[:, rows]) | _has_rival(key[rows], *line[::-1, rows]))
    rows = drop(NOT_ONE_TO_ONE, np.any([overlapping(key[rows], start[n, rows], end[n, rows]) for n in (0, 1)], axis=0))
    bounds = group_bounds(key[rows], line[0, rows])
    backwards = np.diff(start[1, rows], prepend=0) < 0
    backwards[bounds[:-1]] = False
    rows = drop(OUT_OF_ORDER, np.repeat(np.diff(np.append(0, np.cumsum(backwards))[bounds]) > 0, np.diff(bounds)))

    bounds = group_bounds(key[rows], line[0, rows])
    columns = {side: lists_of(sentences[side].take(rows), np.diff(bounds)) for side in SIDES}
    columns |= {f"{side}_url": sentences[f"{side}_url"].take(rows[bounds[:-1]]) for side in SIDES}
    columns |= {f"{side}_line": line[n, rows[bounds[:-1]]].astype(np.int32) for n, side in enumerate(SIDES)}
    texts = [pc.binary_join(columns[side], "\n") for side in SIDES]
    hashes = {name: mixed(*(hashes_of(each, seed) for each in texts)) for seed, name in enumerate(("key", "check"))}
    return pa.record_batch(hashes | columns)


def _has_rival(key: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Whether the sentences of a sentence's paragraph go to more than one paragraph of the other page."""
    order = np.lexsort((other, own, key))
    bounds = group_bounds(key[order], own[order])
    split = other[order[bounds[:-1]]] != other[order[bounds[1:] - 1]]
    found = np.zeros(len(key), bool)
    found[order[expand(bounds[:-1][split], np.diff(bounds)[split])]] = True
    return found


def overlapping(key: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Whether a sentence shares text with another of its page pair."""
    order = np.lexsort((start, key))
    bounds = group_bounds(key[order])
    page = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds)) << 32
    first, last = page + start[order], page + end[order]
    found = np.zeros(len(key), bool)
    found[order[1:]] = first[1:] < np.maximum.accumulate(last)[:-1]
    found[order[:-1]] |= first[1:] < last[:-1]
    return found
