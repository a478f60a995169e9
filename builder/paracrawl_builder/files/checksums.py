"""Checksums of files."""

from pathlib import Path

from xxhash import xxh3_128

_BLOCK = 1 << 20


def checksum_of(path: Path) -> str:
    checksum = xxh3_128()
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            checksum.update(block)
    return checksum.hexdigest()
