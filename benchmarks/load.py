"""Times one way of loading, or a build from Python, from the call on. Prints the seconds, as JSON.

python benchmarks/load.py ours|plain TASK FOLDER_OR_REPOSITORY [OPTIONS AS JSON]
"""

import json
import os
import sys
import tempfile
import time
from collections import deque

import datasets

import paracrawl_context

CONFIG = "eng-deu.both_contexts"
SKIPPED = 400_000  # rows
# What each task goes through, of a stream.
TASKS = {
    "first": lambda rows: [next(iter(rows))],
    "stream": lambda rows: rows,
    "iter": lambda rows: rows.iter(1000),
    "arrow": lambda rows: rows.with_format("arrow").iter(1000),
    "map": lambda rows: rows.map(lambda row: {"length": len(row["eng"])}),
    "batched map": lambda rows: rows.map(lambda batch: {"length": list(map(len, batch["eng"]))}, batched=True),
    "filter": lambda rows: rows.filter(lambda row: len(row["eng"]) > 50),
    "shuffle": lambda rows: rows.shuffle(seed=0),
    "skip": lambda rows: rows.skip(SKIPPED).take(1000),
    "select_columns": lambda rows: rows.select_columns(["eng", "deu"]),
}

if __name__ == "__main__":
    loader, task, folder, *rest = sys.argv[1:]
    datasets.disable_progress_bars()
    datasets.config.USE_PARQUET_EXPORT = False  # it would ask another host of the real Hub
    if datasets.config.TORCH_AVAILABLE:
        import torch  # noqa: F401 - training code has; otherwise `datasets` does so for its first stream
    with tempfile.TemporaryDirectory() as cache:
        options = {
            "split": "train",
            "streaming": task != "prepare",
            "cache_dir": cache,
            **json.loads(rest[0] if rest else "{}"),
        }
        began = time.monotonic()
        if task == "build":
            paracrawl_context.build(CONFIG, f"{cache}/out", raw_dir=folder, quiet=True)
        elif loader == "plain":
            rows = datasets.load_dataset(folder, CONFIG, **options)
        else:
            rows = paracrawl_context.load_dataset(
                CONFIG, **{"raw_dir" if options.pop("raw", 0) else "prebuilt": folder}, **options
            )
        if task in TASKS:
            deque(TASKS[task](rows), maxlen=0)
        print(json.dumps({"seconds": time.monotonic() - began}), flush=True)
    if loader == "plain":
        os._exit(0)  # its unfinished streams can abort the interpreter at exit
