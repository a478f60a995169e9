"""Spaces and markers in a buffer of many texts."""

import numpy as np
import pyarrow as pa

from paracrawl_builder.files.batches import bounds_of, bytes_of, lists_of, slices_of

_ONE = np.uint64(1)


class Spaces:
    """Counts and finds them through one bit for each byte, which is far quicker than listing them."""

    def __init__(self, text: bytes | memoryview | np.ndarray) -> None:
        self._size = len(text)
        bits = np.packbits(np.frombuffer(text, np.uint8) == 32, bitorder="little")
        self._words = np.append(bits, np.zeros(8 - len(bits) % 8, np.uint8)).view("<u8")
        self._before = bounds_of(np.bitwise_count(self._words))

    def before(self, positions: np.ndarray) -> np.ndarray:
        """How many spaces stand before each position."""
        below = (_ONE << (positions & 63).astype(np.uint64)) - _ONE
        return self._before[positions >> 6] + np.bitwise_count(self._words[positions >> 6] & below)

    def at(self, numbers: np.ndarray) -> np.ndarray:
        """Where the spaces with these numbers stand: -1 before the first, and the text's length after the last."""
        positions = np.where(numbers < 0, -1, self._size)
        rows = np.flatnonzero((numbers >= 0) & (numbers < self._before[-1]))
        index = np.searchsorted(self._before, numbers[rows], "right") - 1
        words, left, bit = self._words[index], numbers[rows] - self._before[index], np.zeros(len(rows), np.uint64)
        for half in map(np.uint64, (32, 16, 8, 4, 2, 1)):
            bit += half * (np.bitwise_count(words & (_ONE << bit + half) - _ONE) <= left)
        positions[rows] = (index << 6) + bit.astype(np.int64)
        return positions


def occurrences(data: memoryview, marker: bytes) -> np.ndarray:
    """Of a marker whose first byte after any spaces is rare."""
    text, rare = np.frombuffer(data, np.uint8), len(marker) - len(marker.lstrip())
    found = np.flatnonzero(text[rare : max(len(text) - len(marker) + rare + 1, 0)] == marker[rare])
    for offset, byte in enumerate(marker):
        found = found[text[found + offset] == byte]
    return found


def split_at(texts: pa.Array, marker: str) -> pa.ListArray:
    """As Arrow's `split_pattern`, several times as fast for a rare marker."""
    data, bounds = bytes_of(texts)
    found = occurrences(data, marker.encode())
    found = found[found + len(marker) <= bounds[np.searchsorted(bounds, found, "right")]]
    found = found[np.diff(found, prepend=-len(marker)) >= len(marker)]
    starts, ends = np.sort(np.append(bounds[:-1], found + len(marker))), np.sort(np.append(bounds[1:], found))
    parts = slices_of(data, starts, ends) if len(found) else texts
    return lists_of(parts, np.diff(np.searchsorted(found, bounds)) + 1)
