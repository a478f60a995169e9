"""Checksums of whole files. Those of a store's files stand in the receipt of their folder."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
from xxhash import xxh3_128

from paracrawl_builder.errors import DamagedFile, ParaCrawlError
from paracrawl_builder.files.records import read_json

RECEIPT = "done.json"
_BLOCK = 1 << 20


def checksum_of(path: Path) -> str:
    """A process reads each version of a file only once."""
    status = path.stat()
    return _checksum(path, status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=1 << 16)
def _checksum(path: Path, size: int, *version: int) -> str:
    checksum, block = xxh3_128(), memoryview(bytearray(min(size + 1, _BLOCK)))
    with path.open("rb", buffering=0) as file:
        while size := file.readinto(block):
            checksum.update(block[:size])
    return checksum.hexdigest()


def check_file(path: Path, checksums: Mapping[str, str] | None = None) -> None:
    """Scratch files have no checksums, and neither do those of format 1."""
    if checksums is None:
        checksums = (read_json(path.with_name(RECEIPT)) or {}).get("checksums", {})
    if path.name in checksums and checksum_of(path) != checksums[path.name]:
        raise DamagedFile(path, "its checksum is wrong")


@contextmanager
def as_damage(path: object) -> Iterator[None]:
    """Arrow reports content that it cannot make sense of as an OSError too, but without a number."""
    try:
        yield
    except GeneratorExit:  # a reader may be closed at the very end of a program, when the names below are gone
        raise
    except FileNotFoundError:
        raise DamagedFile(path, "it is missing") from None
    except (pa.ArrowException, OSError) as error:
        if isinstance(error, (MemoryError, ParaCrawlError)) or getattr(error, "errno", None):
            raise
        raise DamagedFile(path, str(error).strip()[:200]) from error
