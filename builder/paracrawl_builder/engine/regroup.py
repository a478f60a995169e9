"""Making few runs of many. Each reader opens every run, so their number must not grow with the input."""

from dataclasses import dataclass

import pyarrow as pa

from paracrawl_builder.engine.run_writer import FAN_IN
from paracrawl_builder.engine.runner import Runner
from paracrawl_builder.engine.shuffle import ALL_KEYS, Runs
from paracrawl_builder.engine.step import Job, Step


def in_few_runs(runs: Runs, runner: Runner) -> Runs:
    """For those of steps whose number does not come from `Budget.tasks`."""
    count = runner.budget.tasks(runs.size)
    if len(runs.paths) <= max(2 * count, FAN_IN):
        return runs
    return Runs.of(runner.map("merge runs", [MergeRuns(Runs(runs.paths[n::count])) for n in range(count)]))


@dataclass(frozen=True)
class MergeRuns(Step[None]):
    runs: Runs

    def run(self, job: Job) -> None:
        with job.runs() as merged:
            for piece in self.runs.pieces(ALL_KEYS):
                merged.add(pa.concat_batches([piece]))  # a copy, which keeps no file open
