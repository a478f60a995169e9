"""Which pairs need no embedding, because cheap evidence says that the model would keep them.

Nothing is assumed of the languages, the model or its threshold. The lexicon is learned from the pairs at hand, and
what its evidence is worth from those of them that the model has scored.
"""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import numbers_of
from paracrawl_builder.core.groups import expand, is_among, mixed
from paracrawl_builder.store.align.habits import PADDING
from paracrawl_builder.store.align.lexicon import Lexicon, learn_lexicons
from paracrawl_builder.store.align.stems import NUMBER_BIT, STEM_BITS, Stems

# The share of pairs that may be kept, though the model would have dropped them. The estimate errs on the safe side, as
# scores scatter less among clear pairs than among the doubtful ones that it is taken from.
MOST_ESTIMATED_ERRORS = 0.03
_TELLING_WORDS = 20  # a short pair is likelier to fail, but length alone makes none clear
RANDOM_PAIRS, FEWEST_AT_ONCE = 64, 64
_ROUND_SHARE = 2 / 3  # of the pairs that seem to need a score, before the estimate is made anew
# What each kind of evidence is supposed to be worth at first, and as firmly as by how many pairs. Last is the constant.
_SUPPOSED, _FIRMNESS = np.array([0.25, -0.06, 0, -0.04, -0.1, 0]), np.array([10, 10, 10, 10, 10, 0.01])
_ABOVE_ANY_COSINE, _LEAST_SPREAD = 1.02, 0.05


def unclear_scores(
    source: pa.Array, target: pa.Array, least: float, scores_of: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Asks for some at a time, by their numbers, until few of the rest can be below `least`. The rest are NaN."""
    evidence, scores = _evidence(source, target), np.full(len(source), np.nan, np.float32)
    cost = numbers_of(pc.utf8_length(source)) + numbers_of(pc.utf8_length(target)) + PADDING
    asked = np.argsort(mixed(np.arange(len(source))))[:RANDOM_PAIRS]
    rest = np.arange(len(source))
    while len(asked):
        scores[asked] = scores_of(asked)
        rest = np.setdiff1d(rest, asked)  # not those without a score: a model may answer NaN
        risk = _risks(evidence, scores, least)[rest]
        order = np.argsort(-risk / cost[rest], kind="stable")
        needed = np.count_nonzero(np.cumsum(risk[order][::-1]) > MOST_ESTIMATED_ERRORS * len(source))
        # So few random pairs may all be good by luck.
        is_settled = not needed and len(source) - len(rest) > RANDOM_PAIRS
        asked = rest[order[: 0 if is_settled else max(int(needed * _ROUND_SHARE), FEWEST_AT_ONCE)]]
    return scores


def _risks(evidence: np.ndarray, scores: np.ndarray, least: float) -> np.ndarray:
    """That each pair's score is below `least`, by a linear regression on those that are known."""
    is_known = ~np.isnan(scores)
    # Cosines crowd below 1. On this scale they are about normal, and `least` is 0.
    margins = np.log((_ABOVE_ANY_COSINE - least) / (_ABOVE_ANY_COSINE - scores[is_known]))
    known = evidence[is_known]
    weights = np.linalg.solve(known.T @ known + np.diag(_FIRMNESS), known.T @ margins + _FIRMNESS * _SUPPOSED)
    errors = NormalDist(0, max(np.std(margins - known @ weights), _LEAST_SPREAD))
    return np.array([errors.cdf(-margin) for margin in (evidence @ weights).tolist()])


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
