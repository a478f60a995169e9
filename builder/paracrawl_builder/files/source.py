"""One input file, local or remote, read as a stream of decompressed blocks."""

import codecs
import io
import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

from paracrawl_builder.errors import InputError, ParaCrawlError
from paracrawl_builder.files.decompress import decompressed
from paracrawl_builder.files.keys import digest

COMPRESSION_SUFFIX = r"(?:\.(?:gz|zst|zstd|xz|bz2))?"

Progress = Callable[[float], None]


def is_remote(location: str) -> bool:
    return "://" in location


@dataclass(frozen=True)
class Source:
    location: str
    label: str  # names the file in reports, which are published: never a path of this machine
    size: int
    identity: str  # changes whenever the content may have

    @classmethod
    def at(cls, location: "str | os.PathLike[str]", label: str | None = None) -> "Source":
        location = os.fspath(location)
        try:
            if is_remote(location):
                from paracrawl_builder.files.remote import describe

                size, stamp = describe(location)
            else:
                location = os.path.abspath(location)
                status = os.stat(location)
                if not stat.S_ISREG(status.st_mode):  # inputs are opened more than once, and a pipe would lose data
                    raise InputError(f"{location} is a folder, a pipe or a device. Give a file.")
                # ctime notices a rewrite that kept the size and restored the modification time.
                size, stamp = status.st_size, [os.path.realpath(location), status.st_mtime_ns, status.st_ctime_ns]
        except FileNotFoundError:
            raise InputError(f"{location} does not exist") from None
        return cls(location, label or os.path.basename(location.partition("?")[0]), size, digest(size, stamp))

    def open_raw(self) -> io.BufferedReader:
        """The bytes as they are stored; seekable."""
        if is_remote(self.location):
            from paracrawl_builder.files.remote import RemoteFile

            return io.BufferedReader(RemoteFile(self.location, self.size), RemoteFile.BLOCK)
        # Opened by descriptor so that it has no name: xopen then goes by content, not by suffix.
        return open(os.open(self.location, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb")

    def blocks(self, threads: int = 1, progress: Progress | None = None) -> Iterator[bytes]:
        """The decompressed content. A cut-off or corrupt file raises InputError."""
        done = 0
        with self.open_raw() as raw, closing(decompressed(raw, threads)) as blocks:
            while (block := self._next(blocks, done)) is not None:
                done += len(block)
                if progress and self.size:
                    progress(raw.tell() / self.size)
                yield block
        self.check_unchanged()

    def _next(self, blocks: Iterator[bytes], done: int) -> bytes | None:
        try:
            return next(blocks, None)
        except Exception as error:  # every codec has its own error types
            if isinstance(error, (ParaCrawlError, MemoryError, RuntimeError)) or getattr(error, "errno", None):
                raise
            cause = "is cut off" if isinstance(error, EOFError) else f"is corrupt or cut off ({error})"
            raise InputError(
                f"{self.location} {cause} after {done:,} bytes of content. Download or copy it again."
            ) from error

    def utf8_blocks(self, threads: int = 1, progress: Progress | None = None) -> Iterator[bytes]:
        """As `blocks`, without a byte order mark and with UTF-16 or UTF-32 recoded. Other bytes pass as they are."""
        blocks = self.blocks(threads, progress)
        first = next(blocks, b"")
        encoding = json.detect_encoding(first)
        if encoding.startswith("utf-8"):
            yield first.removeprefix(codecs.BOM_UTF8)
            yield from blocks
            return
        try:
            yield from (text.encode() for text in codecs.iterdecode(chain([first], blocks), encoding))
        except UnicodeError as error:
            raise InputError(f"{self.location} begins as {encoding} but is not ({error}). Save it as UTF-8.") from error

    def check_unchanged(self) -> None:
        if Source.at(self.location).identity != self.identity:
            raise InputError(f"{self.location} changed while it was being read. Run again once it is complete.")
