"""Menus: runs of lines of one or two words, before a page's first prose or after its last."""

import numpy as np
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import numbers_of
from paracrawl_builder.core.groups import bounds_of, owners_of, run_bounds
from paracrawl_builder.store.align.split import Ending, Sentences

ITEM_WORDS, LABEL_WORDS = 2, 4
PROSE_WORDS, LONG_PROSE_WORDS = 6, 20  # with a stop at the end, and without
FEWEST_ITEMS = 3
UNSPACED_LETTERS = 2.5  # that count as one word


def in_menus(side: Sentences) -> np.ndarray:
    """For each sentence. A longer label among the items is one too; the page's title, wherever it stands, is none."""
    numbers, words = np.arange(len(side)), _word_counts(side)
    first_of_page = side.page_bounds[side.page]
    ends_line = (side.ending & Ending.OF_LINE) > 0
    is_label = (
        ends_line & np.roll(ends_line, 1) & (side.ending % Ending.MARKS == Ending.NO_MARK) & (words <= LABEL_WORDS)
    )
    is_title = numbers_of(pc.equal(side.texts, side.texts.take(first_of_page)))
    is_item = is_label & (words <= ITEM_WORDS) & (numbers > first_of_page)

    is_prose = words >= np.where(side.ending % Ending.MARKS == Ending.STOP, PROSE_WORDS, LONG_PROSE_WORDS)
    prose_before = bounds_of(is_prose & ~(is_title & ends_line))
    is_outside = (prose_before[numbers] == prose_before[first_of_page]) | (
        prose_before[numbers] == prose_before[side.page_bounds[side.page + 1]]
    )
    bounds, items_before = run_bounds(side.page, is_label), bounds_of(is_item)
    run = owners_of(np.diff(bounds))
    at_start, at_end = items_before[bounds[run]], items_before[bounds[run + 1]]
    is_among_items = (items_before[numbers + 1] > at_start) & (items_before[numbers] < at_end)
    is_long_menu = at_end - at_start >= FEWEST_ITEMS
    return is_outside & is_among_items & is_long_menu & ~(is_title & (items_before[numbers + 1] == at_end))


def _word_counts(side: Sentences) -> np.ndarray:
    spaced = numbers_of(pc.count_substring(side.texts, " ")) + 1
    return np.maximum(spaced, side.stems.counts / UNSPACED_LETTERS)
