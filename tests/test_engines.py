"""Real Slurm and real Dask give the rows of the local engine."""

import os
import re
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from support.corpus import rows, site
from support.running import command, free_port, needs, start, wait_for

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


@needs("submitit", programs=["slurmctld", "slurmd", "munged"])
def test_slurm_runs_job_arrays_and_replaces_a_cancelled_one(slurm, built, out):
    words = ("build", CONFIG, "--raw", built / "raw", "--out", out, "--engine", "slurm", "--workers", 2, "--quiet")
    assert "sbatch refused" in command(*words, "--slurm-partition", "none", env=slurm, status=1)
    process = start(*words, "--slurm-partition", "work", "--slurm-time", "7", env=slurm)
    queue = wait_for(
        lambda: subprocess.run(["squeue", "-h", "-o", "%F %P %l"], env=slurm, capture_output=True, text=True).stdout
    )
    assert queue.split()[1:3] == ["work", "7:00"]
    subprocess.run(["scancel", "--full", "--signal=KILL", queue.split()[0]], env=slurm, check=True)
    output = process.communicate(timeout=240)[0]
    assert process.returncode == 0, output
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
    monkeypatch.setitem(sys.modules, "submitit", None)
    assert 'pip install ".[slurm]"' in cli(
        "build", CONFIG, "--raw", built / "raw", "--out", out, "--engine", "slurm", status=1
    )
