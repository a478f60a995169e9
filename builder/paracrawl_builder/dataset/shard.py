"""One Parquet file of a dataset, in a folder or on the Hub, as it was when the dataset was opened."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import IO

from paracrawl_builder.errors import DamagedFile
from paracrawl_builder.files.checksums import as_damage
from paracrawl_builder.files.parquet import ShardFile


@dataclass(frozen=True)
class Shard:
    path: str  # local, or within the repo
    size: int
    checksum: str | None  # of its footer
    staged_path: str | None = None  # where it lies while it is being put in place
    repo: str | None = None
    commit: str = ""
    token: str | bool | None = field(default=None, repr=False)

    @contextmanager
    def opened(self) -> Iterator[ShardFile]:
        with as_damage(self.path), self._open() as file:
            shard = ShardFile(file, self.path)
            if self.checksum not in (None, shard.checksum):
                raise DamagedFile(self.path, "it is not the file that was recorded, or was replaced during this read")
            yield shard

    def _open(self) -> IO[bytes] | io.RawIOBase:
        if self.repo:
            from paracrawl_builder.dataset.hub.files import repository_url
            from paracrawl_builder.files.remote import RemoteFile

            return RemoteFile(repository_url(self.repo, self.commit, self.path), self.size, token=self.token)
        return open(self.local_path, "rb")

    @property
    def local_path(self) -> str:
        return self.staged_path if self.staged_path and os.path.exists(self.staged_path) else self.path

    def check(self) -> None:
        with self.opened() as shard:
            shard.check()

    def pinned(self) -> "Shard":
        """With the checksum that it has now if none was recorded, so that it is not taken for a later file."""
        with self.opened() as shard:
            return replace(self, checksum=shard.checksum)

    def downloaded(self, force: bool) -> "Shard":
        if self.repo is None:
            return self
        from paracrawl_builder.dataset.hub.files import fetch

        return Shard(fetch(self.repo, self.commit, self.path, self.token, force), self.size, self.checksum)
