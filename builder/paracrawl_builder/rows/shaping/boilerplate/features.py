"""What the model sees of a line: its shape, and that of the lines around it. No word, and so no language.

Every feature is a small whole number, so that the model's sums are exact on any machine and in any batch.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import bytes_of
from paracrawl_builder.core.groups import bounds_of
from paracrawl_builder.core.text.characters import MARGIN, Kind, kinds_at
from paracrawl_builder.core.text.context_lines import ContextLines
from paracrawl_builder.core.text.edges import before_closer

REACHES, ONE_REACH = (1, 3, 8, 25), (6,)  # lines on either side; and then all of them
PARAGRAPH = 250  # letters
SHORT_LINE, PROSE_LINE, LONG_LINE = 25, 40, 120  # letters. Prose ends with a stop, or is long.
# Thai and Lao have no stop. A line is taken to end with one if it has so many letters in all, and between its spaces.
THAI_SENTENCE, THAI_PHRASE = 18, 8
_IS_STOP = np.isin(np.arange(256), list(b".!?"))
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9], np.uint64)


class _Counter:
    """Counts flagged bytes between given points, through one bit for each byte."""

    def __init__(self, size: int, cuts: np.ndarray) -> None:
        self._flags = np.zeros(size + 64 - size % 64, bool)
        self._word, self._below = cuts >> 6, (np.uint64(1) << (cuts & 63).astype(np.uint64)) - np.uint64(1)
        self.flags = self._flags[:size]

    def count(self) -> np.ndarray:
        words = np.packbits(self._flags, bitorder="little").view("<u8")
        before = bounds_of(np.bitwise_count(words)).take(self._word)
        return np.diff(before + np.bitwise_count(words.take(self._word) & self._below))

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
    has_digits: np.ndarray
    trails_off: np.ndarray  # as a teaser does
    counts: list[np.ndarray]
    flags: list[np.ndarray]


def _logs(counts: np.ndarray) -> np.ndarray:
    """About 4 log2(1 + count): the exponent of a float32 and its first two bits. The counts are used up."""
    counts += 1
    bits = counts.view(np.int32)
    bits >>= 21
    bits -= 4 * 127
    return bits.astype(np.float32)


def _shapes(text: np.ndarray, cuts: np.ndarray, start: np.ndarray, end: np.ndarray) -> Shapes:
    counter, size = _Counter(len(text), cuts), end - start
    first, last, last_but_one = (
        text.take(position, mode="clip") * (size >= least)
        for position, least in ((start, 1), (end - 1, 1), (end - 2, 2))
    )
    separators, spaces = (counter.equal(text, byte) for byte in b"| ")
    has_stop, marks = _IS_STOP.take(last), counter.between(text, ord(","), ord("."))
    capitals, digits = counter.between(text, ord("A"), ord("Z")), counter.between(text, ord("0"), ord("9"))
    if (highest := text.max()) >= 0x80:
        size = size - counter.between(text, 0x80, 0xBF)
    if highest >= 0xE3:
        syllables = counter.between(text, 0xE3, 0xED)  # Chinese, Japanese and Korean
        size, marks = size + 2 * syllables, marks + syllables // 15
    if len(rows := np.flatnonzero((last >= 0x80) | (last == ord('"')) | (last == ord(")")))):
        padded = np.pad(text, MARGIN)
        stops = before_closer(padded, MARGIN + end[rows] - 1)
        has_stop[rows] = (kinds_at(padded, stops) == Kind.STOP) & (stops >= MARGIN + start[rows])
        is_thai = (padded[MARGIN + end[rows] - 3] == 0xE0) & (last_but_one[rows] >> 2 == 0xB8 >> 2)
        has_stop[rows] |= is_thai & (size[rows] >= np.maximum(THAI_SENTENCE, THAI_PHRASE * (spaces[rows] + 1)))
    trails_off = (last == last_but_one) | (last == "…".encode()[-1]) | (last == ord("]"))
    trails_off &= has_stop | (last == ord("]"))
    begins_in_lower_case, begins_with_sign = first - np.uint8(ord("a")) < 26, first < ord("A")
    flags = [has_stop, trails_off, last == ord(":"), last == ord("?"), begins_in_lower_case, begins_with_sign]
    return Shapes(size, has_stop, digits > 0, trails_off, [marks, capitals, digits, separators, spaces], flags)


def features_of(lines: ContextLines, sentences: pa.Array | None) -> np.ndarray:
    """A row for each feature. The sentence counts as the rest of its text's last line."""
    size, has_stop, has_digits, trails_off, counts, flags = _shapes(lines.text, lines.cuts, *lines.ranges)
    first, last = lines.bounds[:-1], lines.bounds[1:] - 1
    if sentences is not None:
        data, bounds = bytes_of(sentences)
        of_sentences = _shapes(np.frombuffer(data or b" ", np.uint8), bounds, bounds[:-1], bounds[1:])
        size[last] += of_sentences.size
        has_stop[last] = of_sentences.has_stop
    heads, tails = _ends(lines)
    is_repeated = _is_repeated(lines, heads * _MIXERS[0] + tails + size.astype(np.uint64))
    # A page's first line is its title, which tends to come again as the heading of the main text.
    is_like_title = heads == heads[first].take(lines.owners)
    is_like_title[first] = False
    is_prose = (size >= LONG_LINE) | (has_stop & (size >= PROSE_LINE))
    of_texts = [each.take(lines.owners) for each in (size[last], np.maximum.reduceat(size, first))]
    own = [size, *counts, *of_texts, *flags, is_repeated, is_like_title]
    finely = [size, size * is_prose, size < SHORT_LINE, has_stop, is_repeated]
    coarsely = [np.ones_like(size), size * (size > PARAGRAPH), has_digits, trails_off, is_like_title]
    ends = np.cumsum([len(own), 2 * len(finely) * (len(REACHES) + 1), 2 * len(coarsely) * (len(ONE_REACH) + 1)])
    features = np.empty((ends[-1], len(lines)), np.float32)
    for row, values in zip(features, own, strict=False):
        row[:] = values
    _sum_around(lines, finely, REACHES, features[ends[0] : ends[1]])
    _sum_around(lines, coarsely, ONE_REACH, features[ends[1] :])
    return _logs(features)


def _sum_around(lines: ContextLines, values: list[np.ndarray], reaches: tuple[int, ...], sums: np.ndarray) -> None:
    """Fills in the sums before each line and after it: within each reach, and then within the whole text."""
    margin, count, per_text = max(reaches), len(lines), np.diff(lines.bounds)
    padded = np.zeros((len(values), count + 1 + 2 * margin), np.float32)
    for row, each in zip(padded, values, strict=True):
        row[margin + 1 : margin + 1 + count] = np.cumsum(each, dtype=np.int32)
        row[margin + 1 + count :] = row[margin + count]

    def running(offset: int) -> np.ndarray:
        return padded[:, margin + offset : margin + offset + count]

    # A running sum only grows, so the text's own first and last values bound a reach that would leave it.
    at_bounds = padded[:, margin + lines.bounds]
    lowest, highest = (np.repeat(each, per_text, axis=1) for each in (at_bounds[:, :-1], at_bounds[:, 1:]))
    befores, afters = sums.reshape(2, len(reaches) + 1, len(values), count)
    for number, reach in enumerate(reaches):
        np.maximum(running(-reach), lowest, out=befores[number])
        np.minimum(running(1 + reach), highest, out=afters[number])
    befores[-1], afters[-1] = lowest, highest
    np.subtract(running(0), befores, out=befores)
    np.subtract(afters, running(1), out=afters)


def _ends(lines: ContextLines) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last eight bytes of each line, as numbers."""
    start, end = lines.ranges
    words = np.ndarray(len(lines.text) + 1, "<u8", np.pad(lines.text, (0, 8)), strides=1)
    beyond_line = (8 * np.maximum(8 - (end - start), 0)).astype(np.uint64)
    return words[start] << beyond_line, words[np.maximum(end - 8, start)] << beyond_line


def _is_repeated(lines: ContextLines, marks: np.ndarray) -> np.ndarray:
    """Whether another line of its text has the same mark."""
    # A key is 20 bits of the mark, the text's number and the line's, so that a plain sort does for an indirect one.
    bits, numbers = np.uint64(len(lines).bit_length()), np.arange(len(lines), dtype=np.uint64)
    keys = np.sort((marks * _MIXERS[1] >> np.uint64(44) << bits | lines.owners.astype(np.uint64)) << bits | numbers)
    equal = np.flatnonzero(keys[1:] >> bits == keys[:-1] >> bits)
    is_repeated = np.zeros(len(lines), bool)
    is_repeated[keys[np.append(equal, equal + 1)] & ((np.uint64(1) << bits) - np.uint64(1))] = True
    return is_repeated
