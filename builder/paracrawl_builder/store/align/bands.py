"""Where two pages' sentences may meet: between the known matches, and in a long stretch only near a rough path."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from paracrawl_builder.core.groups import bounds_of, equal_range, expand, owners_of, ranks_within, stretches
from paracrawl_builder.store.align.lexicon import Lexicon
from paracrawl_builder.store.align.split import Sentences
from paracrawl_builder.store.pair.order import longest_chain

SEARCHED_WHOLE = 600  # the product of a stretch's two numbers of sentences
NARROWEST, WIDEST = 6, 50  # sentences on either side of the path: at its points, and far from any
LONGEST = 2000  # sentences of both sides; a longer stretch is cut on its path
MOST_OCCURRENCES = 8  # of a stem that shows the path
CELLS_AT_ONCE = 60_000
_NEIGHBOURS = 3  # points of the path in a row that may be wrong


class Band(NamedTuple):
    """Stretches, in order. A *cell* is a point between sentences on both pages; a *row* has one source point's."""

    source: np.ndarray  # for each row: the number of the sentence after that point
    low: np.ndarray  # the same for its first target point
    high: np.ndarray  # and for its last
    sizes: np.ndarray  # rows of each stretch

    @property
    def cells(self) -> np.ndarray:
        """Of each row."""
        return self.high - self.low + 1


def bands(source: Sentences, target: Sentences, lexicon: Lexicon) -> Iterator[Band]:
    """All that have sentences on both sides, some at a time."""
    (first, end), (low, high) = _between_matches(source), _between_matches(target)
    area = (end - first) * (high - low)
    is_small = (area > 0) & (area <= SEARCHED_WHOLE)
    sizes = (end - first + 1)[is_small]
    parts = [
        Band(expand(first[is_small], sizes), np.repeat(low[is_small], sizes), np.repeat(high[is_small], sizes), sizes)
    ]
    for row in np.flatnonzero(area > SEARCHED_WHOLE):
        parts += _along(_path(source, target, slice(first[row], end[row]), slice(low[row], high[row]), lexicon))
    whole = Band(*map(np.concatenate, zip(*parts, strict=True)))
    firsts = bounds_of(whole.sizes)[:-1]
    order, cells = np.argsort(whole.source[firsts]), np.diff(bounds_of(whole.cells)[bounds_of(whole.sizes)])
    for some in stretches(cells[order], CELLS_AT_ONCE):
        sizes = whole.sizes[order[some]]
        rows = expand(firsts[order[some]], sizes)
        yield Band(whole.source[rows], whole.low[rows], whole.high[rows], sizes)


def _between_matches(side: Sentences) -> tuple[np.ndarray, np.ndarray]:
    return np.sort(np.append(side.page_bounds[:-1], side.matched + 1)), np.sort(
        np.append(side.matched, side.page_bounds[1:])
    )


def _path(source: Sentences, target: Sentences, own: slice, other: slice, lexicon: Lexicon) -> np.ndarray:
    """Points from corner to corner, through sentences with a rare stem that both sides have equally often."""
    (stems, sentence), (other_stems, other_sentence) = _by_stem(source, own, lexicon), _by_stem(target, other, None)
    first, counts = equal_range(stems, other_stems)
    is_telling = (counts == equal_range(stems, stems)[1]) & (counts <= MOST_OCCURRENCES)
    points = np.stack([sentence[is_telling], other_sentence[(first + ranks_within(stems))[is_telling]]])
    points = points[:, np.lexsort(points[::-1])]
    targets = points[1].tolist()
    chain = np.unique(points[:, longest_chain(targets, targets)], axis=1)
    return np.column_stack([[own.start, other.start], chain, [own.stop, other.stop]])


def _by_stem(side: Sentences, own: slice, lexicon: Lexicon | None) -> tuple[np.ndarray, np.ndarray]:
    """Stems in ascending order, translated if there is a lexicon, and their sentences."""
    bounds = side.stems.bounds[own.start : own.stop + 1]
    stems = side.stems.values[bounds[0] : bounds[-1]]
    stems = lexicon.likeliest(stems) if lexicon else stems
    order = np.argsort(stems, kind="stable")
    return stems[order], own.start + owners_of(np.diff(bounds))[order]


def _along(path: np.ndarray) -> Iterator[Band]:
    sources, targets = path
    for (first, low), (last, high) in pairwise(_cuts(path)):
        if first == last or low == high:
            continue
        rows = np.arange(first, last + 1)
        before = targets.take(np.searchsorted(sources, rows) - _NEIGHBOURS, mode="clip")
        after = targets.take(np.searchsorted(sources, rows, "right") + _NEIGHBOURS - 1, mode="clip")
        lows = np.maximum(before - NARROWEST, np.interp(rows - 1, sources, targets, left=low).astype(np.int64) - WIDEST)
        highs = np.minimum(
            after + NARROWEST, np.interp(rows + 1, sources, targets, right=high).astype(np.int64) + WIDEST
        )
        lows[0], highs[-1] = low, high
        yield Band(rows, np.clip(lows, low, high), np.clip(highs, low, high), np.array([len(rows)]))


def _cuts(path: np.ndarray) -> list[list[int]]:
    """Its ends and, evenly between them, one of its points if one is near."""
    way = path.sum(axis=0)
    wanted = np.linspace(way[0], way[-1], 2 + (way[-1] - way[0]) // LONGEST)
    following = way[np.searchsorted(way, wanted)]
    wanted = np.where(following - wanted < LONGEST / 4, following, wanted)
    return np.column_stack([np.interp(wanted, way, side) for side in path]).round().astype(np.int64).tolist()
