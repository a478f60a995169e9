"""A Dask cluster that is already running. Dask itself reruns the tasks of a lost worker."""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from typing import Any

from paracrawl_builder.core.options import Option, Options, text
from paracrawl_builder.engine.budget import Budget
from paracrawl_builder.engine.futures import feed
from paracrawl_builder.engine.step import Task
from paracrawl_builder.errors import RunError, import_extra

# Long enough for an adaptive cluster to get nodes from a queue.
PATIENCE_SECONDS = 900
SCHEDULER = Option("scheduler", text, None, "dask: the scheduler's address", "ADDRESS")


class _Outcome(Future[None]):
    """Ends when a future of Dask's does, and asks the cluster for nothing until it is asked itself.

    Dask's own executor fetches results in the background, and prints a traceback if the client is closed meanwhile.
    """

    def __init__(self, remote: Any) -> None:
        super().__init__()
        self._remote = remote
        remote.add_done_callback(lambda _: self.set_result(None))

    def result(self, timeout: float | None = None) -> None:
        self._remote.result(timeout)


class DaskEngine:
    cores = 1

    def __init__(self, options: Options, budget: Budget) -> None:
        address = options[SCHEDULER]
        self._distributed = import_extra("distributed", "dask")
        try:
            self._client = self._distributed.Client(address, set_as_default=False)
        except OSError as error:
            raise RunError(f"No Dask scheduler answers at {address}: {error}") from error
        self._workers = budget.workers

    def execute(self, tasks: Iterable[Task]) -> Iterator[Task | None]:

        staffed = time.monotonic()
        try:
            # No more than the budget's workers at once, however large the cluster is.
            for task in feed(self._submit, tasks, self._workers):
                if task or self._client.nthreads():
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > PATIENCE_SECONDS:
                    raise RunError("The Dask cluster has no workers. Start some, and run the same command again.")
                yield task
        except (self._distributed.KilledWorker, self._distributed.CancelledError, ConnectionError) as error:
            raise RunError(f"Dask gave up on a task ({error}). Run the same command again to go on.") from error

    def _submit(self, task: Task) -> Future[None]:
        return _Outcome(self._client.submit(Task.run, task, pure=False))

    def close(self) -> None:
        self._client.close()
