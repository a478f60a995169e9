"""Runs lists of steps on an engine, skipping those that are done."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol, TypeVar

from tqdm import tqdm

from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import AnyOptions, Options
from paracrawl_builder.engine.budget import ENGINE, MEMORY, WORKERS, Budget
from paracrawl_builder.engine.dask import SCHEDULER, DaskEngine
from paracrawl_builder.engine.local import LocalEngine, in_this_process
from paracrawl_builder.engine.slurm import SLURM_OPTIONS, SlurmEngine
from paracrawl_builder.engine.step import Done, Result, Step, Task
from paracrawl_builder.errors import OptionError, RunError
from paracrawl_builder.files.commit import remove_partials

RUNNING: AnyOptions = (WORKERS, MEMORY, ENGINE, SCHEDULER, *SLURM_OPTIONS)  # none of them changes the rows
_MOST_WATCHED = 256  # tasks whose progress is looked up
Key = TypeVar("Key")


class Engine(Protocol):
    @property
    def cores(self) -> int:
        """That one task can be given."""

    def execute(self, tasks: Iterable[Task]) -> Iterator[Task | None]:
        """Yields each task when it is done, and None about once a second while it waits."""

    def close(self) -> None:
        """Stops whatever still runs."""


def checked_engine(options: Options) -> str:
    name = options[ENGINE]
    for owner, own in {"dask": [SCHEDULER], "slurm": SLURM_OPTIONS}.items():
        if name != owner:
            options.refuse(own, f"The {name} engine", f"that is for --engine {owner}")
    if name == "dask" and SCHEDULER not in options:
        raise OptionError("--engine dask needs --scheduler, such as tcp://127.0.0.1:8786")
    return name


@dataclass(frozen=True)
class Runner:
    engine: Engine
    budget: Budget
    scratch: Path  # visible to every worker
    shows_progress: bool = False

    @classmethod
    def of(cls, options: Options, scratch: Path, shows_progress: bool = False) -> "Runner":
        """Close it after use."""
        budget, name = Budget.of(options), checked_engine(options)
        if name == "slurm":
            return cls(SlurmEngine(options, budget, scratch / "slurm"), budget, scratch, shows_progress)
        engine = DaskEngine(options, budget) if name == "dask" else LocalEngine(budget)
        return cls(engine, budget, scratch, shows_progress)

    def close(self) -> None:
        self.engine.close()

    @property
    def is_local(self) -> bool:
        return isinstance(self.engine, LocalEngine)

    def at(self, scratch: Path) -> "Runner":
        return replace(self, scratch=scratch)

    def within(self, *identity: Any) -> "Runner":
        """The same runner with a scratch folder of its own."""
        return self.at(self.scratch / digest(identity))

    def map(
        self,
        label: str,
        steps: Iterable[Step[Result]],
        alone: bool = False,
        meanwhile: Callable[[], None] | None = None,
    ) -> list[Done[Result]]:
        """Runs each step in a scratch folder, and gives the results in their order. One label is for one list.

        `alone` is for steps that each use a whole machine: on this one, they run in turn and in this process.
        `meanwhile` is work that this process may do once, while it would otherwise wait.
        """
        folder = self.scratch / label.replace(" ", "-")
        tasks = [Task(folder / f"{number:05}", step, self.budget, is_kept=False) for number, step in enumerate(steps)]
        return self._run(label, tasks, alone=alone, meanwhile=meanwhile)

    def map_groups(self, label: str, groups: Mapping[Key, Sequence[Step[Result]]]) -> dict[Key, list[Done[Result]]]:
        """As `map`, for several lists that run together."""
        results = iter(self.map(label, chain.from_iterable(groups.values())))
        return {key: list(islice(results, len(steps))) for key, steps in groups.items()}

    def fill(self, label: str, steps: Iterable[tuple[Path, Step[Result]]], total: float = 0) -> list[Done[Result]]:
        """Runs each step in the folder that comes with it, whose files get checksums.

        A generator is consumed as workers come free; give its total weight.
        """
        tasks = (Task(folder, step, self.budget, is_kept=True) for folder, step in steps)
        return self._run(label, list(tasks) if isinstance(steps, Sequence) else tasks, total)

    def _run(
        self,
        label: str,
        tasks: Iterable[Task],
        total: float = 0,
        alone: bool = False,
        meanwhile: Callable[[], None] | None = None,
    ) -> list[Done[Any]]:
        order = None
        if isinstance(tasks, Sequence):
            order, total = [task.folder for task in tasks], sum(task.step.weight for task in tasks)
            tasks = sorted(tasks, key=lambda task: -task.step.weight)
        with _Progress(label, total, self.shows_progress) as progress:
            unfinished = filter(progress.admit, tasks)
            here = alone and self.is_local
            try:
                for task in in_this_process(unfinished, progress.look) if here else self.engine.execute(unfinished):
                    if task:
                        progress.finish(task)
                    else:
                        progress.look()
                    if meanwhile:
                        meanwhile()
                        meanwhile = None
            except BaseException:
                self.close()
                for parent in progress.parents:
                    remove_partials(parent)
                raise
            for parent in () if self.is_local else progress.parents:  # of jobs that were ended
                remove_partials(parent)
            progress.n = 1.0
        return [progress.results[folder] for folder in order or progress.order]


class _Progress(tqdm):
    """What has become of one list of tasks, and its bar."""

    monitor_interval = 0  # tqdm's thread would be running when workers are forked

    def __init__(self, label: str, weight: float, shown: bool) -> None:
        layout = "{desc:<22}{percentage:3.0f}%|{bar:30}| {elapsed}<{remaining}"
        interval = 0.2 if sys.stderr.isatty() else 30
        super().__init__(total=1.0, desc=label, bar_format=layout, mininterval=interval, disable=not (shown and weight))
        self.order: list[Path] = []
        self.parents: set[Path] = set()
        self.results: dict[Path, Done[Any]] = {}
        self._waiting: dict[Path, Task] = {}
        self._weight, self._finished = weight or 1, 0.0

    def admit(self, task: Task) -> bool:
        """Whether the task is still to be run."""
        self.order.append(task.folder)
        if task.folder.parent not in self.parents:
            self.parents.add(task.folder.parent)
            remove_partials(task.folder.parent)
        if done := task.done():
            self._record(task, done)
        else:
            self._waiting[task.folder] = task
        return not done

    def finish(self, task: Task) -> None:
        if not (done := task.awaited()):
            raise RunError(f"A worker finished {task.folder}, but it is not here. All must share this file system.")
        self._record(self._waiting.pop(task.folder), done)

    def look(self) -> None:
        """At how far the running tasks have come."""
        if not self.disable:
            watched = islice(self._waiting.values(), _MOST_WATCHED)
            self._show(self._finished + sum(task.step.weight * task.progress() for task in watched))

    def _record(self, task: Task, done: Done[Any]) -> None:
        self.results[task.folder] = done
        self._finished += task.step.weight
        self._show(self._finished)

    def _show(self, weight: float) -> None:
        self.update(max(0, min(weight / self._weight, 0.99) - self.n))
