"""Repeats the table in docs/performance.md.

    python benchmarks/run.py WORK [--only TEXT] [--runs N] [--peer 'COMMAND {raw} eng {target} {work}']

WORK keeps the generated inputs (about 12 GB, and 25 GB more for a while) between runs. Run it on an idle machine.
"""

import argparse
import json
import shlex
import shutil
import statistics
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import inputs
from measure import measure
from workload import Shape, write_workload

TARGETS = ("deu", "fra", "ces", "pol", "rus")
SHAPES = {
    "small": Shape(pages=500),
    "dense": Shape(),
    "sparse": Shape(pages=10_000, unrelated=40),
    "five pairs": Shape(pages=10_000, unrelated=40, targets=TARGETS),
    "Cyrillic": Shape(pages=10_000, targets=("rus",), seed=1),
    "long pages": Shape(pages=150, paragraphs=400, seed=2),
    "many URLs a unit": Shape(pages=10_000, common=0.9, seed=3),
    "2,000 small files": Shape(pages=10_000, files=1000, seed=4),
}
SKEWED = {
    "2 million URLs": inputs.many_urls,
    "100,000 units on a page": inputs.many_units,
    "50 MB pages": inputs.huge_page,
}
MAKERS = {name: partial(write_workload, shape=shape) for name, shape in SHAPES.items()} | SKEWED
MAKERS |= {"ten sentences on 300,000 pages": inputs.common_sentences}
MAKERS |= {
    "dense, 30% of its units": partial(write_workload, shape=Shape(kept=0.3)),
    "10 million units": partial(write_workload, shape=Shape(pages=2500, copies=256)),
    **{f"two pages of {lines:,} lines": partial(inputs.long_pages, lines=lines) for lines in (5000, 20_000)},
}
MAKERS |= {"bitext": inputs.bitext, "paragraph files": inputs.paragraph_files, "titles": inputs.titles}
MAKERS |= {"3,000 pairs": inputs.test_set, "60,000 pairs": partial(inputs.test_set, count=60_000)}
SHAPINGS = ({"window": 128}, {"draw": True}, {"drop_boilerplate": True}, {"mask_contacts": True})
SHAPINGS += ({"drop_foreign_lines": True}, {"needs": "pronoun,formality"}, {"language_check": "lenient"})
SERVED = [sys.executable, str(Path(__file__).with_name("served.py"))]
OURS, LOAD = [sys.executable, "-m", "paracrawl_builder"], [sys.executable, str(Path(__file__).with_name("load.py"))]
BOTH = "eng-deu.both_contexts"


def cases(peer: str | None) -> Iterator[tuple[str, str | None, list[str]]]:
    """What is measured, on which input, and the command. {built} is that input's `both_contexts` with its store."""
    to = ["--out", "{work}", "--quiet"]
    yield "`--help`", None, [*OURS, "--help"]
    yield "`demo`", None, [*OURS, "demo"]
    for name, shape in SHAPES.items():
        yield (
            "`build` both_contexts",
            name,
            [*OURS, "build", *(f"eng-{t}.both_contexts" for t in shape.targets), "--raw", "{raw}", *to],
        )
        if peer and name in ("dense", "sparse"):
            each = (
                peer.replace("{target}", target).replace("{work}", f"{{work}}/{target}") for target in shape.targets
            )
            yield "the paper's pipeline", name, ["sh", "-c", " && ".join(["mkdir {work}", *each])]
    for name in ("dense", "10 million units", *SKEWED):
        yield "`build` with `--memory 1GB`", name, [*OURS, "build", BOTH, "--raw", "{raw}", "--memory", "1GB", *to]
    documents = ["build", "eng-deu.documents", "--raw", "{raw}", "--memory", "1GB"]
    yield "`build` documents with `--memory 1GB`", "ten sentences on 300,000 pages", [*OURS, *documents, *to]
    for name in ("dense, 30% of its units", "two pages of 5,000 lines", "two pages of 20,000 lines"):
        yield "`build` documents `--fill-gaps` with `--memory 1GB`", name, [*OURS, *documents, "--fill-gaps", *to]
    for name in ("small", "dense"):
        for view in ("both_contexts --window 128", "aligned_contexts", "documents", "paragraphs --keep-wrong-language"):
            yield (
                f"`build` {view}, from the store",
                name,
                [*OURS, "build", *f"eng-deu.{view}".split(), "--store", "{built}/.store", *to],
            )
        yield "`build` from Python", name, [*LOAD, "ours", "build", "{raw}"]
        yield "`load_dataset`, regenerated", name, [*LOAD, "ours", "prepare", "{raw}", '{"raw": true}']
        for task, label in (("prepare", "load"), ("first", "first streamed row"), ("stream", "stream every row")):
            yield label, name, [*LOAD, "ours", task, "{built}"]
            yield f"{label}, plain `datasets`", name, [*LOAD, "plain", task, "{built}"]
        yield (
            "`export` dual-encoder",
            name,
            [*OURS, "export", "{built}", "--format", "dual-encoder", "--to", "{work}/t.tsv"],
        )
    for options in SHAPINGS:
        yield (
            f"stream every row, `{next(iter(options))}`",
            "dense",
            [*LOAD, "ours", "stream", "{built}", json.dumps(options)],
        )
    for command in ("show", "info", "verify"):
        yield f"`{command}`", "dense", [*OURS, command, "{built}"]
    for name in ("small", "dense"):
        yield "`download`", name, [*SERVED, "download", "{raw}", "{work}"]
        yield "`publish`", name, [*SERVED, "publish", "{built}", "{work}"]
    yield "`pivot`", "3,000 pairs", [*SERVED, "pivot", "{raw}/pairs.tsv", "{work}"]
    for name in ("3,000 pairs", "60,000 pairs"):
        yield "`testset`", name, [*OURS, "testset", "{raw}/test.tsv", "--pair", "en-de", *to]
    paragraphs = ["build", "eng-deu.paragraphs", "--raw", "{raw}", "--keep-wrong-language"]
    yield "`build` paragraphs --keep-wrong-language", "paragraph files", [*OURS, *paragraphs, *to]
    yield (
        "`clean` without embeddings",
        "bitext",
        [*OURS, "clean", "{raw}/pairs.tsv", "--pair", "en-de", "--min-similarity", "0", *to],
    )
    yield "`titles`", "titles", [*OURS, "titles", "{raw}/titles.xml", "{work}/moses"]


def timed(command: list[str], work: Path) -> tuple[float, float]:
    """Seconds, and megabytes."""
    shutil.rmtree(work, ignore_errors=True)
    result = measure(command)
    times_itself = command[:2] in (LOAD, SERVED)
    return float(result.output.split()[-1]) if times_itself else result.seconds, result.megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="WORK")
    parser.add_argument("--only", default="", metavar="TEXT", help="the rows whose first two cells hold this")
    parser.add_argument(
        "--peer", metavar="COMMAND", help="runs the paper's pipeline on one pair; {work} does not exist yet"
    )
    parser.add_argument("--runs", type=int, default=1, metavar="N", help="of each row, which then has their median")
    arguments = parser.parse_args()
    print("| what | input | seconds | peak MB |\n|---|---|---:|---:|")
    for label, name, command in cases(arguments.peer):
        if arguments.only not in f"{label} | {name}":
            continue
        stem = "".join(filter(str.isalnum, name or ""))
        paths = {"{raw}": stem, "{built}": f"{stem}-built", "{work}": "work"}
        raw, built, work = (arguments.folder.absolute() / each for each in paths.values())
        if name and not raw.exists():
            shutil.rmtree(work, ignore_errors=True)
            work.parent.mkdir(parents=True, exist_ok=True)
            MAKERS[name](work)
            work.rename(raw)
        if any("{built}" in word for word in command):
            measure([*OURS, "build", BOTH, "--raw", str(raw), "--out", str(built)])
        for mark, path in zip(paths, (raw, built, work), strict=True):
            command = [
                word.replace(mark, shlex.quote(str(path)) if command[0] == "sh" else str(path)) for word in command
            ]
        seconds, megabytes = map(
            statistics.median, zip(*(timed(command, work) for _ in range(arguments.runs)), strict=True)
        )
        memory = "" if command[: len(SERVED)] == SERVED else f"{megabytes:,.0f}"  # most would be the server's
        print(f"| {label} | {name or ''} | {seconds:.2f} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
