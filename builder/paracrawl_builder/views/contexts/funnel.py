"""Counting where each side of each unit ended: by side, by the unit's collection, and by host."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import numbers_of
from paracrawl_builder.core.groups import powers_of_two
from paracrawl_builder.engine import Tally
from paracrawl_builder.engine.tally import Ledger
from paracrawl_builder.names import SIDES, Pair
from paracrawl_builder.store.outcomes import OUTCOMES
from paracrawl_builder.store.store import Corpus

SIDE, COLLECTION, HOST = "side", "collection", "host"  # ledgers, with the language and the name
TOKEN_COUNTS, CONTEXT_COUNTS = "tokens in a context", "contexts of a sentence"  # histograms, with the language
OTHERS = "(others)"


@dataclass(frozen=True)
class Funnel:
    pair: Pair
    commonest: dict[str, list[str]]  # for the columns of collections and hosts: the values that are counted apart

    @classmethod
    def of(cls, corpus: Corpus) -> "Funnel":
        columns = ("collection", "source_host", "target_host")
        return cls(corpus.pair, {column: corpus.units.commonest(column) for column in columns})

    def count(self, tally: Tally, units: pa.RecordBatch, side: int, outcomes: np.ndarray) -> None:
        language = self.pair.languages[side]
        tally.count_each((SIDE, language), OUTCOMES, outcomes)
        for ledger, column in {COLLECTION: "collection", HOST: f"{SIDES[side]}_host"}.items():
            names = self.commonest[column]
            numbers = numbers_of(pc.index_in(units[column], pa.array(names, pa.string())).fill_null(len(names)))
            for number in np.flatnonzero(np.bincount(numbers)):
                tally.count_each((ledger, language, [*names, OTHERS][number]), OUTCOMES, outcomes[numbers == number])


def count_sizes(tally: Tally, ledger: Ledger, sizes: np.ndarray) -> None:
    """Under the next power of two."""
    tally.count_each(ledger, [str(2**power) for power in range(32)], powers_of_two(sizes))
