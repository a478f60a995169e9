"""Bytes as people read them, and whether they fit."""

import shutil
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm


def shown_size(size: float) -> str:
    return tqdm.format_sizeof(size, "B") if size >= 1000 else f"{size:.0f}B"


def size_below(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


class Shortage(NamedTuple):
    folder: Path
    needed: float
    free: int

    def __str__(self) -> str:
        return f"{shown_size(self.needed)} on the disk of {self.folder}, which has {shown_size(self.free)} free"


def shortage(needs: Iterable[tuple[Path, float]]) -> Shortage | None:
    """Of bytes that are to go into folders, which need not exist yet. Those on one file system add up."""
    by_device: Counter[int] = Counter()
    folders = {}
    for folder, size in needs:
        existing = next(each for each in (folder, *folder.parents) if each.exists())
        by_device[existing.stat().st_dev] += int(size)
        folders[existing.stat().st_dev] = folder, existing
    for device, needed in by_device.items():
        folder, existing = folders[device]
        if needed > (free := shutil.disk_usage(existing).free):
            return Shortage(folder, needed, free)
    return None
