"""Which numbered pairs repeat an earlier one, out of core: only hashes and numbers are shuffled."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from paracrawl_builder.files.batches import hashes_of, ranks_within
from paracrawl_builder.tasks.runner import Runner
from paracrawl_builder.tasks.shuffle import Runs, RunWriter, key_ranges, mixed
from paracrawl_builder.tasks.task import Job, Task

DUPLICATE = "duplicate"


def fingerprints(source: pa.Array, target: pa.Array, numbers: np.ndarray) -> pa.RecordBatch:
    """Rows for `find_duplicates`. With 126 bits, a billion pairs will not hold two that are wrongly called equal."""
    key, check = (mixed(hashes_of(source, seed), hashes_of(target, seed)) for seed in (0, 1))
    return pa.record_batch({"key": key, "check": check, "number": numbers})


def find_duplicates(prints: Runs, scratch: Path, runner: Runner) -> Runs:
    """Runs whose keys are the numbers of the repeats."""
    ranges = enumerate(key_ranges(runner.budget.tasks(prints.size)))
    tasks = [Task(scratch / f"duplicates-{n}", _find, (prints, *keys, runner.budget.buffer)) for n, keys in ranges]
    return Runs.of(runner.run("find duplicates", tasks))


def _find(job: Job, prints: Runs, start: int, end: int, limit: int) -> None:
    with RunWriter(job.folder, limit) as runs:
        for batch in prints.read(start, end, limit, ordered=False):
            key, check, number = (column.to_numpy() for column in batch.columns)
            order = np.lexsort((number, check, key))
            runs.add(pa.record_batch({"key": number[order[ranks_within(key[order], check[order]) > 0]]}))
