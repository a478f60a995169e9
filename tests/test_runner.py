"""Steps on the local engine: their order, their results, and what is done again."""

import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from paracrawl_builder.core.options import Options
from paracrawl_builder.engine import Job, Runner, Step
from paracrawl_builder.errors import InputError
from support.running import needs


@dataclass(frozen=True)
class Squared:
    value: int
    process: int
    limit: int


@dataclass(frozen=True)
class Square(Step[Squared]):
    number: int
    log: Path

    @property
    def weight(self):
        return self.number

    def run(self, job: Job) -> Squared:
        with self.log.open("a") as file:
            file.write(f"{self.number}\n")
        (job.folder / "file").write_text("x" * self.number)
        if self.log.with_name(f"fail {self.number}").exists():
            raise InputError(f"{self.number} failed")
        job.tally.count(("numbers",), "kept", self.number)
        return Squared(self.number**2, os.getpid(), job.limit)


@pytest.fixture
def runner(tmp_path):
    with closing(Runner.of(Options({"workers": 1}), tmp_path / "scratch")) as runner:
        yield runner


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


def ran(log):
    numbers = list(map(int, log.read_text().split())) if log.exists() else []
    log.unlink(missing_ok=True)
    return numbers


@pytest.mark.forks
def test_heavy_steps_start_first_and_typed_results_come_in_the_order_given(runner, log):
    results = runner.map("square", [Square(number, log) for number in (2, 5, 3)])
    assert ran(log) == [5, 3, 2]
    assert [done.value.value for done in results] == [4, 25, 9]
    assert results[0].value.limit == runner.budget.buffer
    assert results[0].value.process != os.getpid()
    assert (results[1].sizes, results[1].tally[("numbers",)]) == ({"file": 5}, {"kept": 5})
    assert runner.map("alone", [Square(1, log)], alone=True)[0].value.process == os.getpid()


def test_only_what_is_unfinished_or_damaged_is_done_again(runner, log, tmp_path):
    steps = [Square(number, log) for number in (3, 2, 1)]
    (tmp_path / "fail 1").touch()
    with pytest.raises(InputError, match="1 failed"):
        runner.map("square", steps)
    assert [path.name for path in sorted(runner.scratch.glob("square/*"))] == ["00000", "00001"]
    (tmp_path / "fail 1").unlink()
    (runner.scratch / "square/00000/file").write_text("")
    ran(log)
    first = runner.map("square", steps)
    assert ran(log) == [3, 1]
    assert [done.value for done in runner.map("square", steps)] == [done.value for done in first]
    assert not ran(log)
    runner.within("other work").map("square", steps)
    assert ran(log) == [3, 2, 1]


def test_groups_run_together_and_come_back_apart(runner, log):
    groups = runner.map_groups("square", {"a": [Square(1, log), Square(2, log)], "none": [], "b": [Square(3, log)]})
    assert {key: [done.value.value for done in each] for key, each in groups.items()} == {
        "a": [1, 4],
        "none": [],
        "b": [9],
    }


def test_a_generator_is_not_consumed_far_ahead_of_the_workers(runner, log):
    def steps():
        for number in range(20):
            assert number - len(list(runner.scratch.glob("[!.]*"))) <= 3
            yield runner.scratch / str(number), Square(number, log)

    assert [done.value.value for done in runner.fill("square", steps(), total=190)] == [n**2 for n in range(20)]


@needs("distributed")
def test_a_failure_on_dask_while_other_steps_end_logs_nothing(tmp_path, log, caplog):
    import distributed

    log.with_name("fail 20").touch()
    loopback = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=8, processes=False, **loopback) as cluster:
        options = Options({"engine": "dask", "scheduler": cluster.scheduler_address, "workers": 8, "memory": 8 << 30})
        for attempt in range(20):  # the moment is short
            runner = Runner.of(options, tmp_path / str(attempt))
            with pytest.raises(InputError, match="20 failed"):
                runner.map("square", [Square(number, log) for number in range(30)])
    assert [record.message for record in caplog.records if record.name.startswith("tornado")] == []
