"""One load from a Hub on loopback, of rows that are laid out as the published ones.

    python benchmarks/published.py ours|plain TASK PUBLISHED WORK [OPTIONS AS JSON]

It prints what the load cost, as JSON. `load.py` has the tasks.
"""

import json
import os
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from measure import measure
from workload import Shape, write_workload

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.hub import Hub
from support.published import lay_out

LOAD, REPO = [sys.executable, str(Path(__file__).with_name("load.py"))], "someone/contexts"
LATENCY = 0.05  # seconds


def make_published(out: Path) -> None:
    """Of the dense input."""
    with tempfile.TemporaryDirectory(dir=out.parent) as folder:
        raw, built = Path(folder, "raw"), Path(folder, "built")
        write_workload(raw, Shape())
        words = ["build", "eng-deu.both_contexts", "--raw", str(raw), "--out", str(built)]
        measure([sys.executable, "-m", "paracrawl_builder", *words])
        lay_out(built, out)


def size_of(folder: Path) -> int:
    sizes = {}
    for path in (Path(parent, name) for parent, _, names in os.walk(folder) for name in names):
        with suppress(FileNotFoundError):
            sizes[path.stat().st_ino] = path.stat().st_size
    return sum(sizes.values())


def cost_of(loader: str, task: str, published: Path, home: Path, options: dict) -> dict:
    sizes, ended = [0], threading.Event()

    def watch_disk() -> None:
        while not ended.wait(0.1):
            sizes.append(size_of(home))

    with Hub(home) as hub:
        for path, data in hub.put(REPO, published).files.items():
            hub.etag(path, data)  # so that no client waits for it
        hub.latency = hub.storage.latency = LATENCY
        os.environ.update(hub.env)
        threading.Thread(target=watch_disk).start()
        try:
            done = measure([*LOAD, loader, task, REPO, json.dumps(options | {"cache_dir": str(home / "datasets")})])
        finally:
            ended.set()
    requests, total = len(hub.requests) + len(hub.storage.requests), size_of(published)
    traffic = f"{requests:,} / {hub.storage.sent / total:.1%} / {max(*sizes, size_of(home)) / total:.1%}"
    return {**json.loads(done.output.splitlines()[-1]), "megabytes": done.megabytes, "traffic": traffic}


if __name__ == "__main__":
    loader, task, published, work, *rest = sys.argv[1:]
    print(json.dumps(cost_of(loader, task, Path(published), Path(work), json.loads(rest[0] if rest else "{}"))))
