"""The rows of the table in docs/performance.md, and the inputs that they are measured on.

In a command, {raw} is the input, {built} its `both_contexts` with their store, and {work} a path that does not exist.
"""

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import inputs
from published import make_published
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
WITH_GAPS = {
    "dense, 30% of its units": partial(write_workload, shape=Shape(kept=0.3)),
    **{f"two pages of {lines:,} lines": partial(inputs.long_pages, lines=lines) for lines in (5000, 20_000)},
}
MAKERS = {
    **{name: partial(write_workload, shape=shape) for name, shape in SHAPES.items()},
    **SKEWED,
    **WITH_GAPS,
    "10 million units": partial(write_workload, shape=Shape(pages=2500, copies=256)),
    "ten sentences on 300,000 pages": inputs.common_sentences,
    "Hub": make_published,
    "bitext": inputs.bitext,
    "paragraph files": inputs.paragraph_files,
    "titles": inputs.titles,
    "3,000 pairs": inputs.test_set,
    "60,000 pairs": partial(inputs.test_set, count=60_000),
}

OURS, BOTH = [sys.executable, "-m", "paracrawl_builder"], "eng-deu.both_contexts"
# These say themselves how long they took.
LOAD, PUBLISHED, SERVED = (
    [sys.executable, str(Path(__file__).with_name(name))] for name in ("load.py", "published.py", "served.py")
)
_TO = ["--out", "{work}", "--quiet"]
_LOADS = {"prepare": "load", "first": "first streamed row", "stream": "stream every row"}
_STREAMS = {
    "iter": "stream, `iter(1000)`",
    "arrow": "stream Arrow batches",
    "map": "stream, `map`",
    "batched map": "stream, `map(batched=True)`",
    "filter": "stream, `filter`",
    "select_columns": "stream, `select_columns`",
    "shuffle": "stream, `shuffle`",
    "skip": "stream, `skip(400_000).take(1000)`",
}
_SHAPINGS = {
    "window": 128,
    "draw": True,
    "needs": "pronoun,formality",
    "mask_contacts": True,
    "drop_boilerplate": True,
    "drop_foreign_lines": True,
    "language_check": "lenient",
}
_PARTIAL_LOADS = [{"split": "train[:500]"}, {"sample": 0.01}, {"columns": ["eng", "deu"]}, {"window": 8}]


class Case(NamedTuple):
    label: str
    input: str
    command: list[str]
    peer: list[str] | None = None  # does the same without us


def cases(papers_pipeline: str | None) -> Iterator[Case]:
    yield from _builds(papers_pipeline)
    yield from _loads()
    yield from _other_commands()


def _builds(papers_pipeline: str | None) -> Iterator[Case]:
    papers = ["sh", "-c", papers_pipeline.replace("{target}", "deu")] if papers_pipeline else None
    for name, shape in SHAPES.items():
        configs = [f"eng-{target}.both_contexts" for target in shape.targets]
        peer = papers if name in ("dense", "sparse") else None
        yield Case("`build` both_contexts", name, [*OURS, "build", *configs, "--raw", "{raw}", *_TO], peer)
    in_1_gb = ["--raw", "{raw}", "--memory", "1GB", *_TO]
    for name in ("dense", "10 million units", *SKEWED):
        yield Case("`build` with `--memory 1GB`", name, [*OURS, "build", BOTH, *in_1_gb])
    documents = [*OURS, "build", "eng-deu.documents", *in_1_gb]
    yield Case("`build` documents with `--memory 1GB`", "ten sentences on 300,000 pages", documents)
    for name in WITH_GAPS:
        yield Case("`build` documents `--fill-gaps` with `--memory 1GB`", name, [*documents, "--fill-gaps"])
    paragraphs = [*OURS, "build", "eng-deu.paragraphs", "--raw", "{raw}", "--keep-wrong-language", *_TO]
    yield Case("`build` paragraphs --keep-wrong-language", "paragraph files", paragraphs)
    for name in ("small", "dense"):
        for view in ("both_contexts --window 128", "aligned_contexts", "documents", "paragraphs --keep-wrong-language"):
            command = [*OURS, "build", *f"eng-deu.{view}".split(), "--store", "{built}/.store", *_TO]
            yield Case(f"`build` {view}, from the store", name, command)
        yield Case("`build` from Python", name, [*LOAD, "ours", "build", "{raw}"])
        yield Case("`load_dataset`, regenerated", name, [*LOAD, "ours", "prepare", "{raw}", '{"raw": true}'])


def _loads() -> Iterator[Case]:
    for name, tasks in (("small", _LOADS), ("dense", _LOADS | _STREAMS)):
        for task, label in tasks.items():
            yield Case(label, name, [*LOAD, "ours", task, "{built}"], [*LOAD, "plain", task, "{built}"])
    for option, value in _SHAPINGS.items():
        command = [*LOAD, "ours", "stream", "{built}", json.dumps({option: value})]
        yield Case(f"stream every row, `{option}`", "dense", command)
    for task in ("prepare", "stream", "shuffle", "skip"):
        ours, plain = ([*PUBLISHED, loader, task, "{raw}", "{work}"] for loader in ("ours", "plain"))
        yield Case((_LOADS | _STREAMS)[task], "Hub", ours, plain)
    for options in _PARTIAL_LOADS:
        label = ", ".join(f"`{option}={json.dumps(value)}`" for option, value in options.items())
        yield Case(f"load, {label}", "Hub", [*PUBLISHED, "ours", "prepare", "{raw}", "{work}", json.dumps(options)])


def _other_commands() -> Iterator[Case]:
    yield Case("`--help`", "", [*OURS, "--help"])
    yield Case("`demo`", "", [*OURS, "demo"])
    for command in ("show", "info", "verify"):
        yield Case(f"`{command}`", "dense", [*OURS, command, "{built}"])
    for name in ("small", "dense"):
        export = [*OURS, "export", "{built}", "--format", "dual-encoder", "--to", "{work}/t.tsv"]
        yield Case("`export` dual-encoder", name, export)
        yield Case("`download`", name, [*SERVED, "download", "{raw}", "{work}"])
        yield Case("`publish`", name, [*SERVED, "publish", "{built}", "{work}"])
    yield Case("`pivot`", "3,000 pairs", [*SERVED, "pivot", "{raw}/pairs.tsv", "{work}"])
    for name in ("3,000 pairs", "60,000 pairs"):
        yield Case("`testset`", name, [*OURS, "testset", "{raw}/test.tsv", "--pair", "en-de", *_TO])
    clean = [*OURS, "clean", "{raw}/pairs.tsv", "--pair", "en-de", "--min-similarity", "0", *_TO]
    yield Case("`clean` without embeddings", "bitext", clean)
    yield Case("`titles`", "titles", [*OURS, "titles", "{raw}/titles.xml", "{work}/moses"])
