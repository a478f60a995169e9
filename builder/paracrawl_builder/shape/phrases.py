"""Finding any of many phrases in many texts, as whole words."""

from collections.abc import Iterable

import numpy as np
from ahocorasick_rs import BytesAhoCorasick

from paracrawl_builder.match.characters import joined
from paracrawl_builder.match.edges import splits_word


class Phrases:
    def __init__(self, phrases: Iterable[bytes]) -> None:
        distinct = [phrase for phrase in set(phrases) if phrase]
        self._automaton = BytesAhoCorasick(distinct) if distinct else None

    def occur_in(self, texts: list[bytes]) -> np.ndarray:
        found = np.zeros(len(texts), bool)
        if self._automaton and texts:
            text, starts = joined(texts)
            hits = self._automaton.find_matches_as_indexes(text.tobytes(), overlapping=True)
            _, start, end = np.array(hits, np.int64).reshape(-1, 3).T
            whole = ~splits_word(text, start, direct=True) & ~splits_word(text, end, direct=True)
            found[np.searchsorted(starts, start[whole], "right") - 1] = True
        return found
