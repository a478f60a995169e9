"""Finding any of many phrases in many texts."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from ahocorasick_rs import BytesAhoCorasick, Implementation
from xxhash import xxh3_128_hexdigest

from paracrawl_builder.core.text.characters import EDGE, joined
from paracrawl_builder.core.text.edges import splits_word
from paracrawl_builder.core.text.particles import only_particles_follow

_MOST_FOR_A_TABLE = 20_000  # bytes of phrases; a DFA is quickest, but takes hundreds of bytes for each


class Phrases:
    def __init__(self, phrases: Sequence[bytes]) -> None:
        """None may be empty."""
        kind = Implementation.DFA if sum(map(len, phrases)) < _MOST_FOR_A_TABLE else Implementation.ContiguousNFA
        self._phrases, self._automaton = phrases, BytesAhoCorasick(phrases, implementation=kind)

    @cached_property
    def identity(self) -> str:
        return xxh3_128_hexdigest(bytes([EDGE]).join(sorted(self._phrases)))

    def hits(self, texts: list[bytes], whole_words: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """For every occurrence, the number of its text and of its phrase."""
        text, starts = joined(texts)
        found = self._automaton.find_matches_as_indexes(text.tobytes(), overlapping=True)
        phrase, start, end = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 3).T
        if whole_words:
            ends_word = ~splits_word(text, end, direct=True) | only_particles_follow(text, end)
            is_whole = ~splits_word(text, start, direct=True) & ends_word
            phrase, start = phrase[is_whole], start[is_whole]
        return np.searchsorted(starts, start, "right") - 1, phrase

    def occur_in(self, texts: list[bytes]) -> np.ndarray:
        """As whole words."""
        return np.bincount(self.hits(texts)[0], minlength=len(texts)) > 0
