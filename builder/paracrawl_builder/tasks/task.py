"""A task: a function that fills a folder, committed by a rename. Whoever runs it, that folder is the result."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paracrawl_builder.files.commit import committed, read_json
from paracrawl_builder.tasks.tally import Tally

RECEIPT = "done.json"
PROGRESS = "progress"


class Job:
    """What a task's function gets first: where to write, and what to count in."""

    def __init__(self, folder: Path, report: Callable[[], None] | None = None) -> None:
        self.folder, self.tally, self._report = folder, Tally(), report
        self._reported = time.monotonic()

    def progress(self, share: float) -> None:
        """For long tasks. It goes through a file, which works on every engine."""
        if time.monotonic() - self._reported > 1:
            self._reported = time.monotonic()
            (self.folder / PROGRESS).write_text(f"{share:.4f}")
            if self._report:
                self._report()


@dataclass(frozen=True)
class Done:
    folder: Path
    tally: Tally
    value: Any  # what the function returned, through JSON
    sizes: dict[str, int]  # of its files, by name

    @classmethod
    def load(cls, folder: Path) -> "Done | None":
        """None unless the task finished and its files are whole, as they may not be after a power cut."""
        try:
            receipt = read_json(folder / RECEIPT)
            if receipt is None or any((folder / n).stat().st_size != size for n, size in receipt["sizes"].items()):
                return None
        except (FileNotFoundError, ValueError):
            return None
        return cls(folder, Tally.from_json(receipt["tally"]), receipt["value"], receipt["sizes"])


@dataclass(frozen=True)
class Task:
    folder: Path  # its name must change with anything that changes the result
    function: Callable[..., Any]  # top-level, called as function(job, *arguments)
    arguments: tuple[Any, ...] = ()
    weight: float = 1  # its share of the progress bar

    def run(self, report: Callable[[], None] | None = None) -> None:
        # A job that outlived an earlier build, or an engine's retry, may finish first. Its files may be in use then.
        if Done.load(self.folder):
            return
        with committed(self.folder, unless=lambda: Done.load(self.folder)) as partial:
            partial.mkdir()
            job = Job(partial, report)
            value = self.function(job, *self.arguments)
            (partial / PROGRESS).unlink(missing_ok=True)
            sizes = {path.relative_to(partial).as_posix(): path.stat().st_size for path in _files(partial)}
            (partial / RECEIPT).write_text(json.dumps({"value": value, "tally": job.tally.to_json(), "sizes": sizes}))

    def progress(self) -> float:
        try:
            return max(float(path.read_text()) for path in self.folder.parent.glob(f".{self.folder.name}.*/{PROGRESS}"))
        except (OSError, ValueError):
            return 0


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())
