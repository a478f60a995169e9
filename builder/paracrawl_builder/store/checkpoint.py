"""What a scan has finished, kept where a kill does not reach it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from paracrawl_builder.files.checksums import checksum_of
from paracrawl_builder.files.commit import link
from paracrawl_builder.files.lines import Bookmark
from paracrawl_builder.files.records import read_memo, write_json
from paracrawl_builder.sources.crawl.format import UrlCount
from paracrawl_builder.store.pages import PagePart


@dataclass(frozen=True)
class Checkpoint:
    bookmark: Bookmark
    parts: list[PagePart]  # with all wanted pages before the bookmark
    checksums: list[str]  # of their files, which are kept under these names: two attempts may be running
    pages: int
    urls: UrlCount
    tally: dict[str, Any]

    def save(self, folder: Path, saved: Path) -> None:
        saved.mkdir(exist_ok=True)
        for part, checksum in zip(self.parts, self.checksums, strict=True):
            if not (saved / checksum).exists():
                link(folder / part.name, saved / checksum)
        path = saved / f"{self.bookmark.line:015}.json"
        write_json(path, msgspec.to_builtins(self))
        for older in saved.glob("*.json"):
            if older < path:
                older.unlink(missing_ok=True)

    @classmethod
    def restore(cls, folder: Path, saved: Path) -> "Checkpoint | None":
        """With its parts put into the folder. None if there is none, or it is damaged."""
        if not (record := read_memo(max(saved.glob("*.json"), default=saved / "none"))):
            return None
        checkpoint = msgspec.convert(record, cls)
        with suppress(FileNotFoundError):
            if all(checksum_of(saved / each) == each for each in checkpoint.checksums):
                for part, checksum in zip(checkpoint.parts, checkpoint.checksums, strict=True):
                    link(saved / checksum, folder / part.name)
                return checkpoint
        for path in [*saved.iterdir(), *folder.glob("*.arrow")]:
            path.unlink(missing_ok=True)
        return None
