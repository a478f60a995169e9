"""One run that writes into OUT, whichever command it is of: the locks, the runner, and the end of each config."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.files.keys import digest
from paracrawl_builder.files.source import is_remote
from paracrawl_builder.options.running import Running
from paracrawl_builder.output.entry import Entry, Origin
from paracrawl_builder.output.folder import OutFolder
from paracrawl_builder.output.summary import summary
from paracrawl_builder.store.store import Store
from paracrawl_builder.tasks.runner import Runner
from paracrawl_builder.views.work import Rendered, Work

logger = logging.getLogger("paracrawl_context")


def store_of(out: Path, running: Running) -> Store:
    store = Path(running.store or out / ".store")
    if is_remote(running.store or ""):
        raise OptionError("the store must be on a mounted file system")
    if store.resolve() == out.resolve() or store.resolve() in out.resolve().parents:
        raise OptionError("the store needs a folder of its own, which does not hold OUT")
    return Store(store)


class NoRows(InputError):
    """Nothing was kept of a config, so it is not written."""


@dataclass(frozen=True)
class Session:
    out: OutFolder
    store: Store
    runner: Runner

    def work(self, *keys: str) -> Work:
        # How tasks are cut depends on the budget, so results from another budget do not fit.
        name = digest(keys, self.runner.budget)
        return Work(self.runner, self.store, self.store.scratch / name, self.out.scratch / name)

    def add(self, rendered: Rendered, origin: Origin) -> Entry:
        splits = {name: paths for name, paths in rendered.splits.items() if paths}
        if not splits:
            raise NoRows(
                summary(str(rendered.config), rendered.tally, {}) + "\n  It has no rows, so it was not written."
            )
        return self.out.add(rendered.config, splits, origin, rendered.tally, rendered.tables)


@contextmanager
def session(out: Path, running: Running, progress: bool) -> Iterator[Session]:
    store = store_of(out, running)
    runner = Runner(running, store.scratch, progress)
    with runner, OutFolder(out).opened(store.folder) as folder, store.opened():
        try:
            yield Session(folder, store, runner)
        finally:
            runner.close()  # before scratch files and locks go
