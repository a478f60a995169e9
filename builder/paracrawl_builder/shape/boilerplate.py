"""Telling prose from menus, labels and addresses by the look of a line alone."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.files.batches import bytes_of, lists_of, numbers_of
from paracrawl_builder.files.tokens import Spaces, split_at
from paracrawl_builder.match.characters import Kind, kinds_at, start_of_character
from paracrawl_builder.names import LINE_BREAK

SENTENCE_WORDS = 2  # a line of at least this many words is prose if it ends as a sentence does
LONG_LINE_WORDS = 15  # and one of this many is prose however it ends
UNSPACED_LINE_BYTES = 18  # six characters, for scripts without spaces


def without_boilerplate(contexts: pa.Array, following: bool = False) -> pa.Array:
    """The part of a line that the sentence itself stands on always stays."""
    split = split_at(contexts, LINE_BREAK)
    lines, owners, bounds = split.flatten(), numbers_of(pc.list_parent_indices(split)), split.offsets.to_numpy()
    keep = _is_prose(pc.ascii_trim(lines, " "))
    keep[bounds[:-1] if following else bounds[1:] - 1] = True
    kept = lists_of(lines.filter(keep), np.bincount(owners[keep], minlength=len(contexts)))
    return pc.ascii_trim(pc.binary_join(kept, LINE_BREAK), " ")


def _is_prose(lines: pa.Array) -> np.ndarray:
    data, bounds = bytes_of(lines)
    text = np.append(np.frombuffer(data, np.uint8), np.zeros(4, np.uint8))
    words, sizes = np.diff(Spaces(data).before(bounds)) + 1, np.diff(bounds)
    last = bounds[1:] - 1
    closed = np.flatnonzero(kinds_at(text, last) == Kind.CLOSER)
    last[closed] = start_of_character(text, last[closed]) - 1
    unspaced = (kinds_at(text, start_of_character(text, last) - 1) == Kind.UNSPACED) & (sizes >= UNSPACED_LINE_BYTES)
    return (kinds_at(text, last) == Kind.STOP) & ((words >= SENTENCE_WORDS) | unspaced) | (words >= LONG_LINE_WORDS)
