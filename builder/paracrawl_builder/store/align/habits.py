"""How a corpus's translations look apart from their words: the sizes of links, their lengths, and where they end.

Each estimate begins with a default, which the counts of the corpus soon outweigh.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from paracrawl_builder.core.groups import bounds_of, expand
from paracrawl_builder.store.align.links import Links
from paracrawl_builder.store.align.split import Ending, Sentences

# By the numbers of source and of target sentences.
LINK_SHARES = {(1, 1): 0.84, (2, 2): 0.01, (3, 3): 0.001} | {
    move: share
    for sizes, share in {(1, 2): 0.06, (1, 3): 0.01, (2, 3): 0.002, (1, 4): 0.002, (1, 5): 0.0005}.items()
    for move in (sizes, sizes[::-1])
}
MOVES, LONGEST_SIDE = list(LINK_SHARES), max(map(max, LINK_SHARES))
GAP_BEGINS, GAP_GOES_ON = 0.04, 0.5
DEFAULT_LINKS, DEFAULT_CASES = 40, 3  # the weight of a default: in links, and in cases of one kind of ending
PADDING = 4  # characters that are added to a length, so that short ones may differ more
SPREAD, STEADY_LENGTH = 0.11, 80  # of the log-ratio of long sentences' lengths; it is √2 as wide at that length
FREEDOM = 5  # of Student's t, which those ratios follow


@dataclass(frozen=True)
class Habits:
    link_shares: np.ndarray  # logs, as are the next three
    turns: np.ndarray  # see `Lattice.likelihoods`
    within: np.ndarray  # by side and ending: how much likelier it is inside a link than anywhere
    at_end: np.ndarray  # the same for the endings of both sides at a link's end, without their last flag
    ratio: np.ndarray  # of the target's length to the source's, as a log
    spread: np.ndarray
    usual_lengths: np.ndarray  # by side and number of sentences: the mean and the deviation of the log
    copy_share: float  # of the links, that begin with the same sentence on both sides

    @classmethod
    def of(cls, sides: list[Sentences], links: Links) -> "Habits":
        found = links.take(links.known < 0)
        source, target = found.sizes
        counts = np.array([np.sum((source == down) & (target == right)) for down, right in MOVES])
        shares = (counts + DEFAULT_LINKS * np.array(list(LINK_SHARES.values()))) / (counts.sum() + DEFAULT_LINKS)
        return cls(
            np.log(shares),
            _turns(sides, links),
            np.log([_within(side, first, end) for side, first, end in zip(sides, links.first, links.end, strict=True)]),
            np.log(_at_end(sides, links)),
            *_lengths(sides, links),
            np.array([[_usual_length(side, count + 1) for count in range(LONGEST_SIDE)] for side in sides]),
            pc.equal(*(side.texts.take(first) for side, first in zip(sides, links.first, strict=True))).true_count
            / max(len(links.score), 1),
        )

    def of_lengths(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The log-density of the difference between two `log_lengths`."""
        spread = np.float32(self.spread) * _widening(source, target, np.float32(self.ratio))
        deviation = (target - source - np.float32(self.ratio)) / spread
        return -(FREEDOM + 1) / 2 * np.log1p(deviation * deviation / FREEDOM) - np.log(spread * np.float32(2.63))

    def of_side(self, side: Sentences, number: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """For the `count` sentences before each point: their `log_lengths`, and what can be said of them alone."""
        points = np.arange(len(side) + 1)
        lengths = log_lengths(side, np.maximum(points - count, 0), points)
        mean, deviation = self.usual_lengths[number, count - 1]
        by_chance = -np.minimum(((lengths - mean) / deviation) ** 2, 9) / 2 - np.log(deviation * np.sqrt(2 * np.pi))
        inside = sum(self.within[number, side.ending.take(points - 1 - back, mode="clip")] for back in range(1, count))
        return lengths.astype(np.float32), (inside - by_chance / 2).astype(np.float32)


def log_lengths(side: Sentences, first: np.ndarray, end: np.ndarray) -> np.ndarray:
    before = bounds_of(side.lengths)
    return np.log(before[end] - before[first] + PADDING)


def _widening(source: np.ndarray, target: np.ndarray, ratio: np.floating) -> np.ndarray:
    return np.sqrt(1 + STEADY_LENGTH * np.exp((-abs(ratio) - source - target) / 2))


def _lengths(sides: list[Sentences], links: Links) -> tuple[np.ndarray, np.ndarray]:
    source, target = map(log_lengths, sides, links.first, links.end)
    of_pages = np.log((sides[1].lengths.sum() + 1) / (sides[0].lengths.sum() + 1))
    ratio = np.median(np.append(target - source, [of_pages] * DEFAULT_CASES))
    typical_deviation = 0.73  # the median of Student's t, without its sign
    deviations = np.abs(target - source - ratio) / _widening(source, target, ratio) / typical_deviation
    spread = np.median(deviations) if len(deviations) else 0
    return np.array(ratio), np.array(
        max((len(source) * spread + DEFAULT_LINKS * 1.3 * SPREAD) / (len(source) + DEFAULT_LINKS), SPREAD / 2)
    )


def _usual_length(side: Sentences, count: int) -> tuple[float, float]:
    first = np.arange(max(len(side) - count + 1, 0))
    lengths = log_lengths(side, first, first + count) if len(first) else np.log([80 * count])
    return lengths.mean(), max(lengths.std(), 0.5 / np.sqrt(count))


def _turns(sides: list[Sentences], links: Links) -> np.ndarray:
    same_page = np.diff(sides[0].page[links.first[0]]) == 0
    skipped = (links.first[:, 1:] - links.end[:, :-1]).sum(axis=0)[same_page]
    gaps = np.count_nonzero(skipped)
    begins = (gaps + DEFAULT_LINKS * GAP_BEGINS) / (len(skipped) + DEFAULT_LINKS)
    goes_on = (skipped.sum() - gaps + DEFAULT_LINKS * GAP_GOES_ON) / (skipped.sum() + DEFAULT_LINKS)
    return np.log([[goes_on / 2, 1 - goes_on], [begins / 2, 1 - begins]])


def _shares(endings: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(endings, minlength=count) / max(len(endings), 1)


def _within(side: Sentences, first: np.ndarray, end: np.ndarray) -> np.ndarray:
    endings, kinds = side.ending[expand(first, end - first - 1)], np.arange(Ending.COUNT)
    default = np.array([1, 2, 3, 1])[kinds % Ending.MARKS]
    default = default * np.where(kinds & Ending.OF_LINE, 0.4, 1.5) * np.where(kinds & Ending.BEFORE_LOWER_CASE, 2, 1)
    seen, expected = np.bincount(endings, minlength=Ending.COUNT), len(endings) * _shares(side.ending, Ending.COUNT)
    return (seen + DEFAULT_CASES * default) / (expected + DEFAULT_CASES)


def _at_end(sides: list[Sentences], links: Links) -> np.ndarray:
    count = Ending.BEFORE_LOWER_CASE
    source, target = (side.ending[end - 1] % count for side, end in zip(sides, links.end, strict=True))
    marks, lines = np.arange(count) % Ending.MARKS, np.arange(count) & Ending.OF_LINE
    default = np.where(marks[:, None] == marks, 1.2, 0.6) * np.where(lines[:, None] == lines, 1, 0.4)
    seen = np.bincount(source * count + target, minlength=count * count).reshape(count, count)
    expected = len(source) * np.outer(*(_shares(side.ending % count, count) for side in sides))
    return (seen + DEFAULT_CASES * default) / (expected + DEFAULT_CASES)
