"""Wall time and peak memory of a whole command."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float  # the resident sets of all its processes added up, so shared pages count once for each
    output: str


def measure(command: list[str], statuses: tuple[int, ...] = (0,)) -> Measured:
    with tempfile.TemporaryFile("w+") as log:
        began, peak, family, rounds = time.monotonic(), 0, [], 0
        process = psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error):
                # Listing children is slow enough to take time from what is measured.
                family = family if rounds % 10 else [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.02)
            rounds += 1
        seconds = time.monotonic() - began
        log.seek(0)
        if process.returncode not in statuses:
            sys.exit(f"{' '.join(command)} failed:\n{log.read()[-2000:]}")
        return Measured(seconds, peak / 1e6, log.read())


if __name__ == "__main__":
    result = measure(sys.argv[1:])
    print(f"{result.output}{result.seconds:.2f} s, {result.megabytes:.0f} MB")
