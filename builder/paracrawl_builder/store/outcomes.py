"""How far one side of a unit came on its way to a context. The furthest that it came on any page is reported."""

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import numbers_of
from paracrawl_builder.engine import KEPT
from paracrawl_builder.names import SIDES
from paracrawl_builder.store.pages import Found


class Outcome:
    NO_URL, NOT_IN_CRAWL, PAGE_DAMAGED, NOT_ON_PAGE, NOTHING_BEFORE, TOO_LONG, ONLY_BOILERPLATE, KEPT = range(8)


ONLY_BOILERPLATE = "only boilerplate before it"
OUTCOMES = (
    "no URL",
    "page not in the crawl",
    "page damaged",
    "sentence not on the page",
    "nothing before it",
    "context too long",
    ONLY_BOILERPLATE,
    KEPT,
)


def outcomes_of(found: np.ndarray, start: np.ndarray) -> np.ndarray:
    """What the store alone says of matches."""
    lost = [found == Found.PAGE_DAMAGED, found == Found.NOT_ON_PAGE, start == 0]
    why = [Outcome.PAGE_DAMAGED, Outcome.NOT_ON_PAGE, Outcome.NOTHING_BEFORE]
    return np.select(lost, why, Outcome.KEPT).astype(np.int8)


def outcomes_without_pages(units: pa.RecordBatch, side: int) -> np.ndarray:
    return np.where(numbers_of(units[f"{SIDES[side]}_host"].is_valid()), Outcome.NOT_IN_CRAWL, Outcome.NO_URL)
