"""A step fills a folder, which is committed by a rename. Whoever runs it, that folder is the result."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar, get_type_hints

import msgspec

from paracrawl_builder.engine.budget import Budget
from paracrawl_builder.engine.run_writer import RunWriter
from paracrawl_builder.engine.tally import Tally
from paracrawl_builder.errors import DamagedFile
from paracrawl_builder.files.checksums import RECEIPT, as_damage, check_file, checksum_of
from paracrawl_builder.files.commit import committed, remove
from paracrawl_builder.files.records import read_json, record_text

PROGRESS = "progress"
SAVED = ".saved"  # ends the name of a step's `Job.saved`
ABSENCE_REMEMBERED = 70  # seconds. NFS may go on saying for 60 that a file is not there.
Result = TypeVar("Result")


@dataclass
class Job:
    """What a step runs with: where to write, what to count in, and how much memory it may use."""

    folder: Path
    saved: Path  # a folder that it may make. That outlasts a kill, and is removed when the step has ended.
    budget: Budget
    tally: Tally = field(default_factory=Tally)
    report: Callable[[], None] | None = None
    _reported: float = field(default_factory=time.monotonic)

    @property
    def limit(self) -> int:
        """Bytes of rows that the step may gather at once."""
        return self.budget.buffer

    def runs(self, name: str = "rows", share: int = 1) -> RunWriter:
        """A writer for the shuffle. `share` is the number of those that are open together."""
        return RunWriter(self.folder, self.limit // share, name)

    def progress(self, share: float) -> None:
        """For long steps. It goes through a file, which works on every engine."""
        if time.monotonic() - self._reported > 1:
            self._reported = time.monotonic()
            (self.folder / PROGRESS).write_text(f"{share:.4f}")
            if self.report:
                self.report()


class Step(ABC, Generic[Result]):
    """A frozen dataclass whose fields are all that it needs, since it is sent to another process."""

    @abstractmethod
    def run(self, job: Job) -> Result:
        """The result is saved as JSON, and read back as the type that this method is annotated with."""

    @property
    def weight(self) -> float:
        """Its share of the progress bar. Heavy steps start first."""
        return 1

    @property
    def cores(self) -> int:
        return 1


@dataclass(frozen=True)
class Done(Generic[Result]):
    folder: Path
    tally: Tally
    value: Result
    sizes: dict[str, int]  # of its files, by name

    @staticmethod
    def read(folder: Path, kind: type[Result], checked: bool = False) -> "Done[Result]":
        """Raises DamagedFile unless the step finished and its files have their sizes and, if asked, their checksums."""
        if (receipt := read_json(folder / RECEIPT)) is None:
            raise DamagedFile(folder / RECEIPT, "it is missing")
        for name, size in receipt["sizes"].items():
            with as_damage(folder / name):
                if (folder / name).stat().st_size != size:
                    raise DamagedFile(folder / name, f"it should have {size:,} bytes")
            check_file(folder / name, receipt.get("checksums", {}) if checked else {})
        return Done(
            folder, Tally.from_json(receipt["tally"]), msgspec.convert(receipt["value"], kind), receipt["sizes"]
        )

    @staticmethod
    def load(folder: Path, kind: type[Result], checked: bool = False) -> "Done[Result] | None":
        """None if the step is to be run, or run again."""
        with suppress(DamagedFile):
            return Done.read(folder, kind, checked)
        return None


@cache
def _result_type(step: type[Step[Any]]) -> Any:
    return get_type_hints(step.run)["return"]


@dataclass(frozen=True)
class Task:
    """A step as an engine gets it."""

    folder: Path  # its name must change with anything that changes the result
    step: Step[Any]
    budget: Budget
    is_kept: bool  # and so gets checksums

    def done(self, checked: bool = True) -> Done[Any] | None:
        return Done.load(self.folder, _result_type(type(self.step)), checked)

    def awaited(self) -> Done[Any] | None:
        """Of a task that another machine may just have finished."""
        deadline = time.monotonic() + ABSENCE_REMEMBERED
        while not (done := self.done(checked=False)) and time.monotonic() < deadline:
            time.sleep(0.5)
            with suppress(OSError):
                os.listdir(self.folder.parent)  # mostly makes NFS ask its server again
        return done

    @property
    def saved(self) -> Path:
        return self.folder.with_name(f".{self.folder.name}{SAVED}")

    def saved_state(self) -> list[str]:
        """Changes when the step has saved more."""
        return sorted(path.name for path in self.saved.glob("[!.]*"))

    def run(self, report: Callable[[], None] | None = None) -> None:
        # A job that outlived an earlier build, or an engine's retry, may finish first. Its files may be in use then.
        if self.done():
            return
        with committed(self.folder, unless=self.done) as partial:
            partial.mkdir()
            job = Job(partial, self.saved, self.budget, report=report)
            value = self.step.run(job)
            (partial / PROGRESS).unlink(missing_ok=True)
            sizes = {path.name: path.stat().st_size for path in sorted(partial.iterdir())}
            receipt = {"value": value, "tally": job.tally.to_json(), "sizes": sizes}
            if self.is_kept:
                receipt["checksums"] = {name: checksum_of(partial / name) for name in sizes}
            (partial / RECEIPT).write_text(record_text(msgspec.to_builtins(receipt)))
        if self.saved.exists():
            remove(self.saved)

    def progress(self) -> float:
        try:
            return max(float(path.read_text()) for path in self.folder.parent.glob(f".{self.folder.name}.*/{PROGRESS}"))
        except (OSError, ValueError):
            return 0
