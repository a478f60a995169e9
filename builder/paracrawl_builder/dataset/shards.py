"""The step that puts one part through the pipelines of its views, and writes what comes out."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from paracrawl_builder.dataset.specimens import Specimens
from paracrawl_builder.engine import Done, Job, Step
from paracrawl_builder.files.parquet_writer import ShardWriter
from paracrawl_builder.names import SPLITS
from paracrawl_builder.rows.filters.scored import Scored
from paracrawl_builder.rows.pipeline import Part, Pipeline
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.views.view import REAL

REJECTED = "rejected"


@dataclass(frozen=True)
class WriteShards(Step[None]):
    part: Part
    number: int
    parts: int  # in all
    pipelines: Sequence[Pipeline]
    keeps_rejected: bool

    @property
    def weight(self) -> float:
        return self.part.weight

    def run(self, job: Job) -> None:
        trips = [pipeline.trip(self.part, self.number, job.tally, job.budget.cores) for pipeline in self.pipelines]
        names = [(pipeline.config.view, split) for pipeline in self.pipelines for split in (*SPLITS, REJECTED)]
        specimens = {name: Specimens(self.number, self.parts) for name in names}
        with ExitStack() as stack:
            writers = {name: stack.enter_context(ShardWriter(job.folder, "-".join(name))) for name in names}
            for batch in self.part.batches(job):
                for pipeline, trip in zip(self.pipelines, trips, strict=True):
                    trip.rejected = [] if self.keeps_rejected else None
                    rows = pipeline.run(batch, trip)
                    for split in np.flatnonzero(np.bincount(rows.splits)):
                        finished = pipeline.finished(rows.where(rows.splits == split))
                        writers[pipeline.config.view, SPLITS[split]].write(finished)
                        specimens[pipeline.config.view, SPLITS[split]].add(finished)
                    if trip.rejected:
                        writers[pipeline.config.view, REJECTED].write(_rejected_rows(trip.rejected, pipeline))
        for name, own in specimens.items():
            own.save(job.folder / _specimen_file(*name))


def _specimen_file(view: str, split: str) -> str:
    return f"specimens-{view}-{split}.arrow"


def sample_of(results: Iterable[Done[None]], view: str, split: str) -> pa.RecordBatch:
    name = _specimen_file(view, split)
    return Specimens.merged([done.folder / name for done in results if name in done.sizes])


def shards_of(results: Iterable[Done[None]], view: str, split: str) -> list[Path]:
    return [done.folder / name for done in results for name in done.sizes if name.startswith(f"{view}-{split}-")]


def _rejected_rows(rejected: list[tuple[Rows, str]], pipeline: Pipeline) -> pa.RecordBatch:
    """In their first order, each with its input, its reason and its scores. What is masked is masked here too."""
    scores = [stage.score_name for stage in pipeline.stages if isinstance(stage, Scored)]
    batches = []
    for rows, reason in rejected:
        for stage in pipeline.stages:
            rows = stage.apply(rows) if stage.rewrites_sentences else rows
        columns = {pipeline.names[name]: rows[name] for name in pipeline.columns.names}
        columns |= {"input": rows["input"], "reason": pa.repeat(reason, len(rows))}
        columns |= {name: rows[name] if name in rows else pa.nulls(len(rows), REAL) for name in scores}
        batches.append(pa.record_batch(columns))
    return pa.concat_batches(batches).take(np.argsort(np.concatenate([rows.pair_numbers for rows, _ in rejected])))
