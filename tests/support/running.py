"""Running the product in a process of its own, and tests that need more than the core install."""

import ctypes
import importlib.metadata
import importlib.util
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "paracrawl_builder"]


def start(*words, env=None, **options):
    options = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "text": True,
        "start_new_session": True,
    } | options
    return subprocess.Popen([*COMMAND, *map(str, words)], env=os.environ | (env or {}), **options)


def command(*words, env=None, status=0, **options):
    process = start(*words, env=env, **options)
    try:
        output = process.communicate(timeout=240)[0]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # a command that hangs must not outlive its test
    assert process.returncode == status, output
    assert "Traceback" not in output, output
    return output


def python(code, env=None, **values):
    """Runs `code` with `values` as variables, and returns its variable `result` through JSON."""
    values = "".join(f"{name} = {str(v) if isinstance(v, Path) else v!r}\n" for name, v in values.items())
    script = f"{values}{textwrap.dedent(code)}\nimport json; print(json.dumps(result))"
    unless_needed = {} if "torch" in code else {"USE_TORCH": "0"}  # `datasets` would spend two seconds importing it
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | unless_needed | (env or {}),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert not re.search(r"Exception ignored.*\n.*\n.*paracrawl_builder", done.stderr), done.stderr[-3000:]
    return json.loads(done.stdout.splitlines()[-1])


def unprivileged():
    """For `preexec_fn`. Root would ignore the rights of files, so it gives up the capability to."""
    drop_capability, override_rights = 24, 1  # PR_CAPBSET_DROP, CAP_DAC_OVERRIDE
    if os.geteuid() == 0 and ctypes.CDLL(None).prctl(drop_capability, override_rights, 0, 0, 0):
        raise OSError("root cannot give up its rights here")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while True:
        with suppress(FileNotFoundError):  # a folder that is being searched may be renamed
            if found := condition():
                return found
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


def needs_hub_client(*version):
    """Older ones answer a 429 by themselves for a while, and know neither Xet's hashes nor an account's storage."""
    own = tuple(map(int, importlib.metadata.version("huggingface_hub").split(".")[: len(version)]))
    return pytest.mark.skipif(own < version, reason=f"needs huggingface_hub {version}")


def needs(*modules, programs=()):
    """Skips without these. CI sets ALL_TESTS, so that nothing is skipped unnoticed."""
    missing = [name for name in modules if not importlib.util.find_spec(name)]
    missing += [name for name in programs if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing) and not os.environ.get("ALL_TESTS"), reason=f"needs {', '.join(missing)}")
