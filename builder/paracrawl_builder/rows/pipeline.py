"""The one pipeline. Whatever command or call asks for rows, and wherever they come from, they go through it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from paracrawl_builder.core.arrays import is_list
from paracrawl_builder.core.options import Options
from paracrawl_builder.core.text.tokens import as_text
from paracrawl_builder.engine import Job, Tally
from paracrawl_builder.names import Config
from paracrawl_builder.rows.filters.scored import Scored
from paracrawl_builder.rows.registry import STAGES
from paracrawl_builder.rows.rows import ROWS, Rows, Trip
from paracrawl_builder.rows.stage import Request, Shaping, Stage


class Part(ABC):
    """Some of a config's rows as they are before the pipeline. A frozen dataclass, which is sent to a worker."""

    @abstractmethod
    def batches(self, job: Job) -> Iterator[pa.RecordBatch]:
        """With neutral names, and the same every time."""

    @property
    def weight(self) -> float:
        return 1

    @property
    def split(self) -> str:
        return "train"

    @property
    def is_test_set(self) -> bool:
        return False


class Offer(NamedTuple):
    """What rows are like before the pipeline."""

    columns: pa.Schema
    names: Mapping[str, str]  # the final ones, by the neutral ones
    made: Options  # the limits that they keep already
    spare: Sequence[pa.Field] = ()  # columns that stages can have too


@dataclass(frozen=True)
class Pipeline:
    config: Config
    stages: tuple[Stage, ...]
    columns: pa.Schema  # that are written, unless a stage changes them
    names: Mapping[str, str]  # that they are written under
    limits: Options  # that finished rows keep
    honoured: frozenset[str]  # the names of the options that it was made with
    scores: Path

    @classmethod
    def of(cls, config: Config, options: Options, rows: "Offer", scores: Path) -> "Pipeline":
        """Refuses an option whose stage does not fit these rows."""
        available = pa.schema([*rows.columns, *rows.spare])
        stages: list[Stage] = []
        limits, honoured = rows.made, set[str]()
        for kind in STAGES:
            # Sentences that a filter has taken out must not leave a row that breaks a limit.
            is_due_again = kind.is_limit and kind.option in rows.made and any(each.drops_sentences for each in stages)
            if kind.unfit(available) or not (kind.option in options or is_due_again):
                continue
            honoured.add(kind.option.name)
            if stage := kind.of((rows.made | options)[kind.option], Request(config, options, rows.made, tuple(stages))):
                stages.append(stage)
                honoured |= {option.name for option in kind.other_options}
                limits |= options.only([kind.option] if kind.is_limit else [])
        for kind in STAGES:
            if kind.option.name not in honoured:
                options.refuse([kind.option], config, kind.unfit(available) or "")
        return cls(config, tuple(stages), rows.columns, rows.names, limits, frozenset(honoured), scores)

    @property
    def identity(self) -> Any:
        return [(stage.name, stage.version, stage.depends_on) for stage in self.stages]

    @cached_property
    def neutral_schema(self) -> pa.Schema:
        return reduce(lambda columns, stage: stage.schema(columns), self.stages, self.columns)

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema([each.with_name(self.names.get(each.name, each.name)) for each in self.neutral_schema])

    def with_stages(self, stages: Iterable[Stage]) -> "Pipeline":
        return replace(self, stages=tuple(stages))

    def split_after(self, count: int) -> tuple["Pipeline", "Pipeline"]:
        """So many stages, and the rest."""
        first = self.with_stages(self.stages[:count])
        return first, replace(self, stages=self.stages[count:], columns=first.neutral_schema)

    def trip(self, part: Part, number: int, tally: Tally, threads: int) -> Trip:
        return Trip(self.config, number, tally, self.scores, part.split, part.is_test_set, threads)

    def run(self, batch: pa.RecordBatch, trip: Trip) -> Rows:
        rows = Rows.of(batch, trip)
        for stage in self.stages:
            if len(rows) and (isinstance(stage, Shaping) or not trip.is_test_set):
                rows = stage.apply(rows)
        return rows

    def finished(self, rows: Rows) -> pa.RecordBatch:
        """Counts the rows, of which there must be some, as kept, and gives them their final columns."""
        rows.count_as_kept()
        columns = [rows[each.name] if is_list(each) else as_text(rows[each.name]) for each in self.neutral_schema]
        return pa.record_batch(columns, schema=self.schema)

    def remarks(self, tally: Tally) -> list[str]:
        lost = tally[ROWS, self.config.view]
        return [f"{self.config}: {remark}" for stage in self.stages if (remark := stage.remark(lost))]

    def hides(self, name: str) -> bool:
        return any(stage.hides(pa.array([name]))[0] for stage in self.stages)

    @property
    def keeps_rows(self) -> bool:
        return all(stage.keeps_rows for stage in self.stages)

    @property
    def needs_order(self) -> bool:
        return any(stage.needs_order for stage in self.stages)

    @property
    def is_slow(self) -> bool:
        return any(isinstance(stage, Scored) for stage in self.stages)

    @property
    def uses_every_core(self) -> bool:
        return any(isinstance(stage, Scored) and stage.uses_every_core for stage in self.stages)
