"""One input file, local or remote, read as a stream of decompressed blocks."""

import codecs
import io
import json
import os
import re
import stat
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

from xxhash import xxh3_128

from paracrawl_builder.core.keys import digest
from paracrawl_builder.errors import InputError
from paracrawl_builder.files.decompress import decompressed, is_damage
from paracrawl_builder.files.records import write_json
from paracrawl_builder.files.seek_points import GZIP_MAGIC, SeekPoint, inflated_from

COMPRESSION_SUFFIX = r"(?:\.(?:gz|zst|zstd|xz|bz2))?"

# Bytes. Seek points within a member slow one core down, which a smaller file does not repay.
MARKED_FROM, REMOTE_MARKED_FROM = 1 << 30, 32 << 20

Progress = Callable[[float], None]


def is_remote(location: str) -> bool:
    return "://" in location


def children_of(folder: str, guesses: Sequence[str] = ()) -> dict[str, bool]:
    """Whether each visible entry is a folder. A server that lists nothing is asked for the files in `guesses`."""
    if is_remote(folder):
        from paracrawl_builder.files.remote import exists, listing

        listed = {unquote(name): is_folder for name, is_folder in listing(folder).items() if name[:1] not in ".?"}
        return listed or {name: False for name in guesses if exists(f"{folder}/{name}")}
    if not os.path.isdir(folder):
        return {}
    with os.scandir(folder) as entries:
        return {entry.name: entry.is_dir() for entry in entries if not entry.name.startswith(".")}


def stem_and_suffix(name: str) -> tuple[str, str]:
    """`a.b.de.gz` gives `a.b` and `de`."""
    stem, _, suffix = re.sub(COMPRESSION_SUFFIX + "$", "", name).rpartition(".")
    return stem, suffix


@dataclass
class Marks:
    """Asks for a huge gzip file to be read from a seek point on, and is told of later ones."""

    start: SeekPoint | None = None
    reached: SeekPoint | None = None  # just before the block that came last; whoever takes it resets it
    are_usable: bool = True  # not if the text is being recoded


class Stamp(NamedTuple):
    """What the file system says of a local file."""

    inode: int
    size: int
    modified: int
    path: str
    rights: tuple[int, ...]  # its mode, owner, group and number of links


@dataclass(frozen=True)
class Source:
    location: str
    label: str  # names the file in reports, which are published: never a path of this machine
    size: int
    identity: str  # changes whenever the content may have
    stamp: Stamp | None = None
    # A store sets these when it recognises the file, and then also gives it the identity that it first had.
    first_label: str | None = None
    record: Path | None = None  # where its checksum is to be left, once it has been read to its end

    @classmethod
    def at(cls, location: "str | os.PathLike[str]", label: str | None = None) -> "Source":
        location = os.fspath(location)
        label = label or os.path.basename(location.partition("?")[0])
        try:
            if is_remote(location):
                from paracrawl_builder.files.remote import describe

                size, version = describe(location)
                return cls(location, label, size, digest(size, version))
            location = os.path.abspath(location)
            status = os.stat(location)
        except FileNotFoundError:
            raise InputError(f"{location} does not exist") from None
        if not stat.S_ISREG(status.st_mode):  # inputs are opened more than once, and a pipe would lose data
            raise InputError(f"{location} is a folder, a pipe or a device. Give a file.")
        rights = status.st_mode, status.st_uid, status.st_gid, status.st_nlink
        stamp = Stamp(status.st_ino, status.st_size, status.st_mtime_ns, os.path.realpath(location), rights)
        # ctime notices a rewrite that kept the size and restored the modification time.
        return cls(
            location, label, stamp.size, digest(stamp.size, [stamp.path, stamp.modified, status.st_ctime_ns]), stamp
        )

    def open_raw(self) -> io.BufferedReader:
        """The bytes as they are stored; seekable."""
        if is_remote(self.location):
            from paracrawl_builder.files.remote import RemoteFile

            return io.BufferedReader(RemoteFile(self.location, self.size))
        # Opened by descriptor so that it has no name: xopen then goes by content, not by suffix.
        return open(os.open(self.location, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb")

    def blocks(self, threads: int = 1, progress: Progress | None = None, marks: Marks | None = None) -> Iterator[bytes]:
        """The decompressed content. A cut-off or corrupt file raises InputError."""
        done, offset = 0, marks.start.offset if marks and marks.start else 0
        with self.open_raw() as raw:
            raw.seek(offset)
            stored = _StoredBytes(raw, hashed=bool(self.record))
            with closing(self._content(io.BufferedReader(stored), threads, marks)) as blocks:
                while (block := self._next(blocks, done)) is not None:
                    done += len(block)
                    if progress and self.size:
                        progress((offset + stored.count) / self.size)
                    yield block
            self.check_unchanged(raw)
        if stored.count == self.size:
            self.leave_record(stored.checksum.hexdigest())

    def _content(self, stored: io.BufferedReader, threads: int, marks: Marks | None) -> Generator[bytes, None, None]:
        is_huge = self.size >= (REMOTE_MARKED_FROM if is_remote(self.location) else MARKED_FROM)
        if not marks or not (marks.start or (is_huge and stored.peek(3).startswith(GZIP_MAGIC))):
            yield from decompressed(stored, threads)
            return
        for each in inflated_from(stored, self.size, marks.start or SeekPoint(0), threads):
            if isinstance(each, SeekPoint):
                marks.reached = each
            else:
                yield each

    def leave_record(self, checksum: str) -> None:
        if self.record:
            write_json(
                self.record, {"checksum_of_input": checksum, "identity": self.identity, "label": self.first_label}
            )

    def _next(self, blocks: Iterator[bytes], done: int) -> bytes | None:
        try:
            return next(blocks, None)
        except Exception as error:
            if not is_damage(error):
                raise
            cause = "is cut off" if isinstance(error, EOFError) else f"is corrupt or cut off ({error})"
            raise InputError(
                f"{self.location} {cause} after {done:,} bytes of content. Download or copy it again."
            ) from error

    def utf8_blocks(
        self, threads: int = 1, progress: Progress | None = None, marks: Marks | None = None
    ) -> Iterator[bytes]:
        """As `blocks`, without a byte order mark and with UTF-16 or UTF-32 recoded. Other bytes pass as they are."""
        blocks = self.blocks(threads, progress, marks)
        first = next(blocks, b"")
        encoding = "utf-8" if marks and marks.start else json.detect_encoding(first)
        if encoding.startswith("utf-8"):
            yield first.removeprefix(codecs.BOM_UTF8)
            yield from blocks
            return
        if marks:
            marks.are_usable = False
        try:
            yield from (text.encode() for text in codecs.iterdecode(chain([first], blocks), encoding))
        except UnicodeError as error:
            raise InputError(f"{self.location} begins as {encoding} but is not ({error}). Save it as UTF-8.") from error

    def check_unchanged(self, opened: IO[bytes] | None = None) -> None:
        """A file that is open may be moved, or get other rights."""
        if self.stamp:
            status = os.fstat(opened.fileno()) if opened else os.stat(self.location)
            is_same = (status.st_size, status.st_mtime_ns) == (self.size, self.stamp.modified)
        else:
            is_same = Source.at(self.location).identity == self.identity
        if not is_same:
            raise InputError(f"{self.location} changed while it was being read. Run again once it is complete.")


class _StoredBytes(io.RawIOBase):
    """Counts and hashes what a decompressor takes from a file, and keeps it from closing that file."""

    def __init__(self, file: io.BufferedReader, hashed: bool) -> None:
        self._file, self._hashed = file, hashed
        self.checksum, self.count = xxh3_128(), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._file.readinto(buffer)
        if self._hashed:
            self.checksum.update(memoryview(buffer)[:size])
        self.count += size
        return size
