"""One run that writes a dataset: its locks, its runner, and its scratch folders."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.folder import OutFolder
from paracrawl_builder.dataset.plan import Plan
from paracrawl_builder.engine import Runner
from paracrawl_builder.engine.scratch import Scratch
from paracrawl_builder.store.store import Store


@dataclass(frozen=True)
class Session:
    out: OutFolder
    store: Store
    runner: Runner
    scratch: Scratch  # in the store, unless that is read-only
    shard_scratch: Scratch  # on OUT's file system, so that shards need no copying

    def runner_for(self, purposes: Sequence[str], *identity: Any, scratch: Scratch | None = None) -> Runner:
        """How work is cut depends on the budget, so results from another budget do not fit."""
        return self.runner.at((scratch or self.scratch).claim(purposes, identity, self.runner.budget))

    def purposes(self, work: str, plans: Iterable[Plan]) -> list[str]:
        return [self.scratch.for_dataset(f"{work} for {plan.view.command} {plan.config}") for plan in plans]

    def release(self, purposes: Sequence[str]) -> None:
        self.scratch.release(purposes)
        self.shard_scratch.release(purposes)


@contextmanager
def session_for(out: Path, store: Store, options: Options, shows_progress: bool) -> Iterator[Session]:
    folder = OutFolder(out)
    scratch = Scratch(folder.scratch if store.is_read_only else store.scratch, out)
    runner = Runner.of(options, scratch.root, shows_progress)
    # Workers are stopped before the locks go, and also if the folders cannot be opened.
    with closing(runner), folder.opened(store.folder), store.opened(), closing(runner):
        yield Session(folder, store, runner, scratch, Scratch(folder.scratch, out))
