"""The units of one TMX, numbered from 0 in its order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import lengths_of
from paracrawl_builder.core.groups import bounds_of
from paracrawl_builder.engine import Done, KeyRange, Tally, key_ranges
from paracrawl_builder.engine.budget import Budget
from paracrawl_builder.errors import DamagedFile
from paracrawl_builder.files.arrow import batch_writer, read_batches
from paracrawl_builder.files.records import read_json, write_json
from paracrawl_builder.names import SIDES
from paracrawl_builder.sources.tmx.units import UNIT_SCHEMA

UNITS_FILE = "units.arrow"
_COMPLETE = "blocks.json"
ROUTING_OVERHEAD = 20  # bytes that go with a sentence to each of its URLs
_COMMONEST, _COMMONEST_OF_BLOCK = 20, 100


@dataclass(frozen=True)
class UnitBlock:
    """What one block of the TMX holds."""

    rows: list[int]  # of each batch
    sizes: list[int]  # of each batch: bytes of its sentences, each counted once for each of its URLs
    urls: list[int]  # of each side
    common: dict[str, dict[str, int]]  # for the collections and each side's hosts: the commonest, with their counts


def write_units(folder: Path, batches: Iterable[pa.RecordBatch]) -> UnitBlock:
    rows, sizes, urls = [], [], np.zeros(2, np.int64)
    common: dict[str, Counter[str]] = {name: Counter() for name in ("collection", "source_host", "target_host")}
    with batch_writer(folder / UNITS_FILE, UNIT_SCHEMA) as writer:
        for batch in batches:
            writer.write_batch(batch)
            url_counts = np.stack([lengths_of(batch[f"{side}_urls"]) for side in SIDES])
            routed = np.stack([lengths_of(batch[side]) for side in SIDES]) + ROUTING_OVERHEAD
            rows.append(batch.num_rows)
            sizes.append(int((url_counts * routed).sum()))
            urls += url_counts.sum(axis=1)
            for name, seen in common.items():
                seen.update(_top_counts(batch[name]))
    commonest = {name: dict(seen.most_common(_COMMONEST_OF_BLOCK)) for name, seen in common.items()}
    return UnitBlock(rows, sizes, urls.tolist(), commonest)


def _top_counts(values: pa.Array) -> dict[str, int]:
    counts = pc.value_counts(values)
    top = counts.take(np.argsort(-counts.field("counts").to_numpy(), kind="stable")[:_COMMONEST_OF_BLOCK])
    return {each["values"]: each["counts"] for each in top.to_pylist() if each["values"]}


@dataclass(frozen=True)
class UnitRange:
    """Consecutive units. Small enough to be sent with a step."""

    keys: KeyRange  # their numbers
    batches: tuple[tuple[Path, int], ...]  # that hold them; the first and the last may hold others too
    first_held: int  # the number of the first unit of those batches

    @property
    def count(self) -> int:
        return self.keys.end - self.keys.start

    def read(self, columns: list[str] | None) -> Iterator[tuple[int, pa.RecordBatch]]:
        """Batches of `UNIT_SCHEMA`'s columns, each with the number of its first unit."""
        first = self.first_held
        for path, batches in groupby(self.batches, key=lambda each: each[0]):
            for batch in read_batches(path, [number for _, number in batches], columns):
                if own := batch[max(self.keys.start - first, 0) : self.keys.end - first]:
                    yield max(first, self.keys.start), own
                first += batch.num_rows


@dataclass(frozen=True)
class Units:
    folder: Path
    blocks: Sequence[Done[UnitBlock]]

    @classmethod
    def save(cls, folder: Path, blocks: list[Done[UnitBlock]]) -> "Units":
        write_json(folder / _COMPLETE, [block.folder.name for block in blocks])
        return cls(folder, blocks)

    @classmethod
    def read(cls, folder: Path, checked: bool = False) -> "Units":
        if not (names := read_json(folder / _COMPLETE)):
            raise DamagedFile(folder / _COMPLETE, "it is missing")
        return cls(folder, [Done.read(folder / name, UnitBlock, checked) for name in names])

    @property
    def tally(self) -> Tally:
        return Tally.sum(block.tally for block in self.blocks)

    @property
    def count(self) -> int:
        return sum(sum(block.value.rows) for block in self.blocks)

    @property
    def size(self) -> int:
        return sum(sum(block.value.sizes) for block in self.blocks)

    def commonest(self, column: str) -> list[str]:
        """Of `collection`, `source_host` or `target_host`."""
        counts: Counter[str] = Counter()
        for block in self.blocks:
            counts.update(block.value.common[column])
        return sorted(counts, key=lambda value: (-counts[value], value))[:_COMMONEST]

    def ranges(self, count: int) -> list[UnitRange]:
        """At most `count` consecutive ranges of equally many units."""
        batches = [(b.folder / UNITS_FILE, number) for b in self.blocks for number in range(len(b.value.rows))]
        bounds = bounds_of(np.array([rows for block in self.blocks for rows in block.value.rows]))
        ranges = []
        for keys in key_ranges(count, int(bounds[-1])):
            first, last = np.searchsorted(bounds, [keys.start, keys.end - 1], "right") - 1
            ranges.append(UnitRange(keys, tuple(batches[first : last + 1]), int(bounds[first])))
        return ranges

    def in_turns(self, size: float, budget: Budget) -> list[list[UnitRange]]:
        """For each task, ranges whose share of `size` bytes fits the buffer."""
        ranges = self.ranges(budget.turns(size))
        return [ranges[low:high] for low, high in key_ranges(budget.tasks(size), len(ranges))]
