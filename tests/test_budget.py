import pytest
from hypothesis import given
from hypothesis import strategies as st

from paracrawl_builder.core.options import Options
from paracrawl_builder.engine.budget import LEAST_WORKER, MB, PROCESS, TASKS_PER_WORKER, Budget
from paracrawl_builder.engine.runner import RUNNING
from paracrawl_builder.errors import OptionError


def budget(**keywords):
    return Budget.of(Options.parse(keywords, RUNNING))


@given(st.integers(1, 500), st.integers(550, 10**6), st.sampled_from(["local", "slurm"]))
def test_as_many_workers_run_as_the_memory_holds(workers, megabytes, engine):
    shared = budget(workers=workers, memory=f"{megabytes}MB", engine=engine)
    assert PROCESS + shared.workers * shared.memory <= megabytes * MB
    assert shared.memory >= LEAST_WORKER > 0 < shared.buffer < shared.spare
    assert shared.workers == workers or PROCESS + (shared.workers + 1) * LEAST_WORKER > megabytes * MB
    assert shared.cores == (workers if engine == "local" else 1)


def test_the_defaults_follow_the_machine_or_the_cluster(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    assert budget() == Budget(workers=64, memory=500 * MB, cores=64)
    assert budget(workers=2).memory == (4000 * MB - PROCESS) // 2
    assert budget(engine="dask") == Budget(workers=32, memory=2000 * MB, cores=1)
    assert budget(memory="1GiB").memory > budget(memory="1GB").memory
    with pytest.raises(OptionError, match="at least 550MB"):
        budget(memory="549MB")


@given(st.integers(0, 10**13), st.integers(1, 64))
def test_pairs_of_tasks_grow_no_faster_than_the_work_and_turns_fit_the_buffer(size, workers):
    shared = budget(workers=workers)
    tasks = shared.tasks(size)
    assert 1 <= tasks <= TASKS_PER_WORKER * workers
    assert size / tasks >= 4 * MB or tasks == 1
    assert tasks >= min(workers, size / (8 * MB))
    assert (tasks - workers) ** 2 <= size / (4 * MB) + 2 or tasks <= workers
    assert size / shared.turns(size) <= shared.buffer
