"""The URLs that units name, as a set on disk: a scan looks up each record in it, and so reads its file only once."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import lengths_of
from paracrawl_builder.core.groups import is_among, run_bounds
from paracrawl_builder.core.text.urls import url_keys
from paracrawl_builder.engine import ALL_KEYS, Job, Runs, Step
from paracrawl_builder.sources.crawl.format import UrlCount

_KEYS, _FENCES = "keys", "fences"  # files of int64: all keys, ascending, and the first of each block of them
_BLOCK, _KEY_SIZE = 128, 8  # keys, and bytes


@dataclass(frozen=True)
class ListWanted(Step[None]):
    sentences: Runs  # by the keys of their URLs

    @property
    def weight(self) -> float:
        return self.sentences.size

    def run(self, job: Job) -> None:
        count = 0
        with (job.folder / _KEYS).open("wb") as all_keys, (job.folder / _FENCES).open("wb") as fences:
            for batch in self.sentences.read(ALL_KEYS, job.limit, ["key"], ordered=False):
                keys = np.sort(batch["key"].to_numpy())
                keys = keys[run_bounds(keys)[:-1]]
                all_keys.write(keys.tobytes())
                fences.write(keys[-count % _BLOCK :: _BLOCK].tobytes())
                count += len(keys)


class WantedUrls:
    """Chooses among the records of one file, and counts them. Only the fences are held in memory."""

    def __init__(self, folder: Path, count: UrlCount) -> None:
        self.count = count
        self._fences, self._keys = np.fromfile(folder / _FENCES, np.int64), os.open(folder / _KEYS, os.O_RDONLY)

    def among(self, first: int, urls: pa.Array) -> np.ndarray:
        self._count(first, urls)
        keys = url_keys(urls)
        order = np.argsort(keys)  # searches in ascending order are several times as quick
        keys = keys[order]
        blocks = np.maximum(np.searchsorted(self._fences, keys, "right") - 1, 0)
        return np.sort(order[is_among(keys, self._read(blocks[run_bounds(blocks)[:-1]]))])

    def _read(self, blocks: np.ndarray) -> np.ndarray:
        """The keys of these ascending blocks. Neighbours are read together."""
        bounds, size = run_bounds(blocks - np.arange(len(blocks))), _BLOCK * _KEY_SIZE
        ranges = zip(blocks[bounds[:-1]].tolist(), np.diff(bounds).tolist(), strict=True)
        return np.frombuffer(
            b"".join([os.pread(self._keys, count * size, first * size) for first, count in ranges]), np.int64
        )

    def _count(self, first: int, urls: pa.Array) -> None:
        """A scan that goes on may show some URLs again."""
        if not len(new := urls[self.count.records - first :]):
            return
        not_empty = np.flatnonzero(lengths_of(new.fill_null("?")))
        filled = self.count.records + int(not_empty[-1]) + 1 if len(not_empty) else self.count.filled
        self.count = UrlCount(self.count.records + len(new), filled, self.count.unreadable + new.null_count)

    def close(self) -> None:
        os.close(self._keys)
