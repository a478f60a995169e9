"""Aligned sentences: the rows from which both paragraphs and documents are made, whichever source they have."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from paracrawl_builder.files.batches import group_bounds
from paracrawl_builder.filters.judge import has_bicleaner
from paracrawl_builder.index.tmx_units import SIDES
from paracrawl_builder.pairing.links import Links
from paracrawl_builder.store.store import Corpus
from paracrawl_builder.store.units import UnitRange
from paracrawl_builder.tasks.runner import Runner
from paracrawl_builder.tasks.shuffle import Runs, RunWriter, mixed
from paracrawl_builder.tasks.task import Job, Task

# Each side has its sentence and these columns. Besides, `key` is the same for all sentences of one pair of pages.
PLACE_COLUMNS = ("url", "start", "end", "line", "last_line")


@dataclass(frozen=True)
class StoredSentences:
    runs: Runs

    @classmethod
    def find(cls, corpus: Corpus, min_bicleaner: float | None, scratch: Path, runner: Runner) -> "StoredSentences":
        links, budget = Links.find(corpus, scratch, runner), runner.budget
        ranges = enumerate(corpus.units.ranges(budget.tasks(corpus.units.size + links.size)))
        tasks = [
            Task(scratch / f"linked-{n}", _link, (links, each, min_bicleaner, budget.buffer)) for n, each in ranges
        ]
        return cls(Runs.of(runner.run("link sentences", tasks)))

    @property
    def size(self) -> int:
        return self.runs.size

    def read(self, job: Job, start: int, end: int, limit: int) -> Iterator[pa.RecordBatch]:
        """Whole page pairs. Of several versions of their pages in the crawl, the two with most sentences."""
        for batch in self.runs.read(start, end, limit // 2, ordered=False):
            key, source, target = (batch[name].to_numpy() for name in ("key", "source_place", "target_place"))
            order = np.lexsort((batch["unit"].to_numpy(), target, source, key))
            bounds = group_bounds(key[order], source[order], target[order])
            pairs = key[order[bounds[:-1]]]
            ranking = np.lexsort((-np.diff(bounds), pairs))
            chosen = np.zeros(len(pairs), bool)
            chosen[ranking[group_bounds(pairs[ranking])[:-1]]] = True
            yield batch.take(order[np.repeat(chosen, np.diff(bounds))])


def _link(job: Job, links: Links, units: UnitRange, min_bicleaner: float | None, limit: int) -> None:
    table = pa.concat_batches([batch for _, batch in units.read(["id", "score", *SIDES])])
    with RunWriter(job.folder, limit) as runs:
        for batch in links.read(units.start, units.end):
            rows = table.take(batch["key"].to_numpy() - units.start)
            columns = {
                "key": mixed(batch["source_key"].to_numpy(), batch["target_key"].to_numpy()),
                "unit": batch["key"],
                **{name: batch[name] for name in ("shared_units", "pairing_strength")},
                **{name: rows[name] for name in rows.schema.names},
                **{f"{side}_{name}": batch[f"{side}_{name}"] for side in SIDES for name in (*PLACE_COLUMNS, "place")},
            }
            linked = pa.record_batch(columns)
            runs.add(linked.filter(has_bicleaner(rows["score"], min_bicleaner)) if min_bicleaner else linked)
