"""Telling prose from menus, labels and addresses by the look of a line alone."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import bytes_of, lengths_of, lists_of
from paracrawl_builder.core.groups import bounds_of, owners_of
from paracrawl_builder.core.options import switch
from paracrawl_builder.core.text.characters import MARGIN, unspaced_letters
from paracrawl_builder.core.text.edges import ends_sentence
from paracrawl_builder.core.text.tokens import Spaces
from paracrawl_builder.names import LINE_BREAK
from paracrawl_builder.rows.rows import Contexts, Rows
from paracrawl_builder.rows.stage import Shaping
from paracrawl_builder.store.outcomes import ONLY_BOILERPLATE

SENTENCE_WORDS = 2  # a line of at least this many words is prose if it ends as a sentence does
LONG_LINE_WORDS = 15  # and one of this many is prose however it ends
SENTENCE_LETTERS, LONG_LINE_LETTERS = 5, 30  # the same for scripts without spaces
# Thai and Lao end a sentence with nothing. Their prose has longer stretches between spaces than their menus.
THAI_LINE_LETTERS, THAI_STRETCH_LETTERS = 18, 7
_THAI_AND_LAO = range(0xE00, 0xF00)


@dataclass(frozen=True)
class DropBoilerplate(Shaping):
    is_on: bool
    option = switch("drop_boilerplate", "drop lines that look like menus, labels and addresses")

    def apply(self, rows: Rows) -> Rows:
        return rows.rewritten_contexts(_without_boilerplate, ONLY_BOILERPLATE)


def _without_boilerplate(contexts: Contexts) -> Contexts:
    companions = dict(contexts.companions)
    if "following" in companions:
        companions["following"] = _prose_of(companions["following"], own_line=0)
    return replace(contexts, texts=_prose_of(contexts.texts, own_line=-1), companions=companions)


def _prose_of(texts: pa.Array, own_line: int) -> pa.Array:
    """The part of the line that the sentence itself stands on always stays: the first, or the last."""
    split = pc.split_pattern(texts, LINE_BREAK)
    lines, counts = split.flatten(), lengths_of(split)
    keep = _is_prose(pc.ascii_trim(lines, " "))
    keep[bounds_of(counts)[:-1] + own_line % counts] = True
    kept = lists_of(lines.filter(keep), np.bincount(owners_of(counts)[keep], minlength=len(texts)))
    return pc.ascii_trim(pc.binary_join(kept, LINE_BREAK), " ")


def _is_prose(lines: pa.Array) -> np.ndarray:
    data, bounds = bytes_of(lines)
    text = np.append(np.frombuffer(data, np.uint8), np.zeros(MARGIN, np.uint8))
    word_counts = np.diff(Spaces(data).before(bounds)) + 1
    letters = unspaced_letters(text)
    is_thai = (letters.code >= _THAI_AND_LAO.start) & (letters.code < _THAI_AND_LAO.stop)
    thai, others = (
        np.diff(np.searchsorted(letters.start[own & ~letters.is_mark], bounds)) for own in (is_thai, ~is_thai)
    )
    is_long_enough = (word_counts >= SENTENCE_WORDS) | (thai + others >= SENTENCE_LETTERS)
    is_long = (word_counts >= LONG_LINE_WORDS) | (others >= LONG_LINE_LETTERS)
    is_thai_prose = thai >= np.maximum(THAI_LINE_LETTERS, THAI_STRETCH_LETTERS * word_counts)
    return (ends_sentence(text, bounds[1:] - 1) & is_long_enough) | is_long | is_thai_prose
