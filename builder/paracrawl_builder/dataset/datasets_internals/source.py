"""What a stream takes its rows from."""

import sys
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Features, __version__, iterable_dataset
from datasets.iterable_dataset import _BaseExamplesIterable
from datasets.table import table_cast

from paracrawl_builder.dataset.loading.reading import Reading
from paracrawl_builder.dataset.loading.split_rows import SplitRows

_TELLS_EPOCH = hasattr(iterable_dataset, "shift_ex_examples_rngs")  # `datasets` 3.6 does not
_FILTERS_TYPED_ROWS = int(__version__.partition(".")[0]) >= 5  # `filter` fails on them in releases 3 and 4
_CONVERTED_AT_ONCE = 256  # rows


def as_table(schema: pa.Schema, batch: pa.RecordBatch) -> pa.Table:
    table = pa.Table.from_batches([batch])
    return table if table.schema == schema else table_cast(table, schema)


def as_examples(table: pa.Table) -> Iterator[dict[str, Any]]:
    for batch in table.to_batches(_CONVERTED_AT_ONCE):
        yield from batch.to_pylist()


@dataclass(eq=False)
class Source(_BaseExamplesIterable):
    """Gives examples or Arrow tables. Its state is a piece, and how many of that one's rows have been given."""

    reading: Reading
    own_features: Features
    whole: SplitRows | None  # while it still has all of their rows, in order, and can skip by the footers
    keeps_order: bool = False  # as `datasets` has it after `skip`
    epoch: int = 0  # as the stream has been told
    shifts: tuple[int, ...] = ()  # as `datasets` tells them
    repeats: int = 0  # earlier passes of `repeat`

    def __post_init__(self) -> None:
        super().__init__()
        self._sleep_on_threads_shutdown = False

    @classmethod
    def of(cls, rows: SplitRows, features: Features) -> "Source":
        return cls(rows.reading, features, rows if rows.keeps_rows else None)

    def without_first(self, count: int) -> "Source | None":
        """None if only reading can tell which rows those are."""
        if not self.whole:
            return None
        rest = self.whole.between(max(count, 0), None)
        return replace(self, reading=rest.reading, whole=rest, keeps_order=True)

    @property
    def is_typed(self) -> bool:
        return _FILTERS_TYPED_ROWS

    @property
    def features(self) -> Features:
        return self.own_features

    @property
    def iter_arrow(self) -> Any:
        return self._iter_arrow

    @property
    def num_shards(self) -> int:
        return len(self.reading.pieces)

    def _init_state_dict(self) -> dict[str, Any]:
        self._state_dict = {"piece": 0, "rows": 0, "type": type(self).__name__}
        return self._state_dict

    def __iter__(self) -> Iterator[tuple[str, dict[str, Any]]]:
        state: dict[str, Any] = self._state_dict or {"piece": 0, "rows": 0}
        for key, table in self._tables(state):
            for example in as_examples(table):
                state["rows"] += 1
                yield key, example

    def _iter_arrow(self) -> Iterator[tuple[str, pa.Table]]:
        state: dict[str, Any] = self._state_dict or {"piece": 0, "rows": 0}
        for key, table in self._tables(state):
            state["rows"] += len(table)
            yield key, table

    def tables_of(self, size: int) -> Iterator[pa.Table]:
        """The last may have fewer rows."""
        state: dict[str, Any] = self._state_dict or {"piece": 0, "rows": 0}
        held, missing = [], size
        for _, table in self._tables(state):
            while taken := table[:missing]:
                held.append(taken)
                table, missing = table[len(taken) :], missing - len(taken)
                state["rows"] += len(taken)
                if not missing:
                    yield pa.concat_tables(held)
                    held, missing = [], size
        if held:
            yield pa.concat_tables(held)

    def _tables(self, state: dict[str, Any]) -> Iterator[tuple[str, pa.Table]]:
        first, schema = state["piece"], self.own_features.arrow_schema
        for place, batch in self.reading.resumed(first, state["rows"]).batches(self._epoch_of_draw()):
            if first + place != state["piece"]:
                state.update(piece=first + place, rows=0)
            yield f"{self.reading.pieces[first + place].number}:{state['rows']}", as_table(schema, batch)
        state.update(piece=self.num_shards, rows=0)

    def _epoch_of_draw(self) -> int:
        """A persistent worker of a DataLoader hears of an epoch only through the shifts."""
        if not _TELLS_EPOCH:
            return self.epoch + sum(self.shifts) + self.repeats
        shifts = self.shifts
        # A worker shifts by its number after the epoch has; that must not change what is drawn.
        worker = sys.modules["torch"].utils.data.get_worker_info() if "torch.utils.data" in sys.modules else None
        if worker and shifts[-1:] == (worker.id,):
            shifts = shifts[:-1]
        return (shifts[-1] if shifts else self.epoch) + self.repeats  # some releases leave earlier shifts behind

    def shift_rngs(self, value: int) -> "Source":
        return replace(self, shifts=(*self.shifts, value))

    def shuffle_data_sources(self, generator: np.random.Generator) -> "Source":
        # Older `datasets` tells a source of the epoch only through the generator with which it shuffles.
        shifted = self if _TELLS_EPOCH else self.shift_rngs(int(deepcopy(generator).integers(1 << 30)))
        if self.keeps_order:
            return replace(shifted)
        return shifted._of_places(deepcopy(generator).permutation(self.num_shards).tolist())

    def shard_data_sources(self, num_shards: int, index: int, contiguous: bool = True) -> "Source":
        return self._of_places(self.split_shard_indices_by_worker(num_shards, index, contiguous=contiguous))

    def reshard_data_sources(self) -> "Source":
        return replace(self)

    def _of_places(self, places: list[int]) -> "Source":
        return replace(self, reading=self.reading.of(places), whole=None)
