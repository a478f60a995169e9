"""A Dask cluster that is already running. Dask itself reruns the tasks of a lost worker."""

import time
from collections.abc import Iterable, Iterator

from paracrawl_builder.errors import OptionError, RunError, import_extra
from paracrawl_builder.options.running import Running
from paracrawl_builder.tasks.budget import Budget
from paracrawl_builder.tasks.engines.futures import feed
from paracrawl_builder.tasks.task import Task

# Long enough for an adaptive cluster to get nodes from a queue.
PATIENCE_SECONDS = 900


class DaskEngine:
    def __init__(self, running: Running, budget: Budget) -> None:
        if not running.scheduler:
            raise OptionError("--engine dask needs --scheduler, such as tcp://127.0.0.1:8786")
        self._distributed = import_extra("distributed", "dask")
        try:
            self._client = self._distributed.Client(running.scheduler, set_as_default=False)
        except OSError as error:
            raise RunError(f"No Dask scheduler answers at {running.scheduler}: {error}") from error
        self._workers = budget.workers

    def execute(self, tasks: Iterable[Task]) -> Iterator[Task | None]:
        executor = self._client.get_executor(pure=False)
        staffed = time.monotonic()
        try:
            # No more than the budget's workers at once, however large the cluster is.
            for task in feed(lambda task: executor.submit(Task.run, task), tasks, self._workers):
                if task or self._client.nthreads():
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > PATIENCE_SECONDS:
                    raise RunError("The Dask cluster has no workers. Start some, and run the same command again.")
                yield task
        except (self._distributed.KilledWorker, self._distributed.CancelledError, ConnectionError) as error:
            raise RunError(f"Dask gave up on a task ({error}). Run the same command again to go on.") from error

    def close(self) -> None:
        self._client.close()
