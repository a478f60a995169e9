"""How `--memory` and `--workers` are shared out."""

import math
import os
from dataclasses import dataclass

from paracrawl_builder.core.options import Option, Options, byte_size, choice, whole
from paracrawl_builder.errors import OptionError

MB = 1_000_000
PROCESS = 130 * MB  # an interpreter with NumPy, Arrow and lxml loaded
LEAST_WORKER = 420 * MB  # that, and room for the largest record allowed
DEFAULT_MEMORY, DEFAULT_WORKER = 4000 * MB, 500 * MB
DEFAULT_CLUSTER_WORKERS, DEFAULT_CLUSTER_WORKER = 32, 2000 * MB
FURTHER_CORE = 100 * MB  # of a task that inflates on several
SMALLEST_TASK = 8 * MB

TASKS_PER_WORKER = 8  # so that the last to finish does not keep the others waiting for long
COPIES = 8  # sorting and joining a buffer of rows makes several
LARGEST_BUFFER = 512 * MB

ENGINE = choice("engine", ["local", "slurm", "dask"], "local", "who runs the tasks")
WORKERS = Option("workers", whole(1), None, "tasks at once (every core; 32 on a cluster), if the memory allows")
MEMORY = Option(
    "memory", byte_size, None, "for all processes together (0.5GB a worker, 2GB on a cluster; at least 4GB)", "SIZE"
)


@dataclass(frozen=True)
class Budget:
    workers: int
    memory: int  # for each worker
    cores: int  # for a task that runs alone: as many as the workers that were asked for; on a cluster, one
    tasks_per_worker: int = TASKS_PER_WORKER

    @classmethod
    def of(cls, options: Options) -> "Budget":
        is_local = options[ENGINE] == "local"
        workers = options[WORKERS] or (_cores() if is_local else DEFAULT_CLUSTER_WORKERS)
        memory = options[MEMORY]
        if memory is None:
            memory = max(DEFAULT_MEMORY, PROCESS + workers * (DEFAULT_WORKER if is_local else DEFAULT_CLUSTER_WORKER))
        for_workers = memory - PROCESS
        if for_workers < LEAST_WORKER:
            raise OptionError(f"memory: a build needs at least {(PROCESS + LEAST_WORKER) // MB}MB")
        fitting = min(workers, for_workers // LEAST_WORKER)
        return cls(fitting, for_workers // fitting, workers if is_local else 1)

    @property
    def busy_cores(self) -> int:
        """Of this machine, for which the memory suffices."""
        return min(self.workers, self.cores)

    def memory_for(self, cores: int) -> int:
        """That a cluster is asked for, for a task with so many."""
        return self.memory + (cores - 1) * FURTHER_CORE

    @property
    def spare(self) -> int:
        """Bytes that a task may hold in all."""
        return self.memory - PROCESS

    @property
    def buffer(self) -> int:
        """Bytes of rows that a task may gather at once."""
        return min(self.spare // COPIES, LARGEST_BUFFER)

    def tasks(self, size: float, share: int = 1) -> int:
        """Into how many tasks to cut `size` bytes of work, if it is one of `share` such lists that run together.

        Each task reads from every task of the step before. So their number grows only as the root of the work, and
        only up to a few for each worker. A task goes through its share in turns.
        """
        workers, worthwhile = math.ceil(self.workers / share), math.ceil(size / SMALLEST_TASK)
        rounds = min(math.ceil(math.sqrt(2 * worthwhile) / workers), self.tasks_per_worker)
        return max(min(rounds * workers, worthwhile), 1)

    def turns(self, size: float) -> int:
        """Into how many pieces to cut `size` bytes for each to fit the buffer: equally many for each task."""
        tasks = self.tasks(size)
        return tasks * max(math.ceil(size / self.buffer / tasks), 1)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
