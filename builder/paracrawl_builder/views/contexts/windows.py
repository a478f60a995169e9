"""Where contexts begin and end. Token boundaries are found once for a batch of pages; a context is then a slice."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from paracrawl_builder.core.arrays import positions_of
from paracrawl_builder.core.groups import bounds_of, expand
from paracrawl_builder.core.text.tokens import Tokens
from paracrawl_builder.names import LINE_BREAK

MAX_CONTEXT = 1 << 20  # bytes
_MARKER = f" {LINE_BREAK} ".encode()
_STRETCH = 4 << 20


@dataclass(frozen=True)
class Stretch:
    """Stored text, and sentences in it with the bounds of their pages."""

    text: bytes
    rows: np.ndarray  # of the matches
    low: np.ndarray
    start: np.ndarray
    end: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class Windows:
    """Slices of `text`, which has the published form: markers for line breaks."""

    text: bytes
    start: np.ndarray
    end: np.ndarray
    tokens: np.ndarray
    following_start: np.ndarray
    following_end: np.ndarray


def stretches_of(
    data: memoryview, low: np.ndarray, start: np.ndarray, end: np.ndarray, high: np.ndarray
) -> Iterator[Stretch]:
    """A huge page comes in parts, each with more text around its sentences than a context may have."""
    if len(data) <= _STRETCH:
        yield Stretch(bytes(data), np.arange(len(start)), low, start, end, high)
        return
    for number in np.unique(start // _STRETCH):
        rows = np.flatnonzero(start // _STRETCH == number)
        first, last = max(start[rows].min() - MAX_CONTEXT - 8, 0), min(end[rows].max() + MAX_CONTEXT + 8, len(data))
        positions = (np.clip(each[rows], first, last) - first for each in (low, start, end, high))
        yield Stretch(bytes(data[first:last]), rows, *positions)


def without_lines(stretch: Stretch, starts: np.ndarray, ends: np.ndarray) -> Stretch:
    """Takes out these ascending ranges of bytes. A position inside one moves to where the range was."""
    removed = bounds_of(ends - starts)

    def moved(positions: np.ndarray) -> np.ndarray:
        passed = np.searchsorted(ends, positions, "right")
        return np.minimum(positions, np.append(starts, len(stretch.text))[passed]) - removed[passed]

    text = np.delete(np.frombuffer(stretch.text, np.uint8), expand(starts, ends - starts)).tobytes()
    return Stretch(text, stretch.rows, *map(moved, (stretch.low, stretch.start, stretch.end, stretch.high)))


def windows_in(stretch: Stretch, window: int, following: int, language: str) -> Windows:
    breaks = positions_of("\n", stretch.text)
    text = stretch.text.replace(b"\n", _MARKER) + b" "
    characters = np.frombuffer(text, np.uint8)
    tokens = Tokens(text, language)

    def marked(positions: np.ndarray) -> np.ndarray:
        return positions + (len(_MARKER) - 1) * np.searchsorted(breaks, positions)

    def trimmed(start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        start = np.minimum(start + (characters[start] == ord(" ")), end)
        return start, np.maximum(end - (characters[end - 1] == ord(" ")), start)

    start, end = trimmed(marked(stretch.low), marked(stretch.start))
    counts, start = np.minimum(tokens.count(start, end), window), tokens.start_of_last(window, start, end)
    after_start = after_end = end
    if following:
        after_start, after_end = trimmed(marked(stretch.end), marked(stretch.high))
        after_end = tokens.end_of_first(following, after_start, after_end)
    return Windows(text, start, end, counts, after_start, after_end)
