"""Repeats the table in docs/performance.md.

    python benchmarks/run.py WORK [--only TEXT] [--runs N] [--peer 'COMMAND {raw} eng {target} {work}']

WORK keeps the generated inputs (about 14 GB, and 25 GB more for a while) between runs. Run it on an idle machine.
"""

import argparse
import json
import shlex
import shutil
from pathlib import Path
from statistics import median
from typing import NamedTuple

from cases import BOTH, LOAD, MAKERS, OURS, PUBLISHED, SERVED, Case, cases
from measure import measure

HEAD = """\
| what | input | seconds | peak MB | the peer's seconds | its peak MB | requests / fetched / on disk |
|---|---|---:|---:|---:|---:|---:|"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # 0 if not known
    traffic: str = ""


def prepared_paths(case: Case, folder: Path) -> dict[str, Path]:
    """By the marks that stand for them."""
    stem = "".join(filter(str.isalnum, case.input))
    raw, built, work = folder / stem, folder / f"{stem}-built", folder / "work"
    if case.input and not raw.exists():
        shutil.rmtree(work, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        MAKERS[case.input](work)
        work.rename(raw)
    if any("{built}" in word for word in case.command):
        measure([*OURS, "build", BOTH, "--raw", str(raw), "--out", str(built)])
    return {"{raw}": raw, "{built}": built, "{work}": work}


def cost_of(command: list[str], paths: dict[str, Path]) -> Cost:
    for mark, path in paths.items():
        command = [word.replace(mark, shlex.quote(str(path)) if command[0] == "sh" else str(path)) for word in command]
    shutil.rmtree(paths["{work}"], ignore_errors=True)
    result = measure(command)
    own_figures = json.loads(result.output.splitlines()[-1]) if command[:2] in (LOAD, PUBLISHED, SERVED) else {}
    return Cost(result.seconds, result.megabytes)._replace(**own_figures)


def row_of(case: Case, folder: Path, runs: int) -> str:
    """We and the peer take turns."""
    paths, commands = prepared_paths(case, folder), [case.command, case.peer] if case.peer else [case.command]
    rounds = [[cost_of(command, paths) for command in commands] for _ in range(runs)]
    cells = [case.label, case.input]
    for costs in zip(*rounds, strict=True):
        seconds, megabytes = median(each.seconds for each in costs), median(each.megabytes for each in costs)
        cells += [f"{seconds:.2f}", f"{megabytes:,.0f}" if megabytes else ""]
    cells += [] if case.peer else ["", ""]
    return f"| {' | '.join([*cells, rounds[0][0].traffic])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="WORK")
    parser.add_argument("--only", default="", metavar="TEXT", help="the rows whose first two cells hold this")
    parser.add_argument("--peer", metavar="COMMAND", help="runs the paper's pipeline; {work} does not exist yet")
    parser.add_argument("--runs", type=int, default=1, metavar="N", help="of each row, which then has their median")
    arguments = parser.parse_args()
    print(HEAD)
    for case in cases(arguments.peer):
        if arguments.only in f"{case.label} | {case.input}":
            print(row_of(case, arguments.folder.absolute(), arguments.runs), flush=True)


if __name__ == "__main__":
    main()
