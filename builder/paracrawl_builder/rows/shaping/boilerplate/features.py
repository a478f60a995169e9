"""What the model sees of a line: its shape, and its place in its text. No word, and so no language.

Every feature is a small whole number, so that the model's sums are exact on any machine and in any batch.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import bytes_of
from paracrawl_builder.core.text.context_lines import ContextLines
from paracrawl_builder.core.text.edges import ends_sentence

# Thai and Lao have no stop. A line is taken to end with one if it has so many letters in all, and between its spaces.
THAI_SENTENCE, THAI_PHRASE = 18, 8
_IS_STOP = np.isin(np.arange(256), list(b".!?"))
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9], np.uint64)
_WORD = 8  # bytes


class _Counter:
    """Counts flagged bytes between given points, through one bit for each byte."""

    def __init__(self, size: int, cuts: np.ndarray) -> None:
        self._flags = np.zeros(size + 64 - size % 64, bool)
        self._word, self._below = cuts >> 6, (np.uint64(1) << (cuts & 63).astype(np.uint64)) - np.uint64(1)
        self.flags = self._flags[:size]

    def count(self) -> np.ndarray:
        words = np.packbits(self._flags, bitorder="little").view("<u8")
        to_end_of_word = np.cumsum(np.bitwise_count(words), dtype=np.int32).take(self._word)
        return np.diff(to_end_of_word - np.bitwise_count(words.take(self._word) & ~self._below))

    def equal(self, text: np.ndarray, byte: int) -> np.ndarray:
        np.equal(text, byte, out=self.flags)
        return self.count()

    def between(self, text: np.ndarray, low: int, high: int) -> np.ndarray:
        above_low = np.subtract(text, np.uint8(low), out=self.flags.view(np.uint8))
        np.less_equal(above_low, high - low, out=self.flags)
        return self.count()


class Shapes(NamedTuple):
    size: np.ndarray  # in letters of an alphabet
    has_stop: np.ndarray
    head: np.ndarray  # the first eight bytes, as a number
    tail: np.ndarray  # and the last
    others: list[np.ndarray]


def features_of(lines: ContextLines, sentences: pa.Array | None) -> np.ndarray:
    """A row for each feature. The sentence counts as the rest of its text's last line."""
    size, has_stop, head, tail, others = _shapes(lines.text, lines.cuts, *lines.ranges)
    first, last = lines.bounds[:-1], lines.bounds[1:] - 1
    if sentences is not None:
        data, bounds = bytes_of(sentences)
        of_sentences = _shapes(np.frombuffer(data or b" ", np.uint8), bounds, bounds[:-1], bounds[1:])
        size[last] += of_sentences.size
        has_stop[last] = of_sentences.has_stop
    is_repeated = _is_repeated(lines, head * _MIXERS[0] + tail + size.astype(np.uint64))
    # A page's first line is its title, which tends to come again as the heading of the main text.
    is_like_title = head == lines.spread(head[first])
    is_like_title[first] = False
    longest = lines.spread(np.maximum.reduceat(size, first))
    counts = [size, has_stop, *others, is_repeated, is_like_title, longest, lines.spread(size[last]), *lines.places]
    return _logs(np.stack(counts, dtype=np.float32))


def _logs(counts: np.ndarray) -> np.ndarray:
    """About 4 log2(1 + count): the exponent of a float32 and its first two bits. The counts are used up."""
    counts += 1
    bits = counts.view(np.int32)
    bits >>= 21
    bits -= 4 * 127
    return bits


def _shapes(text: np.ndarray, cuts: np.ndarray, start: np.ndarray, end: np.ndarray) -> Shapes:
    counter, size = _Counter(len(text), cuts), end - start
    head, tail = _ends(text, start, end)
    first = head.astype(np.uint8)
    last_but_two, last_but_one, last = np.ascontiguousarray(tail.view(np.uint8).reshape(-1, _WORD).T[-3:])
    separators, spaces = (counter.equal(text, byte) for byte in b"| ")
    has_stop, marks = _IS_STOP.take(last), counter.between(text, ord(","), ord("."))
    capitals, digits = counter.between(text, ord("A"), ord("Z")), counter.between(text, ord("0"), ord("9"))
    if (highest := text.max()) >= 0x80:
        size = size - counter.between(text, 0x80, 0xBF)
    if highest >= 0xE4:
        syllables = counter.between(text, 0xE4, 0xED)  # Chinese characters and Hangul. A kana is nearer to a letter.
        size, marks = size + 2 * syllables, marks + syllables // 15
    if len(rows := np.flatnonzero((last >= 0x80) | (last == ord('"')) | (last == ord(")")))):
        has_stop[rows] = ends_sentence(tail[rows].view(np.uint8), _WORD * np.arange(1, len(rows) + 1) - 1)
        is_thai = (last_but_two[rows] == 0xE0) & (last_but_one[rows] >> 2 == 0xB8 >> 2)
        has_stop[rows] |= is_thai & (size[rows] >= np.maximum(THAI_SENTENCE, THAI_PHRASE * (spaces[rows] + 1)))
    trails_off = (last == ord("]")) | (
        has_stop & ((last == last_but_one) | (last == "…".encode()[-1]))
    )  # as teasers do
    begins_in_lower_case, begins_with_sign = first - np.uint8(ord("a")) < 26, first < ord("A")
    flags = [trails_off, last == ord(":"), last == ord("?"), begins_in_lower_case, begins_with_sign]
    return Shapes(size, has_stop, head, tail, [marks, capitals, digits, separators, spaces, *flags])


def _ends(text: np.ndarray, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last eight bytes of each range. Zeros follow a shorter head, and precede a shorter tail."""
    lacking = np.maximum(_WORD - (end - start), 0)
    lacking_bits = (8 * lacking).view(np.uint64)
    head, tail = _words_at(text, start), _words_at(text, end - _WORD + lacking)
    return head << lacking_bits >> lacking_bits, tail << lacking_bits


def _words_at(text: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The eight bytes from each on, with zeros past the end."""
    text = text if len(text) >= _WORD else np.pad(text, (0, _WORD))
    words = np.ndarray(len(text) - _WORD + 1, "<u8", text, strides=1)
    inside = np.minimum(positions, len(words) - 1)
    return words[inside] >> (8 * (positions - inside)).view(np.uint64)


def _is_repeated(lines: ContextLines, marks: np.ndarray) -> np.ndarray:
    """Whether another line of its text has the same mark."""
    # A key is 20 bits of the mark, the text's number and the line's, so that a plain sort does for an indirect one.
    bits, numbers = np.uint64(len(lines).bit_length()), np.arange(len(lines), dtype=np.uint64)
    keys = np.sort((marks * _MIXERS[1] >> np.uint64(44) << bits | lines.owners.astype(np.uint64)) << bits | numbers)
    equal = np.flatnonzero(keys[1:] >> bits == keys[:-1] >> bits)
    is_repeated = np.zeros(len(lines), bool)
    is_repeated[keys[np.append(equal, equal + 1)] & ((np.uint64(1) << bits) - np.uint64(1))] = True
    return is_repeated
