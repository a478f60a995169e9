"""What every view is given to work with, and what it hands back."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paracrawl_builder.filters.judge import Judge
from paracrawl_builder.names import Config, Pair
from paracrawl_builder.options import Options
from paracrawl_builder.store.store import Store
from paracrawl_builder.tasks.runner import Runner
from paracrawl_builder.tasks.tally import Tally
from paracrawl_builder.tasks.task import Done


@dataclass(frozen=True)
class Work:
    runner: Runner
    store: Store
    scratch: Path  # on the store's file system; both folders are named for the inputs and options
    shards: Path  # on OUT's file system, for tasks that write Parquet

    def judge(self, pair: Pair, options: Options) -> Judge:
        threads = self.runner.budget.cores if self.runner.is_local else 1
        return Judge.of(pair, options.filters, self.store.scores, threads)


@dataclass(frozen=True)
class Rendered:
    config: Config
    splits: dict[str, list[Path]]
    tally: Tally
    tables: dict[str, Any] = field(default_factory=dict)  # for the report


def shards_of(results: Iterable[Done], name: str) -> list[Path]:
    return [done.folder / f"{name}.parquet" for done in results if f"{name}.parquet" in done.sizes]
