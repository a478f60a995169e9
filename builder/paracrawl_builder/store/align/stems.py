"""The words of sentences as numbers. Words that begin alike are equal, in any language: `Expedition`, `expéditions`."""

import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import bytes_of, lengths_of, numbers_of
from paracrawl_builder.core.groups import bounds_of, expand, mixed, owners_of, ranks_in, stretches
from paracrawl_builder.core.text.characters import Kind, kind_of

STEM_LETTERS = 5
MOST_STEMS = 120  # of one sentence
STEM_BITS = 38  # which leaves room beside a stem for the number of a sentence
NUMBER_BIT = 1  # is set in the stems of numbers
_SIGNS = "?!:;(%&=+§$€£@/*"  # that a translation tends to keep
_AT_ONCE = 1 << 20  # bytes

_UNKNOWN, _NO_WORD, _LETTER, _DIGIT, _ALONE = range(5)
# By code point, and filled as characters turn up.
_ROLES, _PLAIN = np.zeros(0x110000, np.uint8), np.zeros(0x110000, np.uint32)


class Stems(NamedTuple):
    """Sentence `n` has values[bounds[n]:bounds[n + 1]]."""

    values: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, sentences: pa.Array) -> "Stems":
        parts = [_stems_of(sentences[some]) for some in stretches(lengths_of(sentences), _AT_ONCE)]
        values, counts = (np.concatenate([np.zeros(0, np.int64), *(part[n] for part in parts)]) for n in (0, 1))
        return cls(values, bounds_of(counts))

    @property
    def counts(self) -> np.ndarray:
        return np.diff(self.bounds)

    @property
    def owners(self) -> np.ndarray:
        return owners_of(self.counts)

    def of_spans(self, first: np.ndarray, end: np.ndarray) -> "Stems":
        """With each range of sentences taken for one."""
        counts = self.bounds[end] - self.bounds[first]
        return Stems(self.values[expand(self.bounds[first], counts)], bounds_of(counts))


def _stems_of(sentences: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """And how many each sentence has."""
    codes = np.frombuffer(str(bytes_of(sentences)[0], "utf-8").encode("utf-32-le"), np.uint32)
    bounds = bounds_of(numbers_of(pc.utf8_length(sentences)))
    roles = _roles_of(codes)
    is_edge = np.ones(len(codes) + 1, bool)
    is_edge[1:-1] = (roles[1:] != roles[:-1]) | (roles[1:] == _ALONE)
    is_edge[bounds] = True
    edges = np.flatnonzero(is_edge)
    words = np.flatnonzero(roles[edges[:-1]] != _NO_WORD)
    counts = np.diff(np.searchsorted(edges[words], bounds))
    words = words[ranks_in(counts) < MOST_STEMS]
    start, end = edges[words], edges[words + 1]
    spelling = np.zeros(len(words), np.uint64)
    for offset in range(STEM_LETTERS):
        letter = np.where(start + offset < end, _PLAIN[codes.take(start + offset, mode="clip")], 0)
        spelling = spelling * np.uint64(len(_PLAIN) + 1) + letter
    stems = mixed(spelling) >> (63 - STEM_BITS) & ~NUMBER_BIT
    return stems + NUMBER_BIT * (roles[start] == _DIGIT), np.minimum(counts, MOST_STEMS)


def _roles_of(codes: np.ndarray) -> np.ndarray:
    roles = _ROLES[codes]
    if roles.all():
        return roles
    for code in np.unique(codes[roles == _UNKNOWN]).tolist():
        _ROLES[code], _PLAIN[code] = _role_and_plain_form(chr(code))
    return _ROLES[codes]


def _role_and_plain_form(character: str) -> tuple[int, int]:
    """That is without case and accents."""
    kind = kind_of(character)
    if character.isdecimal():
        return _DIGIT, ord("0") + int(character)
    if kind == Kind.UNSPACED:
        return _ALONE, ord(character)
    bare = unicodedata.normalize("NFKD", character.casefold())[0]
    if kind == Kind.LETTER:
        is_accented = bare < "\u0530"  # Latin, Greek or Cyrillic; a Korean syllable would lose all but one letter
        return _LETTER, ord(bare if is_accented else character)
    return _ALONE if bare in _SIGNS else _NO_WORD, ord(bare)
