"""Runs lists of tasks on an engine, skipping those that are done."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import TracebackType
from typing import Protocol

from tqdm import tqdm

from paracrawl_builder.errors import OptionError, RunError
from paracrawl_builder.files.commit import remove_partials
from paracrawl_builder.options.running import Running
from paracrawl_builder.tasks.budget import Budget
from paracrawl_builder.tasks.engines.local import LocalEngine, in_this_process
from paracrawl_builder.tasks.task import Done, Task

BAR = "{desc:<22}{percentage:3.0f}%|{bar:30}| {elapsed}<{remaining}"


class _Bar(tqdm):
    monitor_interval = 0  # its thread would be running when workers are forked


class Engine(Protocol):
    def execute(self, tasks: Iterable[Task]) -> Iterator[Task | None]:
        """Yields each task when it is done, and None about once a second while it waits."""

    def close(self) -> None:
        """Stops whatever still runs."""


def _engine(running: Running, budget: Budget, scratch: Path) -> Engine:
    if running.scheduler and running.engine != "dask":
        raise OptionError("scheduler is for --engine dask")
    if (running.slurm_account or running.slurm_partition) and running.engine != "slurm":
        raise OptionError("slurm_account and slurm_partition are for --engine slurm")
    if running.engine == "slurm":
        from paracrawl_builder.tasks.engines.slurm import SlurmEngine

        return SlurmEngine(running, budget, scratch / "slurm")
    if running.engine == "dask":
        from paracrawl_builder.tasks.engines.dask import DaskEngine

        return DaskEngine(running, budget)
    return LocalEngine(budget)


class Runner:
    """A context manager. `scratch` takes the engine's own files, and must be visible to every worker."""

    def __init__(self, running: Running, scratch: Path, progress: bool = False) -> None:
        self.budget = Budget.of(running)
        self.is_local = running.engine == "local"
        self._engine = _engine(running, self.budget, scratch)
        self._progress = progress

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        self._engine.close()

    def run(self, label: str, tasks: Iterable[Task], total: float | None = None, alone: bool = False) -> list[Done]:
        """Results come in the order of `tasks`. A generator is consumed as workers come free; give its total weight.

        `alone` is for tasks that each use a whole machine: on this one, they run in turn and in this process.
        """
        order: list[Path] = []
        results: dict[Path, Done] = {}
        waiting: dict[Path, Task] = {}
        swept: set[Path] = set()
        finished = 0.0
        if isinstance(tasks, Sequence):
            total = sum(task.weight for task in tasks)

        def unfinished() -> Iterator[Task]:
            nonlocal finished
            for task in tasks:
                order.append(task.folder)
                if task.folder.parent not in swept:
                    swept.add(task.folder.parent)
                    remove_partials(task.folder.parent)
                if done := Done.load(task.folder):
                    results[task.folder] = done
                    finished += task.weight
                else:
                    waiting[task.folder] = task
                    yield task

        with _Bar(
            total=1.0,
            desc=label,
            bar_format=BAR,
            mininterval=0.2 if sys.stderr.isatty() else 30,
            disable=not (self._progress and total),
        ) as bar:

            def show(running: bool = True) -> None:
                some = list(waiting.values())[:256] if running and not bar.disable else ()
                partly = sum(each.weight * each.progress() for each in some)
                bar.update(max(0, min((finished + partly) / (total or 1), 0.99) - bar.n))

            try:
                here = alone and self.is_local
                for task in in_this_process(unfinished(), show) if here else self._engine.execute(unfinished()):
                    if task:
                        results[task.folder] = _result(task)
                        finished += waiting.pop(task.folder).weight
                    show(running=not task)
            except BaseException:
                self._engine.close()
                for folder in swept:
                    remove_partials(folder)
                raise
            bar.n = 1.0
        return [results[folder] for folder in order]


def _result(task: Task) -> Done:
    if done := Done.load(task.folder):
        return done
    raise RunError(f"A worker finished {task.folder}, but it is not here. All workers must share this file system.")
