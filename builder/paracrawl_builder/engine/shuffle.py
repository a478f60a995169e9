"""Regrouping rows out of core. Each task leaves one run, sorted by the column `key`; a reader takes a range from all.

Keys are non-negative int64. No reader holds more than it asks for, however the keys are spread,
except that the rows of one key always come together.
"""

import math
import mmap
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

if TYPE_CHECKING:
    from paracrawl_builder.engine.step import Done

KEY_SPACE = 2**63 - 1  # hashes lie below this
SORTED_AT_ONCE = 32_000_000  # bytes; work that sorts its rows several times is quicker on no more
_MAPPED_AT_ONCE = 16  # pieces; mapped pages count as resident
_UNEVENNESS = 1.25  # a range is cut a little finer than it must be, so that few parts are cut again


class KeyRange(NamedTuple):
    """start <= key < end"""

    start: int
    end: int

    @classmethod
    def around(cls, keys: np.ndarray) -> "KeyRange":
        return cls(int(keys.min()), int(keys.max()) + 1)


ALL_KEYS = KeyRange(0, KEY_SPACE)


def key_ranges(count: int, end: int = KEY_SPACE, start: int = 0) -> list[KeyRange]:
    """At most `count` equal ranges that cover start <= key < end."""
    cuts = sorted({start + (end - start) * number // count for number in range(count + 1)})
    return [KeyRange(low, high) for low, high in pairwise(cuts)]


def sorted_by_key(rows: pa.RecordBatch) -> pa.RecordBatch:
    return rows.take(np.argsort(rows["key"].to_numpy()))


@dataclass(frozen=True)
class Runs:
    paths: tuple[str, ...] = ()
    size: int = 0  # bytes

    @classmethod
    def of(cls, results: "Iterable[Done[Any]]", name: str = "rows") -> "Runs":
        sizes = {
            str(done.folder / file): size
            for done in results
            for file, size in done.sizes.items()
            if file.endswith(".run") and file.rpartition("-")[0] == name
        }
        return cls(tuple(sizes), sum(sizes.values()))

    def __add__(self, other: "Runs") -> "Runs":
        return Runs(self.paths + other.paths, self.size + other.size)

    def pieces(self, keys: KeyRange, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
        """The rows run by run, for work that need not see a key's rows together, however many they are."""
        return (piece for path in self.paths for piece in _pieces(path, keys, columns))

    def read(
        self, keys: KeyRange, limit: int, columns: list[str] | None = None, ordered: bool = True
    ) -> Iterator[pa.RecordBatch]:
        """The rows in batches of about `limit` bytes at most, and of ascending ranges of keys.

        Rows of one key come in no particular order; with `ordered=False`, neither do those of one batch.
        """
        holding, size, (lowest, end) = self._measure(keys, columns)
        if size > limit and end - lowest > 1:
            for part in key_ranges(math.ceil(_UNEVENNESS * size / limit), end, lowest):
                yield from holding.read(part, limit, columns, ordered)
        elif size:
            rows = holding._copied(keys, columns)
            rows = sorted_by_key(rows) if ordered and len(holding.paths) > 1 else rows
            yield rows

    def _measure(self, keys: KeyRange, columns: list[str] | None) -> tuple["Runs", int, KeyRange]:
        """The runs that have rows in this range, the bytes of those rows, and the narrowest range around them."""
        sizes: Counter[str] = Counter()
        lowest, highest = keys.end, keys.start
        for path in self.paths:
            for piece in _pieces(path, keys, columns):
                sizes[path] += piece.nbytes
                lowest, highest = min(lowest, piece["key"][0].as_py()), max(highest, _last_key(piece))
        return Runs(tuple(sizes)), sizes.total(), KeyRange(lowest, highest + 1)

    def _copied(self, keys: KeyRange, columns: list[str] | None) -> pa.RecordBatch:
        pieces, copies = self.pieces(keys, columns), []
        while mapped := list(islice(pieces, _MAPPED_AT_ONCE)):
            copies.append(pa.concat_batches(mapped))
        return copies[0] if len(copies) == 1 else pa.concat_batches(copies)


def _pieces(path: str, keys: KeyRange, columns: list[str] | None) -> Iterator[pa.RecordBatch]:
    """A run is a file of blocks, whose keys ascend from one to the next."""
    with open(path, "rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    run = pa.ipc.open_file(pa.py_buffer(mapped))
    last = run.num_record_batches - 1
    first = bisect_left(range(last), keys.start, key=lambda number: _last_key(run.get_batch(number)))
    for block in map(run.get_batch, range(first, last + 1)):
        low, high = block["key"].to_numpy().searchsorted(keys).tolist()
        if low < high:
            yield (block.select(columns) if columns else block).slice(low, high - low)
        if high < len(block):
            return
        mapped.madvise(mmap.MADV_DONTNEED)  # or all that has been read would stay resident


def _last_key(rows: pa.RecordBatch) -> int:
    return rows["key"][-1].as_py()


class Cursor:
    """Takes rows off the front of batches whose keys ascend, to walk them in step with something else."""

    def __init__(self, batches: Iterator[pa.RecordBatch]) -> None:
        self._batches, self._held = batches, next(batches, None)

    @property
    def reach(self) -> int:
        """Below this key, `take` has every row at hand."""
        return _last_key(self._held) + 1 if self._held else KEY_SPACE

    def take(self, end: int) -> pa.RecordBatch | None:
        """The rows at hand whose keys are below `end`."""
        if not self._held:
            return None
        count = int(np.searchsorted(self._held["key"].to_numpy(), end))
        taken, self._held = self._held.slice(0, count), self._held.slice(count) or next(self._batches, None)
        return taken or None

    def take_all(self, end: int) -> Iterator[pa.RecordBatch]:
        """Also those that are not at hand yet."""
        while taken := self.take(end):
            yield taken
