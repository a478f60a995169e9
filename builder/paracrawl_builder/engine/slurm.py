"""Slurm, through submitit: one job array for each list of tasks."""

import getpass
import shutil
import subprocess
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from paracrawl_builder.core.options import Option, Options, text
from paracrawl_builder.engine.budget import Budget
from paracrawl_builder.engine.step import Task
from paracrawl_builder.errors import ParaCrawlError, RunError, import_extra

MAX_ARRAY = 1000  # Slurm's default MaxArraySize
ATTEMPTS = 3
MOST_SILENCES = 60  # of squeue, in a row
SLURM_OPTIONS: tuple[Option[str | None], ...] = (
    Option("slurm_account", text, None, "slurm: the account to charge", "NAME"),
    Option("slurm_partition", text, None, "slurm: the partition", "NAME"),
    Option("slurm_time", text, "24:00:00", "slurm: each job's time limit, as sbatch takes it", "TIME"),
)


class SlurmEngine:
    def __init__(self, options: Options, budget: Budget, logs: Path) -> None:
        self._submitit = import_extra("submitit", "slurm")
        if not shutil.which("sbatch"):
            raise RunError("--engine slurm needs sbatch on PATH: run the build on a node of the cluster")
        self._logs, self._workers = logs, budget.workers
        self._settings = {
            "job_name": "paracrawl-context",
            **{option.name.removeprefix("slurm_"): options[option] for option in SLURM_OPTIONS},
            "mem": f"{budget.memory >> 20}M",
            "array_parallelism": budget.workers,
        }
        self._array: str | None = None
        self._silences = 0

    def execute(self, tasks: Iterable[Task]) -> Iterator[Task | None]:
        left = list(tasks)
        for _ in range(ATTEMPTS):
            if not left:
                return
            jobs = self._submit(left)
            began, running = time.monotonic(), True
            while running:
                # Quick steps end quickly, and long ones leave the scheduler in peace.
                time.sleep(min(0.5 + (time.monotonic() - began) / 20, 60))
                running = self._is_queued()
                finished = {task.folder: task for task in left if task.done()}
                left = [task for task in left if task.folder not in finished]
                yield from finished.values()
                yield None
                _raise_failure(jobs)
            self._array = None
        if left:
            raise RunError(
                f"Slurm ended {len(left)} tasks {ATTEMPTS} times, perhaps at --slurm-time or --memory. "
                f"Their logs are in {self._logs}. Run the same command again to go on."
            )

    def _submit(self, tasks: list[Task]) -> list[Any]:
        executor = self._submitit.SlurmExecutor(self._logs)
        executor.update_parameters(**self._settings)
        # Short tasks share a job, since each job waits in the queue.
        size = min(len(tasks), 2 * self._workers, MAX_ARRAY)
        try:
            jobs = executor.map_array(_run_all, [tasks[first::size] for first in range(size)])
        except self._submitit.core.utils.FailedJobError as error:
            raise RunError(f"sbatch refused the jobs: {error}") from error
        self._array = jobs[0].job_id.partition("_")[0]
        return jobs

    def _is_queued(self) -> bool:
        # submitit asks sacct, which fails on clusters without accounting: a lost job would be awaited for ever.
        command = ["squeue", "--noheader", "--format=%F", f"--user={getpass.getuser()}"]
        answer = subprocess.run(command, capture_output=True, text=True, check=False)
        self._silences = self._silences + 1 if answer.returncode else 0
        if self._silences > MOST_SILENCES:
            raise RunError(f"squeue keeps failing: {answer.stderr.strip()}. Run the same command again to go on.")
        return answer.returncode != 0 or self._array in answer.stdout.split()

    def close(self) -> None:
        array, self._array = self._array, None
        if array:
            subprocess.run(["scancel", array], check=False)


def _run_all(tasks: list[Task]) -> Exception | None:
    """Returns a user's error instead of raising it, since submitit would turn it into a traceback."""
    try:
        for task in tasks:
            task.run()
    except (ParaCrawlError, OSError) as error:
        return error
    return None


def _raise_failure(jobs: list[Any]) -> None:
    for job in jobs:
        # A job that failed in any other way, at its time limit say, is tried again.
        if job.paths.result_pickle.exists() and not job.exception() and (error := job.result()):
            raise error
