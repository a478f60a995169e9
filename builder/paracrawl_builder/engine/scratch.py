"""Scratch folders. Each says what it is for, so that a run removes its own, and those that no run can go on from."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paracrawl_builder import __version__
from paracrawl_builder.core.keys import digest
from paracrawl_builder.files.commit import remove
from paracrawl_builder.files.records import read_memo, write_json

_NOTE = "purpose.json"


@dataclass(frozen=True)
class Scratch:
    root: Path  # use it under a lock
    out: Path  # the dataset that the run writes

    def claim(self, purposes: Sequence[str], *identity: Any) -> Path:
        """The folder for this work. Other work that was begun for any of these purposes is given up."""
        folder = self.root / digest(purposes, identity)
        self.release(purposes, but=folder)
        write_json(folder / _NOTE, {"purposes": purposes, "out": self._out_from_root, "version": __version__})
        return folder

    def release(self, purposes: Sequence[str], but: Path | None = None) -> None:
        for folder in list(self.root.glob("*")):
            note = read_memo(folder / _NOTE)
            is_abandoned = not note or note["version"] != __version__ or not (self.root / note["out"]).is_dir()
            if is_abandoned or (folder != but and set(note["purposes"]) & set(purposes)):
                remove(folder)
        with suppress(OSError):
            self.root.rmdir()  # if it is empty

    def for_dataset(self, purpose: str) -> str:
        """A purpose that another dataset's run on the same store does not share."""
        return f"{purpose} into {self._out_from_root}"

    @property
    def _out_from_root(self) -> str:
        return os.path.relpath(self.out.resolve(), self.root.resolve())
