"""Loading rows that are laid out as the published ones: from a Hub on loopback, and from a folder.

python benchmarks/published.py BUILT WORK [--only TEXT]

BUILT has eng-deu.both_contexts. WORK keeps the copy that is laid out anew.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import threading
from contextlib import suppress
from pathlib import Path

from measure import measure

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.hub import Hub
from support.published import lay_out

LOAD, REPO = [sys.executable, str(Path(__file__).with_name("load.py"))], "someone/contexts"
LATENCY = 0.05  # seconds
RUNS = 3  # from a folder, where the two loaders are close; they take turns
FROM_THE_HUB = [
    ("ours", "prepare", {"split": "train[:500]"}),
    ("ours", "prepare", {"split": "train[:500]", "drop_boilerplate": True}),
    ("ours", "prepare", {"sample": 0.01}),
    ("ours", "prepare", {"columns": ["eng", "deu"]}),
    ("ours", "prepare", {"window": 8}),
    ("ours", "prepare", {}),
    ("plain", "prepare", {}),
    ("ours", "skip", {}),
    ("ours", "stream", {}),
    ("plain", "stream", {}),
    ("ours", "shuffle", {}),
    ("plain", "shuffle", {}),
]
FROM_A_FOLDER = ["stream", "iter", "arrow", "map", "batched map", "filter", "shuffle", "skip", "select_columns"]


def size_of(folder: Path) -> int:
    sizes = {}
    for path in (Path(parent, name) for parent, _, names in os.walk(folder) for name in names):
        with suppress(FileNotFoundError):
            sizes[path.stat().st_ino] = path.stat().st_size
    return sum(sizes.values())


def seconds_of(command: list[str]) -> float:
    return float(measure(command).output.split()[-1])


def from_the_hub(published: Path, home: Path, only: str) -> None:
    total = size_of(published)
    print(f"| from the Hub, of {total / 1e6:,.0f} MB | seconds | requests | fetched | peak on disk | peak MB |")
    print("|---|---:|---:|---:|---:|---:|")
    with Hub(home) as hub:
        for path, data in hub.put(REPO, published).files.items():
            hub.etag(path, data)  # so that no client waits for it
        hub.latency = hub.storage.latency = LATENCY
        os.environ.update(hub.env)
        for loader, task, options in FROM_THE_HUB:
            if only not in (label := f"{loader}: {task} {json.dumps(options) if options else ''}".strip()):
                continue
            shutil.rmtree(home, ignore_errors=True)
            hub.requests, hub.storage.requests, hub.storage.sent = [], [], 0
            sizes, ended = [0], threading.Event()

            def watch(sizes: list[int] = sizes, ended: threading.Event = ended) -> None:
                while not ended.wait(0.1):
                    sizes.append(size_of(home))

            threading.Thread(target=watch).start()
            try:
                done = measure([*LOAD, loader, task, REPO, json.dumps(options | {"cache_dir": str(home / "datasets")})])
            finally:
                ended.set()
            requests, seconds = len(hub.requests) + len(hub.storage.requests), float(done.output.split()[-1])
            shares = f"{hub.storage.sent / total:.1%} | {max(*sizes, size_of(home)) / total:.1%}"
            print(f"| {label} | {seconds:.1f} | {requests:,} | {shares} | {done.megabytes:,.0f} |", flush=True)


def from_a_folder(folders: dict[str, Path], only: str) -> None:
    print("\n| streamed from a folder | layout | ours | plain `datasets` |\n|---|---|---:|---:|")
    for layout, folder in folders.items():
        for task in (task for task in FROM_A_FOLDER if only in f"folder {layout} {task}"):
            runs = [
                [seconds_of([*LOAD, loader, task, str(folder)]) for loader in ("ours", "plain")] for _ in range(RUNS)
            ]
            ours, plain = map(statistics.median, zip(*runs, strict=True))
            print(f"| {task} | {layout} | {ours:.2f} | {plain:.2f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("built", type=Path, metavar="BUILT")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--only", default="", metavar="TEXT", help="the rows whose names hold this")
    arguments = parser.parse_args()
    published = arguments.work.absolute() / "published"
    if not (published / "README.md").exists():
        shutil.rmtree(published, ignore_errors=True)
        lay_out(arguments.built, published)
    from_the_hub(published, arguments.work.absolute() / "home", arguments.only)
    from_a_folder({"published": published, "ours": arguments.built.absolute()}, arguments.only)
