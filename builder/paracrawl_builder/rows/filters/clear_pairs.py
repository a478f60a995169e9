"""Which pairs need no embedding, because cheap evidence says that the model would keep them.

Nothing is assumed of the languages, the model or its threshold. The lexicon is learned from the pairs at hand, and
what its evidence is worth from those of them that the model has judged.
"""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import numbers_of
from paracrawl_builder.core.groups import expand, is_among, mixed
from paracrawl_builder.store.align.habits import PADDING
from paracrawl_builder.store.align.lexicon import Lexicon, learn_lexicons
from paracrawl_builder.store.align.stems import NUMBER_BIT, STEM_BITS, Stems

MOST_EXPECTED_ERRORS = 0.0175  # the share of pairs that are kept, though the model would have dropped them
_TELLING_WORDS = 20  # a short pair is likelier to fail, but length alone makes none clear
RANDOM_PAIRS, FEWEST_AT_ONCE = 96, 64
# What each kind of evidence is supposed to be worth at first, and how firmly. The last is the constant.
_SUPPOSED, _FIRMNESS = np.array([1.1, -0.3, 0.7, -0.4, -0.4, 0]), np.array([4, 4, 4, 4, 4, 0.1])
_FITTING_STEPS, _LEAST_SPREAD = 200, 0.05


def judge_unclear(source: pa.Array, target: pa.Array, keeps: Callable[[np.ndarray], np.ndarray]) -> None:
    """Asks `keeps` about some pairs at a time, by their numbers, until few errors are to be expected among the rest."""
    evidence = _evidence(source, target)
    # Of two pairs with one risk the shorter goes first, since it costs less.
    cost = np.sqrt(numbers_of(pc.utf8_length(source)) + numbers_of(pc.utf8_length(target)) + PADDING)
    is_judged, is_kept = np.zeros((2, len(source)), bool)
    asked = np.argsort(mixed(np.arange(len(source))))[:RANDOM_PAIRS]
    while len(asked):
        is_judged[asked], is_kept[asked] = True, keeps(asked)
        risk = 1 - _chances(evidence, _fitted(evidence[is_judged], is_kept[is_judged]))
        rest = np.flatnonzero(~is_judged)
        rest = rest[np.argsort(-risk[rest] / cost[rest], kind="stable")]
        needed = np.count_nonzero(np.cumsum(risk[rest][::-1]) > MOST_EXPECTED_ERRORS * len(source))
        asked = rest[: max(needed // 2, FEWEST_AT_ONCE) if needed else 0]


def _evidence(source: pa.Array, target: pa.Array) -> np.ndarray:
    """A row for each pair, in standard deviations."""
    sides = [Stems.of(source), Stems.of(target)]
    forth, back = learn_lexicons(sides, [side.values for side in sides])
    of_words = (_of_words(sides[0], sides[1], forth, back) + _of_words(sides[1], sides[0], back, forth)) / 2
    ratio = np.subtract(*(np.log(numbers_of(pc.utf8_length(side)) + PADDING) for side in (source, target)))
    evidence = np.column_stack([*of_words, np.abs(ratio - np.median(ratio))])
    evidence = (evidence - evidence.mean(axis=0)) / np.maximum(evidence.std(axis=0), _LEAST_SPREAD)
    return np.column_stack([evidence, np.ones(len(source))])


def _of_words(given: Stems, made: Stems, lexicon: Lexicon, reverse: Lexicon) -> np.ndarray:
    """For each pair: how much of one side the other explains, and fails to; its size; if it has a number too many."""
    rows = lexicon.rows_of(given.values)
    counts = np.diff(lexicon.bounds)[rows]
    offers = (np.repeat(given.owners, counts) << STEM_BITS) + lexicon.translations[expand(lexicon.bounds[rows], counts)]
    words = (made.owners << STEM_BITS) + made.values
    is_shared = is_among(words, np.sort((given.owners << STEM_BITS) + given.values))
    is_explained = is_shared | is_among(words, np.sort(offers))
    has_translations = np.diff(reverse.bounds)[reverse.rows_of(made.values)] > 0
    rarity, size = -np.log(reverse.shares_of(made.values)), np.maximum(made.counts, 1)

    def sums(values: np.ndarray) -> np.ndarray:
        return np.bincount(made.owners, values, len(size))

    explained, missed = (
        sums(rarity * is_explained) / np.maximum(sums(rarity), 1),
        sums(has_translations & ~is_explained) / size,
    )
    return np.stack(
        [
            explained,
            missed,
            np.log(np.minimum(size, _TELLING_WORDS)),
            sums(((made.values & NUMBER_BIT) > 0) & ~is_shared) > 0,
        ]
    )


def _chances(evidence: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(evidence @ weights / 2)) / 2


def _fitted(evidence: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
    """Logistic regression. Its steps go by the greatest curvature that there can be, so that none overshoots."""
    step, weights = np.linalg.inv(evidence.T @ evidence / 4 + np.diag(_FIRMNESS)), _SUPPOSED
    for _ in range(_FITTING_STEPS):
        weights = weights - step @ (
            evidence.T @ (_chances(evidence, weights) - is_kept) + _FIRMNESS * (weights - _SUPPOSED)
        )
    return weights
