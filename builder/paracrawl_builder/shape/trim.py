"""Keeping the end of each context: so many tokens, or so many lines."""

import numpy as np
import pyarrow as pa

from paracrawl_builder.files.batches import bytes_of, slices_of
from paracrawl_builder.files.tokens import Spaces, occurrences
from paracrawl_builder.names import LINE_BREAK

DRAW_TOKENS = 256


def last_tokens(contexts: pa.Array, count: int | np.ndarray) -> pa.Array:
    data, bounds = bytes_of(contexts)
    return slices_of(data, _token_starts(data, bounds, count)[0], bounds[1:])


def last_lines(contexts: pa.Array, count: int) -> pa.Array:
    """The start of the sentence's own line is a line, unless the sentence begins it."""
    data, bounds = bytes_of(contexts)
    after = np.append(-1, _line_starts(data))
    inside = np.searchsorted(after, bounds[1:]) - count
    return slices_of(data, np.maximum(after[np.maximum(inside, 0)], bounds[:-1]), bounds[1:])


def drawn(contexts: pa.Array, lengths: np.ndarray) -> pa.Array:
    """Each cut to its length, then taken back to the start of that line if DRAW_TOKENS reach so far."""
    data, bounds = bytes_of(contexts)
    start, earliest = _token_starts(data, bounds, lengths, DRAW_TOKENS)
    after = np.append(-1, _line_starts(data))
    line_start = np.maximum(after[np.searchsorted(after, start, "right") - 1], bounds[:-1])
    return slices_of(data, np.maximum(line_start, earliest), bounds[1:])


def _token_starts(data: memoryview, bounds: np.ndarray, *counts: int | np.ndarray) -> list[np.ndarray]:
    spaces = Spaces(data)
    last = spaces.before(bounds[1:])
    return [np.maximum(spaces.at(last - count) + 1, bounds[:-1]) for count in counts]


def _line_starts(data: memoryview) -> np.ndarray:
    """Where lines begin after a marker. A marker that ends its context begins none."""
    return occurrences(data, f"{LINE_BREAK} ".encode()) + len(LINE_BREAK) + 1
