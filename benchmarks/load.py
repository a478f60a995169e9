"""Times one way of loading, from the call on. Prints the seconds.

python benchmarks/load.py ours|plain first|stream|prepare FOLDER [OPTIONS AS JSON]
"""

import json
import os
import sys
import tempfile
import time

import datasets

import paracrawl_context

CONFIG = "eng-deu.both_contexts"

if __name__ == "__main__":
    loader, task, folder, *rest = sys.argv[1:]
    datasets.disable_progress_bars()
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
        if loader == "plain":
            rows = datasets.load_dataset(folder, CONFIG, **options)
        else:
            rows = paracrawl_context.load_dataset(
                CONFIG, **{"raw_dir" if options.pop("raw", 0) else "prebuilt": folder}, **options
            )
        if task == "first":
            next(iter(rows))
        elif task == "stream":
            sum(1 for _ in rows)
        print(time.monotonic() - began, flush=True)
    if loader == "plain":
        os._exit(0)  # its unfinished streams can abort the interpreter at exit
