"""How `--memory` and `--workers` are shared out."""

import math
import os
from dataclasses import dataclass

from paracrawl_builder.errors import OptionError
from paracrawl_builder.options.running import Running

MB = 1_000_000
PROCESS = 130 * MB  # an interpreter with NumPy, Arrow and lxml loaded
LEAST_WORKER = 420 * MB  # that, and room for the largest record allowed
DEFAULT_MEMORY, DEFAULT_WORKER = 4000 * MB, 500 * MB
DEFAULT_CLUSTER_WORKERS, DEFAULT_CLUSTER_WORKER = 32, 2000 * MB
SMALLEST_TASK = 8 * MB
MOST_TASKS = 4000  # past that, each task works through its share in turns


@dataclass(frozen=True)
class Budget:
    workers: int
    memory: int  # for each worker
    cores: int  # as many as the workers, or more if the memory allows no more workers

    @classmethod
    def of(cls, running: Running) -> "Budget":
        if running.engine != "local":
            workers, each = running.workers or DEFAULT_CLUSTER_WORKERS, DEFAULT_CLUSTER_WORKER
        else:
            cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
            workers, each = running.workers or cores, DEFAULT_WORKER
        memory = (max(DEFAULT_MEMORY, PROCESS + each * workers) if running.memory is None else running.memory) - PROCESS
        if memory < LEAST_WORKER:
            raise OptionError(f"memory: a build needs at least {(PROCESS + LEAST_WORKER) // MB}MB")
        fitting = min(workers, memory // LEAST_WORKER)
        return cls(fitting, memory // fitting, workers)

    @property
    def spare(self) -> int:
        """Bytes that a task may hold in all."""
        return self.memory - PROCESS

    @property
    def buffer(self) -> int:
        """Bytes of rows that a task may gather at once: sorting and joining them makes several copies."""
        return min(self.spare // 8, 512 * MB)

    def buffer_for(self, size: float) -> int:
        """As `buffer`, but no more than work of this size gains from: small runs sort faster, and only many cost."""
        return min(self.buffer, max(int(size) // 64, 32 * MB))

    def tasks(self, size: float, share: int = 1) -> int:
        """Into how many tasks to cut `size` bytes of work, if it is one of `share` such lists that run together."""
        enough = min(math.ceil(8 * self.workers / share), math.ceil(size / SMALLEST_TASK))
        return max(1, enough, min(math.ceil(size / self.buffer), MOST_TASKS))
