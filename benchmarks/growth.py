"""How the cost of each view grows with its input, under the least memory. It needs strace.

    python benchmarks/growth.py WORK [--only TEXT]

A cell has the figures for 1, 4 and 16 times the input. The last column has the largest growth from one to the next.
"""

import argparse
import os
import shutil
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import inputs
from measure import measure
from workload import Shape, write_workload

SCALES = (1, 4, 16)
OURS, LEAST_MEMORY = [sys.executable, "-m", "paracrawl_builder"], "550MB"
MAKERS: dict[str, Callable[[Path, int], None]] = {
    "dense": lambda out, scale: write_workload(out, Shape(pages=2500, copies=2 * scale)),
    "30% of the units": lambda out, scale: write_workload(out, Shape(pages=2500, copies=scale, kept=0.3)),
    "one site": lambda out, scale: write_workload(out, Shape(pages=2500, copies=2 * scale, host="one.example")),
    "small files": lambda out, scale: write_workload(out, Shape(pages=500 * scale, files=50 * scale)),
    "one unit on all pages": lambda out, scale: inputs.many_urls(out, 50_000 * scale),
    "ten sentences on all pages": lambda out, scale: inputs.common_sentences(out, 20_000 * scale),
    "paragraph files": lambda out, scale: inputs.paragraph_files(out, 4000 * scale),
    "bitext": lambda out, scale: inputs.bitext(out, 100_000 * scale),
    "ten distinct pairs": lambda out, scale: inputs.bitext(out, 100_000 * scale, distinct=10),
    "titles": lambda out, scale: inputs.titles(out, 10_000_000 * scale),
}
CLEAN = "clean {raw}/pairs.tsv --pair en-de --recipe light --language-check off"
CASES = [
    ("dense", "build eng-deu"),
    ("dense", "build eng-deu.both_contexts --site-boilerplate 3 --deduplicate"),
    ("dense", "build eng-deu.aligned_contexts"),
    ("dense", "build eng-deu.documents"),
    ("dense", "build eng-deu.paragraphs --keep-wrong-language"),
    ("30% of the units", "build eng-deu.documents --fill-gaps"),
    ("one site", "build eng-deu.documents --split-by site"),  # which is refused, after all the work
    ("small files", "build eng-deu.both_contexts"),
    ("one unit on all pages", "build eng-deu.both_contexts"),
    ("ten sentences on all pages", "build eng-deu.aligned_contexts"),
    ("ten sentences on all pages", "build eng-deu.documents"),
    ("paragraph files", "build eng-deu.paragraphs --keep-wrong-language"),
    ("bitext", CLEAN),
    ("ten distinct pairs", CLEAN),
    ("titles", "build ces-tur.titles"),
]


class Cost(NamedTuple):
    tasks: int
    files: int  # that were made
    opens: int  # of files and folders in OUT and its store
    scratch: float  # MB at its peak
    seconds: float  # of all cores


def scratch_size(out: Path) -> int:
    size = 0
    for folder in (out / ".store/scratch", out / ".scratch"):
        for path in (Path(parent, name) for parent, _, names in os.walk(folder) for name in names):
            with suppress(FileNotFoundError):
                size += path.stat().st_size
    return size


def cost_of(command: list[str], work: Path) -> tuple[Cost, float]:
    """And the peak of its memory."""
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    out, log, sizes, ended = work / "out", work / "calls", [0], threading.Event()

    def watch() -> None:
        while not ended.wait(0.01):
            sizes.append(scratch_size(out))

    tracer = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=openat,fsync", f"--output={log}"]
    # Scratch is largest while the report is written, which in a small build would be over between two looks at it.
    tracer.append("--inject=fsync:delay_enter=300ms")
    before, status = os.times(), 2 if "site" in command else 0
    threading.Thread(target=watch).start()
    try:
        done = measure([*tracer, *OURS, *command, "--out", str(out), "--memory", LEAST_MEMORY], statuses=(status,))
    finally:
        ended.set()
    after = os.times()
    opens = [line for line in log.read_text().splitlines() if f'"{out}' in line]
    made = [line for line in opens if "O_CREAT" in line and '/progress"' not in line]
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    tasks = sum('/done.json"' in line for line in made)
    return Cost(tasks, len(made), len(opens), max(sizes) / 1e6, seconds), done.megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="WORK")
    parser.add_argument("--only", default="", metavar="TEXT", help="the rows whose first two cells hold this")
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    print("| command | input | tasks | files | opens | scratch MB | CPU seconds | peak MB | worst growth |")
    print("|---|---|" + "---:|" * 7)
    for name, command in CASES:
        if arguments.only not in (label := f"`{command.replace('{raw}/', '')}` | {name}"):
            continue
        costs, peak = [], 0.0
        for scale in SCALES:
            raw = folder / f"{name.replace(' ', '-')}-{scale}"
            if not raw.exists():
                shutil.rmtree(folder / "work", ignore_errors=True)
                MAKERS[name](folder / "work", scale)
                (folder / "work").rename(raw)
            words = (command if "{raw}" in command else command + " --raw {raw}").split()
            cost, megabytes = cost_of([word.format(raw=raw) for word in words], folder / "work")
            costs, peak = [*costs, cost], max(peak, megabytes)
        series = list(zip(*costs, strict=True))
        worst = max(large / small for each in series for small, large in pairwise(each) if small >= 1)
        cells = [" / ".join(f"{value:,.0f}" for value in each) for each in series]
        print(f"| {label} | {' | '.join(cells)} | {peak:.0f} | {worst:.1f} |", flush=True)


if __name__ == "__main__":
    main()
