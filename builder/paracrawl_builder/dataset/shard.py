"""One Parquet file of a dataset, in a folder or on the Hub, as it was when the dataset was opened."""

import os
import threading
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from paracrawl_builder.errors import DamagedFile
from paracrawl_builder.files.parquet import Footer, ShardFile

if TYPE_CHECKING:
    from paracrawl_builder.dataset.hub.files import Commit


@dataclass(frozen=True)
class Shard:
    path: str  # local, or within the repository
    size: int
    checksum: str | None  # of its footer
    recorded_rows: int | None = None
    staged_path: str | None = None  # where it lies in a folder while it is being put in place
    commit: "Commit | None" = None

    @property
    def local_path(self) -> str:
        if self.commit:
            return self.commit.downloaded_path(self.path)
        return self.staged_path if self.staged_path and os.path.exists(self.staged_path) else self.path

    @property
    def is_remote(self) -> bool:
        """On the Hub, and not in its cache."""
        return bool(self.commit) and not os.path.exists(self.local_path)

    @property
    def footer(self) -> Footer:
        with _footer_lock(self, os.getpid()):  # so that threads which need the same one fetch it once
            return _footer_of(self)

    @property
    def rows(self) -> int:
        return self.recorded_rows or self.footer.metadata.num_rows

    def open(self, known: Footer | None = None) -> ShardFile:
        """Given its footer, it saves parsing that again."""
        if self.commit and self.is_remote:
            footer = known or self._checked(self.commit.footer(self.path, self.size))
            return ShardFile(footer, partial(self.commit.read, self.path), self.size)
        file = ShardFile.at(self.local_path, self.local_path if self.commit else self.path)
        self._checked(file.footer)
        return replace(file, footer=known or file.footer)

    def _checked(self, footer: Footer) -> Footer:
        if self.checksum not in (None, footer.checksum):
            raise DamagedFile(footer.where, "it is not the file that was recorded, or was replaced during this read")
        return footer

    def check(self) -> None:
        self.open().check()

    def pinned(self) -> "Shard":
        """With the checksum that it has now if none was recorded, so that it is not taken for a later file."""
        if self.checksum or self.commit:
            return self
        file = self.open()
        return replace(self, checksum=file.footer.checksum, size=file.size)


@lru_cache(maxsize=256)
def _footer_lock(shard: Shard, process: int) -> threading.Lock:
    return threading.Lock()


@lru_cache(maxsize=16)  # that of a published shard takes megabytes
def _footer_of(shard: Shard) -> Footer:
    return shard.open().footer
