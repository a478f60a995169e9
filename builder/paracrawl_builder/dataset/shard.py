"""One Parquet file of a dataset, in a folder or on the Hub, as it was when the dataset was opened."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from paracrawl_builder.errors import DamagedFile
from paracrawl_builder.files.checksums import as_damage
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
        return _footer_of(self)

    @property
    def rows(self) -> int:
        return self.recorded_rows or self.footer.metadata.num_rows

    @contextmanager
    def opened(self, known: Footer | None = None) -> Iterator[ShardFile]:
        """Given its footer, it saves parsing that again."""
        if self.commit and self.is_remote:
            footer = known or self._checked(self.commit.footer(self.path, self.size))
            yield ShardFile(footer, partial(self.commit.read, self.path), self.size)
            return
        with as_damage(self.local_path), open(self.local_path, "rb") as file:
            shard = ShardFile.of(file, self.local_path if self.commit else self.path)
            self._checked(shard.footer)
            yield replace(shard, footer=known or shard.footer)

    def _checked(self, footer: Footer) -> Footer:
        if self.checksum not in (None, footer.checksum):
            raise DamagedFile(footer.where, "it is not the file that was recorded, or was replaced during this read")
        return footer

    def check(self) -> None:
        with self.opened() as shard:
            shard.check()

    def pinned(self) -> "Shard":
        """With the checksum that it has now if none was recorded, so that it is not taken for a later file."""
        if self.checksum or self.commit:
            return self
        with self.opened() as shard:
            return replace(self, checksum=shard.footer.checksum, size=shard.size)


@lru_cache(maxsize=16)  # that of a published shard takes megabytes
def _footer_of(shard: Shard) -> Footer:
    with shard.opened() as file:
        return file.footer
