"""A converted test set, as a split of one of the three published views."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import Options
from paracrawl_builder.engine import Job, Tally
from paracrawl_builder.names import SIDES, Config
from paracrawl_builder.rows.pipeline import Part
from paracrawl_builder.rows.rows import ROWS
from paracrawl_builder.sources.testsets.convert import TestRows
from paracrawl_builder.store.store import Store
from paracrawl_builder.views.contexts.published import PublishedContexts
from paracrawl_builder.views.view import NUMBER, TEXT, Inputs, Order, Rendering

_EXTRAS = {"target_variants": pa.list_(TEXT), "document_id": TEXT, "segment_id": NUMBER}
_EXTRAS |= {"antecedent_distance": NUMBER, "pronoun": TEXT}
_ROWS_AT_ONCE = 1000


@dataclass(frozen=True)
class TestSet(Part):
    rows: TestRows
    name: str  # of its split
    licence: None = None

    @property
    def split(self) -> str:
        return self.name

    @property
    def is_test_set(self) -> bool:
        return True

    def batches(self, job: Job) -> Iterator[pa.RecordBatch]:
        columns: dict[str, Any] = {**self.rows.columns, **self.rows.overlapping}
        for first in range(0, len(self.rows.columns["source"]), _ROWS_AT_ONCE):
            some = slice(first, first + _ROWS_AT_ONCE)
            yield pa.record_batch(
                {name: pa.array(each[some], _EXTRAS.get(name, TEXT)) for name, each in columns.items()}
            )


class TestSetContexts(PublishedContexts):
    command = "testset"
    options = ()

    def __init__(self, name: str, test_set: TestSet, arguments: str) -> None:
        super().__init__(name)
        self._test_set, self._arguments = test_set, arguments

    def columns(self, options: Options) -> pa.Schema:
        extras = [(name, kind) for name, kind in _EXTRAS.items() if name in self._test_set.rows.columns]
        return pa.schema([*super().columns(options), *extras])

    def find_inputs(self, config: Config, options: Options, store: Store) -> Inputs:
        return self._test_set

    def splits(self, options: Options) -> Sequence[str]:
        return [self._test_set.split]

    def input_names(self, inputs: Any) -> list[str]:
        return [digest([self._test_set.rows.columns[side] for side in SIDES])]

    def arguments(self, config: Config, inputs: Any) -> str:
        return self._arguments

    def render(self, order: Order) -> Rendering:
        tally = Tally()
        for config in order.configs:
            tally.count((ROWS, config.view), "no translation", self._test_set.rows.untranslated)
        return Rendering([self._test_set], tally)
