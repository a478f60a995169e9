"""Which stems translate which, learned from pairs of sentences.

Candidates are the stems that occur together most tellingly. A few rounds of IBM model 1 then let them compete.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paracrawl_builder.core.groups import (
    Groups,
    bounds_of,
    equal_range,
    expand,
    owners_of,
    ranks_in,
    run_bounds,
    stretches,
)
from paracrawl_builder.store.align.stems import Stems

CANDIDATES, LEAST_DICE = 6, 0.08  # for each source stem
ROUNDS = 3
UNEXPLAINED = 0.15  # the share of words that are taken to translate nothing
DIAGONAL = 2.5  # how strongly a word is looked for at the same point of the other sentence
# Stems that met once or twice say next to nothing: they would only confirm the links that they were learned from.
DISCOUNT = 1.8
DOUBT = 1.5  # occurrences of a stem that are supposed besides the seen ones
LEAST_PROBABILITY = 0.03
_PAIRS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Lexicon:
    """From one language to the other."""

    stems: np.ndarray  # ascending
    occurrences: np.ndarray  # of each, in all of the sample's text
    taught: np.ndarray  # of each, in the pairs that were learned from
    bounds: np.ndarray  # of each one's translations
    translations: np.ndarray
    probabilities: np.ndarray

    def rows_of(self, stems: np.ndarray) -> np.ndarray:
        """The last row is empty, and stands for all that are unknown."""
        rows = np.searchsorted(self.stems[:-1], stems)
        return np.where(self.stems[rows] == stems, rows, len(self.stems) - 1)

    def shares_of(self, stems: np.ndarray) -> np.ndarray:
        """Among the words of its language."""
        return self.occurrences[self.rows_of(stems)] / max(self.occurrences.sum(), 1)

    def likeliest(self, stems: np.ndarray) -> np.ndarray:
        """For each its translation, or itself."""
        rows = self.rows_of(stems)
        return np.where(
            self.bounds[rows + 1] > self.bounds[rows], np.append(self.translations, 0)[self.bounds[rows]], stems
        )


class _Words(NamedTuple):
    """One side of the pairs."""

    stems: np.ndarray  # of the language, ascending
    occurrences: np.ndarray
    ids: np.ndarray  # in `stems`, of each word
    pair: np.ndarray
    position: np.ndarray  # from 0 to 1
    pair_sizes: np.ndarray

    @classmethod
    def of(cls, paired: Stems, all_text: np.ndarray) -> "_Words":
        stems, occurrences = np.unique(all_text, return_counts=True)
        position = (ranks_in(paired.counts) + 0.5) / paired.counts[paired.owners]
        return cls(stems, occurrences, np.searchsorted(stems, paired.values), paired.owners, position, paired.counts)

    @property
    def taught(self) -> np.ndarray:
        return np.bincount(self.ids, minlength=len(self.stems))


def learn_lexicons(pairs: list[Stems], all_text: list[np.ndarray]) -> tuple[Lexicon, Lexicon]:
    """From source to target, and back. `all_text` has each side's stems, among them those of the pairs."""
    source, target = map(_Words.of, pairs, all_text)
    of_source, of_target = _candidates(source, target)
    # Each meeting of a source word and a target word, in one pair, that are a candidate.
    first, counts = equal_range(source.ids, of_source)
    source_word, candidate = owners_of(counts), expand(first, counts)
    places = target.pair * len(target.stems) + target.ids
    order = np.argsort(places, kind="stable")
    first, counts = equal_range(source.pair[source_word] * len(target.stems) + of_target[candidate], places[order])
    source_word, candidate, target_word = (
        np.repeat(source_word, counts),
        np.repeat(candidate, counts),
        order[expand(first, counts)],
    )
    nearness = np.exp(DIAGONAL * (1 / 3 - np.abs(source.position[source_word] - target.position[target_word])))
    forward = _expected_counts(source, target, of_source, candidate, target_word, nearness)
    backward = _expected_counts(target, source, of_target, candidate, source_word, nearness)
    agreed = np.sqrt(forward * backward)
    return _lexicon(source, of_source, target.stems[of_target], agreed), _lexicon(
        target, of_target, source.stems[of_source], agreed
    )


def _candidates(source: _Words, target: _Words) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of ids, by the source's."""
    source_id, source_pair = _distinct(source.ids, source.pair)
    target_pair, target_id = _distinct(target.pair, target.ids)
    source_counts, target_counts = np.bincount(source_id), np.bincount(target_id)
    is_repeated = target_counts[target_id] > 1
    first, counts = equal_range(source_pair, target_pair[is_repeated])
    counts[source_counts[source_id] == 1] = 0
    bounds, target_id, found = run_bounds(source_id), target_id[is_repeated], [np.zeros((2, 0), np.int64)]
    for some in stretches(np.diff(bounds_of(counts)[bounds]), _PAIRS_AT_ONCE):
        rows = slice(bounds[some.start], bounds[some.stop])
        met = (
            np.repeat(source_id[rows], counts[rows]) * len(target.stems) + target_id[expand(first[rows], counts[rows])]
        )
        met, together = np.unique(met, return_counts=True)
        (own, other), together = np.divmod(met[together > 1], len(target.stems)), together[together > 1]
        dice = 2 * together / (source_counts[own] + target_counts[other])
        own, other, dice = (each[dice >= LEAST_DICE] for each in (own, other, dice))
        found.append(np.stack([own, other])[:, Groups(own, by=[-dice]).first(CANDIDATES)])
    own, other = np.concatenate(found, axis=1)
    return own, other


def _distinct(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ascending."""
    width = second.max(initial=0) + 1
    both = np.sort(first * width + second)
    return np.divmod(both[run_bounds(both)[:-1]], width)


def _expected_counts(
    given: _Words, made: _Words, given_ids: np.ndarray, candidate: np.ndarray, word: np.ndarray, nearness: np.ndarray
) -> np.ndarray:
    """How often each candidate has made a word of the other side."""
    by_chance = UNEXPLAINED * given.pair_sizes[made.pair] * (made.taught / max(len(made.ids), 1))[made.ids]
    occurrences = given.taught[given_ids] + DOUBT
    counts = np.bincount(candidate, minlength=len(given_ids)).astype(float)
    for _ in range(ROUNDS):
        weights = np.minimum(counts / occurrences, 1)[candidate] * nearness
        shares = weights / (np.bincount(word, weights, len(made.ids)) + by_chance)[word]
        counts = np.bincount(candidate, shares, len(given_ids))
    return counts


def _lexicon(words: _Words, ids: np.ndarray, translations: np.ndarray, counts: np.ndarray) -> Lexicon:
    size = len(words.stems)
    probabilities = (counts - DISCOUNT) / (np.maximum(words.taught, np.bincount(ids, counts, size))[ids] + DOUBT)
    rows = np.flatnonzero(probabilities >= LEAST_PROBABILITY)
    rows = rows[Groups(ids[rows], by=[-probabilities[rows]]).order]
    return Lexicon(
        stems=np.append(words.stems, -1),
        occurrences=np.append(words.occurrences, 0),
        taught=np.append(words.taught, 0),
        bounds=bounds_of(np.bincount(ids[rows], minlength=size + 1)),
        translations=translations[rows],
        probabilities=probabilities[rows],
    )
