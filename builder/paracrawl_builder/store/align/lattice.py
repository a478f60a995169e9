"""All ways through a band, and how likely each point is to lie on the right one: the forward-backward algorithm.

A move is a link, or a skip of one sentence. What may come next depends on which of those two came last, since
untranslated sentences come in runs.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from paracrawl_builder.core.groups import bounds_of, expand, owners_of, ranks_in, run_bounds
from paracrawl_builder.store.align.bands import Band

SKIPS = ((1, 0), (0, 1))  # sentences of the source, and of the target
IMPOSSIBLE = -1e9  # a log-probability


class Likelihoods(NamedTuple):
    of_cells: np.ndarray  # that the way goes through it
    of_skips: np.ndarray  # for each of SKIPS, that it leads into the cell


@dataclass(frozen=True)
class Lattice:
    band: Band

    @cached_property
    def row(self) -> np.ndarray:
        """Of each cell."""
        return owners_of(self.band.cells)

    @cached_property
    def stretch(self) -> np.ndarray:
        return owners_of(self.band.sizes)[self.row]

    @cached_property
    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """For each cell, the number of the next sentence on either page."""
        return self.band.source[self.row], expand(self.band.low, self.band.cells)

    def origins(self, move: tuple[int, int]) -> np.ndarray:
        """For each cell, the one from which this move leads to it; -1 if there is none."""
        band, (down, right) = self.band, move
        rows = np.maximum(np.arange(len(band.low)) - down, 0)
        low, high = band.low[rows], np.where(ranks_in(band.sizes) >= down, band.high[rows], -1)
        target = self.points[1] - right
        is_inside = (target >= np.repeat(low, band.cells)) & (target <= np.repeat(high, band.cells))
        return np.where(is_inside, np.repeat(bounds_of(band.cells)[rows] - low, band.cells) + target, -1)

    def likelihoods(self, moves: list[tuple[int, int]], scores: np.ndarray, turns: np.ndarray) -> Likelihoods:
        """`scores` has a row for each of these links. turns[a, b] is for going from a skip (0) or link (1) to one."""
        count, ends = len(self.row), run_bounds(self.stretch)
        first, last = ends[:-1], ends[1:] - 1
        way = self.points[0] + self.points[1]
        way -= way[first][self.stretch]
        order = np.argsort(way.astype(np.int16), kind="stable")
        place = np.full(count + 1, count)  # in that order. A missing cell gets the place after all.
        place[order] = np.arange(count)
        steps = [slice(low, high) for low, high in pairwise(run_bounds(way[order]).tolist())]

        origins = np.stack([place[self.origins(move)[order]] for move in (*SKIPS, *moves)])
        scores = np.concatenate([np.zeros((len(SKIPS), count), np.float32), scores.take(order, axis=1)])
        goals = np.full((len(origins), count + 1), count)
        np.put_along_axis(goals, origins, np.arange(count), axis=1)
        reached, leaving = _sweep(origins, scores, turns, steps, place[first])
        onward_scores = np.take_along_axis(scores, np.minimum(goals, count - 1), axis=1)
        _, remaining = _sweep(goals, onward_scores, turns.T, steps[::-1], place[last])

        through = np.logaddexp(*(reached + remaining))[:count]
        total = through[place[first]][self.stretch[order]]
        skips = leaving[0, origins[: len(SKIPS)]] + remaining[0, :count]
        return Likelihoods(np.exp(through - total)[place[:-1]], np.exp(skips - total)[:, place[:-1]])


def _sweep(
    origins: np.ndarray, scores: np.ndarray, turns: np.ndarray, steps: list[slice], starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the log-probability of reaching it by a skip and by a link, and of leaving it by either.

    The cells of a step depend only on those of earlier steps. A way begins as if a link had come before it.
    """
    size, skips = steps[0].stop if len(steps) == 1 else max(steps[0].stop, steps[-1].stop), len(SKIPS)
    reached, leaving = np.full((2, size + 1), IMPOSSIBLE), np.full((2, size + 1), IMPOSSIBLE)
    is_start = np.zeros(size, bool)
    is_start[starts] = True
    chances = np.exp(turns)
    for step in steps:
        by_link = leaving[1].take(origins[skips:, step]) + scores[skips:, step]
        by_skip = leaving[0].take(origins[:skips, step])
        best = np.maximum(by_link.max(axis=0), by_skip.max(axis=0))
        best[is_start[step]] = 0
        skipped = np.exp(np.maximum(by_skip - best, -60, dtype=np.float32)).sum(axis=0)
        linked = np.exp(np.maximum(by_link - best, -60, dtype=np.float32)).sum(axis=0) + is_start[step]
        reached[0, step], reached[1, step] = best + np.log(skipped), best + np.log(linked)
        leaving[:, step] = best + np.log(chances[0, :, None] * skipped + chances[1, :, None] * linked)
    return reached, leaving
