"""A batch of rows on its way through the pipeline. Whatever it loses is counted here, and nowhere else.

Columns have neutral names: `source` and `target` hold a sentence each, or equally long lists of them.
`source_context`, `source_url` and so on belong to one side.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import (
    columns_of,
    filtered,
    hashes_of,
    is_list,
    lengths_of,
    lists_of,
    numbers_of,
    with_columns,
)
from paracrawl_builder.core.groups import Groups, bounds_of, owners_of, ranks_in
from paracrawl_builder.core.text.tokens import as_lists, as_text
from paracrawl_builder.engine import KEPT, Tally
from paracrawl_builder.names import SIDES, SPLITS, Config
from paracrawl_builder.sources.bitext.reading import INPUT
from paracrawl_builder.store.pair.sentences import SENTENCE_PAIRS

ROWS, CONTEXTS = "rows", "contexts"  # ledgers, with the view and with the language
COMPANIONS = ("following", "urls")  # columns with an entry for each context
EQUAL_CONTEXT = "equal to another"
KEPT_WITHOUT_CONTEXT = "kept, but the set lacks their contexts: give --documents"


@dataclass
class Trip:
    """What the batches of one part share."""

    config: Config
    part: int  # its number
    tally: Tally
    scores: Path  # where filters keep theirs
    split: str  # that its rows are of, unless a stage sends them to another
    is_test_set: bool
    threads: int
    epoch: int = 0
    rejected: "list[tuple[Rows, str]] | None" = None  # gathers dropped rows with their reasons, if wanted
    seen: Counter[str] = field(default_factory=Counter)  # rows so far, by the name of a stage that `needs_order`


@dataclass(frozen=True)
class Contexts:
    """The contexts of one side, one to an entry."""

    language: str
    owners: np.ndarray  # their rows
    texts: pa.Array
    companions: dict[str, pa.Array]

    def take(self, entries: np.ndarray) -> "Contexts":
        companions = {name: values.take(entries) for name, values in self.companions.items()}
        return Contexts(self.language, self.owners[entries], self.texts.take(entries), companions)

    def without(self, lost: np.ndarray) -> "Contexts":
        if not lost.any():
            return self
        companions = {name: filtered(values, ~lost) for name, values in self.companions.items()}
        return Contexts(self.language, self.owners[~lost], filtered(self.texts, ~lost), companions)

    def hashed_rivals(self, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The entries whose row has several, and their hashes."""
        rivals = np.flatnonzero(np.bincount(self.owners)[self.owners] > 1)
        return rivals, hashes_of(self.texts.take(rivals), seed)


@dataclass(frozen=True)
class Rows:
    batch: pa.RecordBatch
    trip: Trip
    splits: np.ndarray  # of each row, as a number in SPLITS
    first_pairs: tuple[pa.Array, ...]  # the sentences with which the batch set out
    pair_numbers: np.ndarray  # which of those it still has

    @classmethod
    def of(cls, batch: pa.RecordBatch, trip: Trip) -> "Rows":
        pairs, split = _pairs_of(batch), SPLITS.index(trip.split) if trip.split in SPLITS else len(SPLITS)
        return cls(batch, trip, np.full(len(batch), split), pairs, np.arange(len(pairs[0])))

    def __len__(self) -> int:
        return self.batch.num_rows

    def __getitem__(self, column: str) -> pa.Array:
        return self.batch[column]

    def __contains__(self, column: str) -> bool:
        return column in self.batch.schema.names

    def with_columns(self, **columns: pa.Array | np.ndarray) -> "Rows":
        return replace(self, batch=with_columns(self.batch, **columns))

    @property
    def are_lists(self) -> bool:
        return is_list(self["source"])

    @property
    def pairs(self) -> tuple[pa.Array, ...]:
        """All source sentences, and all target sentences."""
        return _pairs_of(self.batch)

    @property
    def pair_counts(self) -> np.ndarray:
        return lengths_of(self["source"]) if self.are_lists else np.ones(len(self), np.int64)

    def where(self, chosen: np.ndarray) -> "Rows":
        """Counts nothing: to drop rows, use `without`."""
        if chosen.all():
            return self
        numbers = self.pair_numbers[np.repeat(chosen, self.pair_counts)]
        return replace(self, batch=filtered(self.batch, chosen), splits=self.splits[chosen], pair_numbers=numbers)

    def count(self, outcome: str) -> None:
        tally, config = self.trip.tally, self.trip.config
        tally.count((ROWS, config.view), outcome, len(self))
        if self.are_lists:
            tally.count(SENTENCE_PAIRS, outcome, len(self.pair_numbers))
        for side in self.context_sides:
            if is_list(self[f"{side}_context"]):  # then a stage has looked at them
                self.count_contexts(side, outcome, lengths_of(self[f"{side}_context"]).sum())
        if "input" in self:
            for each in pc.value_counts(self["input"]).to_pylist():
                tally.count((INPUT, str(each["values"])), outcome, each["counts"])

    def count_as_kept(self) -> None:
        """A contrastive example that does not open its document should have had a context."""
        if "segment_id" not in self:
            return self.count(KEPT)
        sizes = [lengths_of(as_text(self[f"{side}_context"])) for side in self.context_sides]
        is_missing = (np.min(sizes, axis=0) == 0) & (numbers_of(self["segment_id"].fill_null(0)) != 1)
        self.where(~is_missing).count(KEPT)
        return self.where(is_missing).count(KEPT_WITHOUT_CONTEXT)

    def without(self, lost: np.ndarray, reason: str) -> "Rows":
        """A test set loses no row."""
        if self.trip.is_test_set or not lost.any():
            return self
        dropped = self.where(lost)
        dropped.count(reason)
        if self.trip.rejected is not None:
            self.trip.rejected.append((dropped, reason))
        return self.where(~lost)

    def without_pairs(self, lost: np.ndarray, reason: str) -> "Rows":
        """A row of several pairs stays while it has any, and marks the gaps that they leave."""
        owners = owners_of(self.pair_counts)
        has_any_left = np.bincount(owners[~lost], minlength=len(self)) > 0
        rows, lost = self.without(~has_any_left, reason), lost[has_any_left[owners]]
        if not lost.any():
            return rows
        self.trip.tally.count(SENTENCE_PAIRS, reason, lost.sum())
        kept = np.flatnonzero(~lost)
        counts = np.bincount(owners_of(rows.pair_counts)[kept], minlength=len(rows))
        lists = {name: column.flatten() for name, column in columns_of(rows.batch).items() if is_list(column)}
        values = {name: column.take(kept) for name, column in lists.items()}
        if "gap" in lists:
            opens_row = ranks_in(counts) == 0
            values["gap"] = pa.array((numbers_of(values["gap"]) | lost[kept - 1]) & ~opens_row)
            paragraph = np.cumsum(numbers_of(lists["new_paragraph"]))
            row_start = bounds_of(rows.pair_counts)[owners_of(counts)]
            paragraph_before = np.append(0, paragraph)[np.where(opens_row, row_start, np.roll(kept, 1) + 1)]
            values["new_paragraph"] = pa.array(paragraph[kept] > paragraph_before)
        rows = rows.with_columns(**{name: lists_of(column, counts) for name, column in values.items()})
        return replace(rows, pair_numbers=rows.pair_numbers[kept])

    @property
    def context_sides(self) -> list[str]:
        return [side for side in SIDES if f"{side}_context" in self]

    def contexts(self, side: str) -> Contexts:
        lists = as_lists(self[f"{side}_context"])
        companions = {
            name: as_lists(self[f"{side}_{name}"]).flatten() for name in COMPANIONS if f"{side}_{name}" in self
        }
        language = self.trip.config.pair.languages[SIDES.index(side)]
        contexts = Contexts(language, owners_of(lengths_of(lists)), lists.flatten(), companions)
        return contexts.without(lengths_of(contexts.texts) == 0)  # a test set's first sentences have none

    def with_contexts(self, side: str, contexts: Contexts) -> "Rows":
        counts = np.bincount(contexts.owners, minlength=len(self))
        columns = {"context": contexts.texts, **contexts.companions}
        return self.with_columns(**{f"{side}_{name}": lists_of(values, counts) for name, values in columns.items()})

    def without_contexts(self, are_lost: Callable[[str, Contexts], np.ndarray], reason: str) -> "Rows":
        """`are_lost` is asked for each side. A row that loses all contexts of one goes too."""
        rows, is_emptied = self._each_side(lambda side, contexts: (contexts, are_lost(side, contexts)), reason)
        return rows.without(is_emptied, reason)

    def rewritten_contexts(self, rewrite: Callable[[Contexts], Contexts], emptied: str | None = None) -> "Rows":
        """Contexts that have become equal count once, and empty ones go. Given a reason, so does a row without any."""

        def change(side: str, contexts: Contexts) -> tuple[Contexts, np.ndarray]:
            contexts = rewrite(contexts)
            rivals, hashes = contexts.hashed_rivals()
            is_repeat = np.zeros(len(contexts.owners), bool)
            is_repeat[rivals] = Groups(contexts.owners[rivals], hashes).ranks > 0
            self.count_contexts(side, EQUAL_CONTEXT, is_repeat.sum())
            contexts = contexts.without(is_repeat)
            return contexts, lengths_of(contexts.texts) == 0

        rows, is_emptied = self._each_side(change, emptied or "no text left")
        return rows.without(is_emptied, emptied) if emptied else rows

    def _each_side(
        self, change: Callable[[str, Contexts], tuple[Contexts, np.ndarray]], reason: str
    ) -> tuple["Rows", np.ndarray]:
        """And which rows have lost all contexts of a side."""
        rows, is_emptied = self, np.zeros(len(self), bool)
        for side in self.context_sides:
            contexts, lost = change(side, self.contexts(side))
            self.count_contexts(side, reason, lost.sum())
            is_emptied[np.setdiff1d(contexts.owners[lost], contexts.owners[~lost]) if lost.any() else []] = True
            rows = rows.with_contexts(side, contexts.without(lost))
        return rows, is_emptied

    def count_contexts(self, side: str, outcome: str, number: int) -> None:
        config = self.trip.config
        self.trip.tally.count((CONTEXTS, config.pair.languages[SIDES.index(side)], config.view), outcome, number)


def urls_of(rows: Rows, side: str, contexts: Contexts) -> pa.Array:
    return contexts.companions["urls"] if "urls" in contexts.companions else rows[f"{side}_url"].take(contexts.owners)


def _pairs_of(batch: pa.RecordBatch) -> tuple[pa.Array, ...]:
    return tuple(batch[side].flatten() if is_list(batch[side]) else batch[side] for side in SIDES)
