"""Real Slurm and real Dask give the rows of the local engine."""

import os
import re
import shlex
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pytest

from paracrawl_builder.engine.step import Task
from support.corpus import rows, site
from support.huge import env_with_small_limits, write_sparse
from support.running import COMMAND, command, free_port, needs, start, wait_for
from support.servers import FileServer

pytestmark = pytest.mark.exhaustive
CONFIG = "eng-deu.both_contexts"


@pytest.fixture
def daemon():
    with ExitStack() as stack:

        def run(*words, **options):
            process = subprocess.Popen(
                list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
            )
            stack.callback(process.wait)
            stack.callback(process.terminate)
            return process

        yield run


@pytest.fixture
def slurm(daemon, tmp_path_factory):
    """One node on loopback, without accounting. Gives the environment for its clients."""
    if os.geteuid():
        pytest.skip("slurmd runs only as root")
    folder, host = tmp_path_factory.mktemp("slurm"), socket.gethostname().partition(".")[0]
    (folder / "key").write_bytes(os.urandom(128))
    (folder / "key").chmod(0o600)
    settings = {
        "ClusterName": "test",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmctldPort": free_port(),
        "SlurmdPort": free_port(),
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "AuthInfo": f"socket={folder}/munge",
        "ProctrackType": "proctrack/linuxproc",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU",
        "SchedulerParameters": "batch_sched_delay=0",
        "SlurmdParameters": "config_overrides",
        **dict.fromkeys(["StateSaveLocation", "SlurmdSpoolDir"], folder),
        **{f"{name}PidFile": folder / f"{name}.pid" for name in ("Slurmctld", "Slurmd")},
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000",
        "PartitionName": "work Nodes=ALL State=UP",
    }
    (folder / "slurm.conf").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    env = os.environ | {"SLURM_CONF": str(folder / "slurm.conf")}
    files = {"key-file": "key", "socket": "munge", "pid-file": "munge.pid", "seed-file": "seed"}
    daemon("munged", "--foreground", "--force", *(f"--{flag}={folder / name}" for flag, name in files.items()))
    wait_for((folder / "munge").exists)
    daemon("slurmctld", "-D", env=env)
    daemon("slurmd", "-D", env=env)
    wait_for(lambda: b"idle" in subprocess.run(["sinfo"], env=env, capture_output=True).stdout)
    return env


needs_slurm = needs(programs=["slurmctld", "slurmd", "munged"])


def queue(env, form):
    return subprocess.run(["squeue", "-h", "-r", "-o", form], env=env, capture_output=True, text=True).stdout


@needs_slurm
def test_slurm_runs_job_arrays_and_replaces_a_cancelled_one(slurm, built, out):
    words = ("build", CONFIG, "--raw", built / "raw", "--out", out, "--engine", "slurm", "--workers", 2, "--quiet")
    assert "sbatch refused" in command(*words, "--slurm-partition", "none", env=slurm, status=1)
    process = start(
        *words, "--slurm-partition", "work", "--slurm-time", "7", "--slurm-flags=--comment='a b'", env=slurm
    )
    array, *settings = wait_for(lambda: queue(slurm, "%F|%P|%l|%k|%w")).splitlines()[0].split("|")
    assert settings == ["work", "7:00", "a b", "(null)"]
    subprocess.run(["scancel", "--full", "--signal=KILL", array], env=slurm, check=True)
    output = process.communicate(timeout=240)[0]
    assert process.returncode == 0, output
    assert rows(out) == rows(built / "out")


@needs_slurm
def test_a_scan_that_outlasts_many_jobs_ends_under_a_driver_that_is_a_job(cli, slurm, raw, out, tmp_path):
    """Slurm's shortest limit is a minute, so the server ends the jobs as that would, with SIGTERM."""
    size, ends = write_sparse(raw, [10**9]).stat().st_size, []
    cli("build", CONFIG, "--raw", raw, "--out", tmp_path / "local")

    def end_after_a_fifth(request):
        if request.route.endswith("eng/text.gz") and "Range" in request.headers:
            offset = int(request.headers["Range"].removeprefix("bytes=").partition("-")[0])
            with lock:
                if offset > (len(ends) + 1) * size / 5:
                    ends.append(subprocess.run(["scancel", "--name=paracrawl-context"], env=slurm, check=True))

    with FileServer(raw) as server:
        server.fault, lock = end_after_a_fifth, threading.Lock()
        words = ["build", CONFIG, "--raw", server.url, "--collections", "one", "--out", str(out), "--engine", "slurm"]
        flags = ["--wait", "--partition=work", "--mem-per-cpu=500", f"--output={tmp_path}/driver.log"]
        program = shlex.join([*COMMAND, *words, "--slurm-partition", "work", "--workers", "2"])
        env = slurm | env_with_small_limits(tmp_path / "limits")
        driver = subprocess.run(["sbatch", *flags, f"--wrap={program}"], env=env, timeout=280)
    assert driver.returncode == 0, (tmp_path / "driver.log").read_text()
    assert (len(ends), rows(out)) == (4, rows(tmp_path / "local"))
    assert list(out.glob(".store/pages/*/.*")) == []


def test_a_result_that_nfs_does_not_show_yet_is_awaited(cli, built, out, monkeypatch):
    """The driver is told for a second that each folder is absent, from when it first asks."""
    first_asked, driver, real = {}, os.getpid(), Task.done

    def done(task, checked=True):
        is_hidden = time.monotonic() < first_asked.setdefault(task.folder, time.monotonic()) + 1
        return None if is_hidden and os.getpid() == driver else real(task, checked)

    monkeypatch.setattr(Task, "done", done)
    cli("build", CONFIG, "--store", built / "out/.store", "--out", out)
    assert rows(out) == rows(built / "out")


@needs("distributed")
def test_dask_outlives_a_killed_worker_and_reports_bad_input(daemon, large, raw, out):
    import distributed

    address, dask = f"tcp://127.0.0.1:{free_port()}", (sys.executable, "-m", "dask")
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    daemon(*dask, "scheduler", *local, "--port", address.rpartition(":")[2])
    workers = [daemon(*dask, "worker", address, *local, "--nthreads", 1, "--no-nanny") for _ in range(2)]
    with distributed.Client(address) as client:
        client.wait_for_workers(2, timeout=60)
    engine = ("--out", out, "--engine", "dask", "--scheduler", address, "--quiet")
    process = start("build", CONFIG, "--raw", large / "raw", *engine)
    wait_for(lambda: list(out.glob(".store/matches/*/.*.partial")))
    workers[0].kill()
    assert not (out / "report.json").exists(), "the kill came too late"
    output = process.communicate(timeout=240)[0]
    assert process.returncode == 0, output
    assert rows(out) == rows(large / "out")
    path = site().write(raw) / "crawl/one/deu/text.gz"
    path.write_bytes(path.read_bytes()[:-50])
    assert re.search(r"text\.gz is cut off", command("build", CONFIG, "--raw", raw, "--overwrite", *engine, status=1))


def test_a_missing_extra_names_its_install_command(cli, built, out, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    engine = ("--engine", "dask", "--scheduler", "tcp://127.0.0.1:1")
    assert 'pip install ".[dask]"' in cli("build", CONFIG, "--raw", built / "raw", "--out", out, *engine, status=1)
