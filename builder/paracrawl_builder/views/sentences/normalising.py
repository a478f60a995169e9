"""Normalising sentences, and counting those that it changes."""

from collections import Counter

import pyarrow as pa

from paracrawl_builder.core.text.mend import mended
from paracrawl_builder.engine import Tally

NORMALISED = ("sentences changed by normalising",)  # the ledger


def normalised(texts: pa.Array, tally: Tally) -> pa.Array:
    changes: Counter[str] = Counter()
    texts = mended(texts, changes)
    for change, count in changes.items():
        tally.count(NORMALISED, change, count)
    return texts
