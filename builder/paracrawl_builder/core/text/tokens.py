"""Tokens, spaces, markers and words."""

import html
import html.entities
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import bytes_of, is_list, lengths_of, lists_of, slices_of
from paracrawl_builder.core.groups import bounds_of
from paracrawl_builder.core.text.characters import unspaced_letters
from paracrawl_builder.languages import is_unspaced
from paracrawl_builder.names import SEPARATOR

_WORD_BITS = 64
_ONE = np.uint64(1)
UNSPACED_RANGES = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# Not compiled here: such ranges take milliseconds, at the start of every command.
_UNSPACED, _WORD = f"[{UNSPACED_RANGES}]", f"[{UNSPACED_RANGES}]|[^\\s{UNSPACED_RANGES}]+"


class Spaces:
    """Counts and finds them through one bit for each byte, which is far quicker than listing them.

    spaces = Spaces(b"a bc d")
    spaces.before([0, 3, 6]) == [0, 1, 2] and spaces.at([-1, 0, 1, 2]) == [-1, 1, 4, 6]
    """

    def __init__(self, text: bytes | memoryview | np.ndarray) -> None:
        self._size = len(text)
        bits = np.packbits(self._flags(np.frombuffer(text, np.uint8)), bitorder="little")
        self._words = np.append(bits, np.zeros(8 - len(bits) % 8, np.uint8)).view("<u8")
        self._before_word = bounds_of(np.bitwise_count(self._words))

    def _flags(self, text: np.ndarray) -> np.ndarray:
        return text == ord(" ")

    def before(self, positions: np.ndarray) -> np.ndarray:
        """How many spaces stand before each position."""
        word, bit = np.divmod(positions, _WORD_BITS)
        return self._before_word[word] + _ones_below(self._words[word], bit.astype(np.uint64))

    def at(self, numbers: np.ndarray) -> np.ndarray:
        """Where the spaces with these numbers stand: -1 before the first, and the text's length after the last."""
        positions = np.where(numbers < 0, -1, self._size)
        rows = np.flatnonzero((numbers >= 0) & (numbers < self._before_word[-1]))
        word = np.searchsorted(self._before_word, numbers[rows], "right") - 1
        words, to_pass = self._words[word], numbers[rows] - self._before_word[word]
        bit = np.zeros(len(rows), np.uint64)
        for half in map(np.uint64, (32, 16, 8, 4, 2, 1)):  # a binary search within each word
            bit += half * (_ones_below(words, bit + half) <= to_pass)
        positions[rows] = word * _WORD_BITS + bit.astype(np.int64)
        return positions


class _UnspacedGaps(Spaces):
    """Also takes for a space the last byte of a token that the next one follows directly."""

    def _flags(self, text: np.ndarray) -> np.ndarray:
        is_space, letters = np.append(text == ord(" "), True), unspaced_letters(text)
        is_cut = np.zeros(len(is_space), bool)  # before this byte
        is_cut[letters.start] = is_cut[letters.end] = True
        is_cut[letters.start[letters.is_mark]] = False
        return is_space[:-1] | (is_cut[1:] & ~is_space[1:])


class Tokens:
    """What spaces separate. In a language that is written without them, each letter of such a script is one too.

    The methods take ranges of the text that neither begin nor end with a space.
    """

    def __init__(self, text: bytes | memoryview, language: str) -> None:
        self._text, self._is_unspaced = np.frombuffer(text, np.uint8), is_unspaced(language)
        self._gaps = (_UnspacedGaps if self._is_unspaced else Spaces)(text)

    def count(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return np.where(end > start, self._gaps_before(end) - self._gaps.before(start) + 1, 0)

    def start_of_last(self, count: int | np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return np.maximum(self._gaps.at(self._gaps_before(end) - count) + 1, start)

    def start_of_next(self, position: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Of the first token that begins at each position or after it."""
        return np.minimum(self._gaps.at(self._gaps.before(position - 1)) + 1, end)

    def end_of_first(self, count: int, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        gap = self._gaps.at(self._gaps.before(start) + count - 1)
        return np.minimum(gap + (self._text.take(gap, mode="clip") != ord(" ")), end)

    def _gaps_before(self, end: np.ndarray) -> np.ndarray:
        """Without one that only parts the range from what follows it."""
        return self._gaps.before(np.maximum(end - 1, 0) if self._is_unspaced else end)


def _ones_below(words: np.ndarray, bits: np.ndarray) -> np.ndarray:
    return np.bitwise_count(words & ((_ONE << bits) - _ONE))


def starting_with(text: np.ndarray, positions: np.ndarray, prefix: bytes) -> np.ndarray:
    for offset, byte in enumerate(prefix):
        if not len(positions):
            break
        fits = text.take(positions + offset, mode="clip") == byte
        positions = positions if fits.all() else positions[fits]
    return positions


def occurrences(data: memoryview, marker: bytes) -> np.ndarray:
    """Of a marker whose first byte after any spaces is rare."""
    text, rare = np.frombuffer(data, np.uint8), len(marker) - len(marker.lstrip())
    possible_starts = max(len(text) - len(marker) + 1, 0)
    return starting_with(text, np.flatnonzero(text[rare : rare + possible_starts] == marker[rare]), marker)


def as_lists(joined: pa.Array) -> pa.ListArray:
    """A column of contexts, split at the separator unless it has lists already. Twice as fast as Arrow's split."""
    if is_list(joined):
        return joined
    texts, width = joined.fill_null(""), len(SEPARATOR)
    data, bounds = bytes_of(texts)
    found = occurrences(data, SEPARATOR.encode())
    found = found[found + width <= bounds[np.searchsorted(bounds, found, "right")]]  # not across two texts
    found = found[np.diff(found, prepend=-width) >= width]  # nor overlapping
    starts, ends = np.sort(np.append(bounds[:-1], found + width)), np.sort(np.append(bounds[1:], found))
    parts = slices_of(data, starts, ends) if len(found) else texts
    return lists_of(parts, np.diff(np.searchsorted(found, bounds)) + 1)


def as_text(column: pa.Array, separator: str = SEPARATOR) -> pa.Array:
    """A column of lists with each list joined; any other as it is."""
    if not is_list(column):
        return column
    return column.flatten() if (lengths_of(column) == 1).all() else pc.binary_join(column, separator)


def words(text: str) -> list[str]:
    """What whitespace separates. In scripts that use none, every character."""
    return text.split() if text.isascii() or not re.search(_UNSPACED, text) else re.findall(_WORD, text)


def unescaped(text: str) -> str:
    """Only whole entities: `R&D`, `&copy=1` and `&notes;` are text."""
    return re.sub(r"&(#?\w{1,31};)", _character, text)


def _character(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]) if entity[1][0] == "#" or entity[1] in html.entities.html5 else entity[0]
