"""Slurm, through its own commands. Tasks are dealt out to job arrays as they come, and again if a job ends early."""

import getpass
import os
import pickle
import shlex
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from paracrawl_builder.core.options import Option, Options, text
from paracrawl_builder.engine.budget import Budget
from paracrawl_builder.engine.slurm_job import raise_failure, run_job
from paracrawl_builder.engine.step import Task
from paracrawl_builder.errors import RunError

MAX_ARRAY = 1000  # Slurm's default MaxArraySize
ATTEMPTS = 3  # at one task, in a row and without progress
MOST_SILENCES = 60  # of squeue, in a row
_MOST_CORES = 16  # of one job; the process that takes what they inflate could not keep up with more
_BACKLOG = 4  # tasks for each worker that may wait before no more are made
_JOB_PROGRAM = f"from {run_job.__module__} import run_job; run_job()"
_KEPT_VARIABLES = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT")


def _flags(value: Any) -> tuple[str, ...]:
    return tuple(shlex.split(value) if isinstance(value, str) else map(text, value))


SLURM_ACCOUNT = Option("slurm_account", text, None, "slurm: the account to charge", "NAME")
SLURM_PARTITION = Option("slurm_partition", text, None, "slurm: the partition", "NAME")
SLURM_TIME = Option("slurm_time", text, "24:00:00", "slurm: each job's time limit, as sbatch takes it", "TIME")
SLURM_FLAGS: Option[tuple[str, ...]] = Option(
    "slurm_flags", _flags, (), "slurm: further flags for sbatch, as in --slurm-flags='--qos=long'", "FLAGS"
)
SLURM_OPTIONS: tuple[Option[Any], ...] = (SLURM_ACCOUNT, SLURM_PARTITION, SLURM_TIME, SLURM_FLAGS)


@dataclass(frozen=True)
class _Job:
    name: str  # as squeue lists it
    tasks: list[Task]  # that it runs in turn
    file: Path  # that has them
    saved_before: list[str]  # by the first of them, when the job was submitted


class SlurmEngine:
    def __init__(self, options: Options, budget: Budget, logs: Path) -> None:
        if not shutil.which("sbatch"):
            raise RunError("--engine slurm needs sbatch on PATH: run the build on a node of the cluster")
        self._options, self._budget, self._logs = options, budget, logs
        self._jobs: list[_Job] = []
        self._silences = 0

    @property
    def cores(self) -> int:
        """Those of the smallest node."""
        partition = self._options[SLURM_PARTITION]
        listed = _call("sinfo", "--noheader", "--format=%c", *([f"--partition={partition}"] if partition else []))
        sizes = [int(word.rstrip("+")) for word in listed.stdout.split() if word.rstrip("+").isdecimal()]
        return min(min(sizes, default=1), _MOST_CORES)

    def execute(self, tasks: Iterable[Task]) -> Iterator[Task | None]:
        coming, began = iter(tasks), time.monotonic()
        waiting: list[Task] = []
        unfinished: dict[Path, Task] = {}
        failures: Counter[Path] = Counter()
        files: list[Path] = []
        is_exhausted = has_repeated = False
        while unfinished or not is_exhausted:
            # Quick steps end quickly, and long ones leave the scheduler in peace.
            next_look = time.monotonic() + min(0.5 + (time.monotonic() - began) / 20, 60)
            if not is_exhausted and len(waiting) < _BACKLOG * self._budget.workers:
                made, is_exhausted = _made_until(coming, next_look)
                waiting += made
                unfinished |= {task.folder: task for task in made}
            if waiting and len(self._jobs) < self._budget.workers:
                files += self._submit([task for task in waiting if task.folder in unfinished])
                waiting = []
            if unfinished:
                time.sleep(max(next_look - time.monotonic(), 0))
            ended = self._take_ended()
            for task in [task for task in unfinished.values() if task.done(checked=False)]:
                yield unfinished.pop(task.folder)
            yield None
            for file in files:
                raise_failure(file)
            for job in ended:
                left = self._left_of(job, unfinished, failures)
                waiting, has_repeated = waiting + left, has_repeated or bool(left)
        # Jobs that are still listed are about to end, unless they were submitted again for nothing.
        if not has_repeated:
            self._jobs = []
        self.close()

    def _left_of(self, job: _Job, unfinished: dict[Path, Task], failures: Counter[Path]) -> list[Task]:
        """A job that reached its time limit has failed only if it got no further than the one before."""
        left = [task for task in job.tasks if task.folder in unfinished]
        if left and left[0] is job.tasks[0]:
            task = left[0]
            failures[task.folder] = failures[task.folder] + 1 if task.saved_state() == job.saved_before else 0
            if failures[task.folder] >= ATTEMPTS and not task.awaited():
                raise_failure(job.file)
                raise RunError(
                    f"Slurm ended a task {ATTEMPTS} times before it had saved anything, perhaps at --slurm-time or "
                    f"--memory. Its log is {job.file.parent / job.name}.log. Run the same command again to go on."
                )
        return left

    def _submit(self, tasks: list[Task]) -> list[Path]:
        """Short tasks share a job, since each job waits in the queue. Returns the files of the jobs."""
        files: list[Path] = []
        for cores, alike in groupby(sorted(tasks, key=lambda task: -task.step.cores), key=lambda task: task.step.cores):
            own, folder = list(alike), self._logs / os.urandom(6).hex()
            size = min(len(own), max(self._budget.workers - len(self._jobs), 1), MAX_ARRAY)
            shares = {folder / str(number): own[number::size] for number in range(size)}
            folder.mkdir(parents=True)
            for file, share in shares.items():
                file.write_bytes(pickle.dumps(share))
            saved = {file: share[0].saved_state() for file, share in shares.items()}
            array = self._sbatch(folder, size, cores)
            self._jobs += [_Job(f"{array}_{file.name}", share, file, saved[file]) for file, share in shares.items()]
            files += shares
        return files

    def _sbatch(self, folder: Path, size: int, cores: int) -> str:
        settings = {
            "job-name": "paracrawl-context",
            "array": f"0-{size - 1}",
            "nodes": 1,
            "ntasks": 1,
            "cpus-per-task": cores,
            "mem": f"{self._budget.memory_for(cores) >> 20}M",
            "time": self._options[SLURM_TIME],
            "account": self._options[SLURM_ACCOUNT],
            "partition": self._options[SLURM_PARTITION],
            "output": f"{str(folder).replace('%', '%%')}/%A_%a.log",
            "wrap": "exec " + shlex.join([sys.executable, "-c", _JOB_PROGRAM, str(folder)]),
        }
        own_flags = self._options[SLURM_FLAGS]
        if any(flag.startswith("--mem") and not flag.startswith("--mem-bind") for flag in own_flags):
            del settings["mem"]  # sbatch takes only one way of asking for memory
        flags = [f"--{name}={value}" for name, value in settings.items() if value is not None]
        answer = _call("sbatch", "--parsable", *flags, *own_flags)
        if answer.returncode:
            raise RunError(f"sbatch refused the jobs: {answer.stderr.strip()}")
        return answer.stdout.split()[-1].partition(";")[0]

    def _take_ended(self) -> list[_Job]:
        """By squeue, since sacct fails on clusters without accounting."""
        if not self._jobs:
            return []
        answer = _call("squeue", "--noheader", "--all", "--array", "--format=%i", f"--user={getpass.getuser()}")
        self._silences = self._silences + 1 if answer.returncode else 0
        if self._silences > MOST_SILENCES:
            raise RunError(f"squeue keeps failing: {answer.stderr.strip()}. Run the same command again to go on.")
        queued = set(answer.stdout.split())
        ended = [] if answer.returncode else [job for job in self._jobs if job.name not in queued]
        self._jobs = [job for job in self._jobs if answer.returncode or job.name in queued]
        return ended

    def close(self) -> None:
        arrays, self._jobs = {job.name.partition("_")[0] for job in self._jobs}, []
        if arrays:
            _call("scancel", *arrays)


def _made_until(coming: Iterator[Task], deadline: float) -> tuple[list[Task], bool]:
    """And whether those were the last. Making a task can take long, as when it is cut from a TMX."""
    made = []
    for task in coming:
        made.append(task)
        if time.monotonic() > deadline:
            return made, False
    return made, True


def _call(*command: str) -> subprocess.CompletedProcess[str]:
    """Without what says that this process is itself in a job, or changes what the commands list."""
    prefixes = ("SLURM_", "SQUEUE_", "SINFO_", "SCANCEL_")
    env = {name: each for name, each in os.environ.items() if name in _KEPT_VARIABLES or not name.startswith(prefixes)}
    return subprocess.run(command, capture_output=True, text=True, check=False, env=env)
