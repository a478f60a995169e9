"""Counting where each side of each unit ended: by side, by the unit's collection, and by host."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.files.batches import numbers_of
from paracrawl_builder.tasks.tally import Tally

SIDE, COLLECTION, HOST = "side", "collection", "host"  # ledgers, with the language and the name
TOKENS, CONTEXTS = "tokens in a context", "contexts of a sentence"  # histograms, with the language
OTHERS = "(others)"


class Outcome:
    """How far one side of a unit came. The furthest that it came on any page is the one reported."""

    NO_URL = 0
    NOT_IN_CRAWL = 1
    PAGE_DAMAGED = 2
    NOT_ON_PAGE = 3
    NOTHING_BEFORE = 4
    TOO_LONG = 5
    FILTERED = 6
    KEPT = 7


REASONS = (
    "no URL",
    "page not in the crawl",
    "page damaged",
    "sentence not on the page",
    "nothing before it",
    "context too long",
    "filtered",
    "kept",
)


def count_outcomes(
    tally: Tally, language: str, outcomes: np.ndarray, groups: dict[str, tuple[pa.Array, list[str]]]
) -> None:
    """`groups` gives, for a ledger, each unit's name and the names that are counted apart."""
    for outcome, count in enumerate(np.bincount(outcomes)):
        tally.count((SIDE, language), REASONS[outcome], count)
    for ledger, (values, names) in groups.items():
        numbers = numbers_of(pc.index_in(values, pa.array(names, pa.string())).fill_null(len(names)))
        counts = np.bincount(numbers * len(REASONS) + outcomes)
        for cell in np.flatnonzero(counts):
            name, outcome = divmod(int(cell), len(REASONS))
            tally.count((ledger, language, [*names, OTHERS][name]), REASONS[outcome], counts[cell])


def count_sizes(tally: Tally, ledger: tuple[str, ...], sizes: np.ndarray) -> None:
    """Under the next power of two: 1, 2, 3 to 4, 5 to 8 and so on."""
    for power, count in enumerate(np.bincount(np.frexp(sizes - 1)[1])):
        tally.count(ledger, str(1 << power), count)
