"""Times a command that needs a server, against one on loopback that answers at once. Prints the seconds, as JSON.

python benchmarks/served.py download RAW WORK | publish BUILT WORK | pivot PAIRS WORK
"""

import json
import mmap
import os
import sys
from pathlib import Path

from measure import measure

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.hub import Hub
from support.servers import Server

OURS = [sys.executable, "-m", "paracrawl_builder"]


class Mirror(Server):
    """RAW in ParaCrawl's layout."""

    def __init__(self, raw: Path) -> None:
        super().__init__()
        self.files = {f"/monolingualv9/{path.relative_to(raw / 'crawl')}": path for path in raw.glob("crawl/*/*/*")}
        self.files["/release9/en-de/en-de.tmx.gz"] = raw / "eng-deu.tmx.gz"

    def answer(self, request) -> None:
        if request.route not in self.files:
            return request.reply({}, 404)
        with self.files[request.route].open("rb") as file:
            return request.reply_file(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ), {"ETag": '"1"'})


class Translator(Server):
    def answer(self, request) -> None:
        message = {"content": "La casa vieja con su jardín nunca se vendió."}
        request.reply({"choices": [{"message": message, "finish_reason": "stop"}]})


def download(raw: Path, work: Path) -> float:
    with Mirror(raw) as mirror:
        collections = ",".join(path.name for path in raw.glob("crawl/*"))
        words = ["--raw", str(work), "--base", mirror.url, "--collections", collections, "--quiet"]
        return measure([*OURS, "download", "eng-deu", *words]).seconds


def publish(built: Path, work: Path) -> float:
    with Hub(work) as hub:
        os.environ.update(hub.env)
        return measure([*OURS, "publish", str(built), "someone/contexts"]).seconds


def pivot(pairs: Path, work: Path) -> float:
    with Translator() as server:
        words = ["--pair", "en-de", "--out", str(work), "--server", server.url, "--server-model", "none", "--quiet"]
        return measure([*OURS, "pivot", str(pairs), *words]).seconds


if __name__ == "__main__":
    seconds = {"download": download, "publish": publish, "pivot": pivot}[sys.argv[1]](*map(Path, sys.argv[2:]))
    print(json.dumps({"seconds": seconds, "megabytes": 0}))  # most memory would be the server's
