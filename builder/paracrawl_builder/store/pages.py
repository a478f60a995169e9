"""The wanted pages of one crawl file, flattened and in the file's order, and the matches on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from paracrawl_builder.files.batches import group_bounds, is_among, read_batches, stretches, with_columns
from paracrawl_builder.tasks.shuffle import Runs, mixed
from paracrawl_builder.tasks.task import Done

PAGE_SCHEMA = pa.schema(
    [
        ("line", pa.int64()),  # in the crawl file, from 0
        ("key", pa.int64()),  # of the URL
        ("url", pa.string()),  # as the crawl spells it
        ("text", pa.string()),  # null if the page is damaged
    ]
)
_PAGE_BITS, _PART_BITS = 16, 32
MATCHES_FILE = "matches.arrow"
MATCH_SCHEMA = pa.schema(
    [
        ("batch", pa.int32()),  # of pages; the same in all rows of one batch of matches
        ("page", pa.int32()),  # row in that batch, ascending
        ("unit", pa.int64()),
        ("start", pa.int32()),  # in bytes of the stored text; -1 if the sentence was not found
        ("end", pa.int32()),
        ("found", pa.int8()),
        ("position", pa.uint16()),  # how far down the page, up to POSITIONS
        ("doubt", pa.int8()),
    ]
)
POSITIONS = 4000
# For the matches in doubt: every occurrence that it might be, the chosen one with rank 0.
RIVALS_FILE = "rivals.arrow"
RIVAL_SCHEMA = MATCH_SCHEMA.append(pa.field("rank", pa.int8()))


class Doubt(IntEnum):
    NONE = 0
    REPEATED = 1  # the page has the sentence several times
    TWIN = 2  # and several units with it, so that probably only one occurrence is this unit's


class Found(IntEnum):
    """How a sentence was found on one of its pages. The numbers are stored."""

    PAGE_DAMAGED = 0
    NOT_ON_PAGE = 1
    VERBATIM = 2
    NORMALIZED = 3  # equal but for quotes, spacing, entities and the like

    @property
    def label(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class PagePart:
    """One file of pages."""

    path: Path
    start: int  # its pages come from the lines start <= line < end
    end: int
    size: int  # bytes of text

    @classmethod
    def all_of(cls, scan: Done) -> list["PagePart"]:
        return [cls(scan.folder / name, start, end, size) for name, start, end, size in scan.value["parts"]]


@dataclass(frozen=True)
class MatchedPart:
    """One file of pages with the matches of one side of one pair. Small enough to be an argument of a task."""

    pages: PagePart
    matches: Path
    count: int  # of matches
    number: int  # among the side's parts, in the order of the crawl
    moved: Runs = field(default_factory=Runs)  # by place: matches that the other side has corrected

    @property
    def weight(self) -> int:
        return self.pages.size + 200 * self.count

    def read(self) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch]]:
        """Batches of `PAGE_SCHEMA`, each with matches in `MATCH_SCHEMA`. All matches on one page come together."""
        number, pages = None, None
        moved = next(self.moved.read(self.first_place, self.first_place + (1 << _PART_BITS), 1 << 62), None)
        for matches in read_batches(self.matches):
            if number != matches["batch"][0].as_py():
                number = matches["batch"][0].as_py()
                (pages,) = read_batches(self.pages.path, [number])
            yield pages, self._corrected(matches, moved) if moved else matches

    def _corrected(self, matches: pa.RecordBatch, moved: pa.RecordBatch) -> pa.RecordBatch:
        places = self.places(matches)
        low, high = np.searchsorted(moved["key"].to_numpy(), [places[0], places[-1] + 1])
        if low == high:
            return matches
        moved = moved.slice(low, high - low)
        own, other = mixed(places, matches["unit"].to_numpy()), mixed(moved["key"].to_numpy(), moved["unit"].to_numpy())
        order = np.argsort(other)
        rows = np.flatnonzero(is_among(own, other[order]))
        columns = {name: matches[name].to_numpy().copy() for name in ("start", "end", "found")}
        for name, column in columns.items():
            column[rows] = moved[name].to_numpy()[order[np.searchsorted(other[order], own[rows])]]
        return with_columns(matches, **columns)

    def places(self, matches: pa.RecordBatch) -> np.ndarray:
        """For each match, a number that names its page among all of the side's, and ascends with the crawl."""
        return (
            self.first_place + (matches["batch"].to_numpy().astype(np.int64) << _PAGE_BITS) + matches["page"].to_numpy()
        )

    @property
    def first_place(self) -> int:
        return self.number << _PART_BITS

    def read_with(self, rows: Runs, limit: int) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch]]:
        """As `read`, with rows that were sent to these pages (their key is a place) instead of the matches."""
        for batch in rows.read(self.first_place, self.first_place + (1 << _PART_BITS), limit):
            numbers, page = np.divmod(batch["key"].to_numpy() - self.first_place, 1 << _PAGE_BITS)
            batch = batch.append_column("batch", pa.array(numbers)).append_column("page", pa.array(page))
            bounds = group_bounds(numbers)
            pages = read_batches(self.pages.path, numbers[bounds[:-1]].tolist())
            yield from zip(pages, (batch.slice(a, b - a) for a, b in pairwise(bounds)), strict=True)


def group_parts(parts: Sequence[MatchedPart], count: int) -> list[Sequence[MatchedPart]]:
    """Consecutive parts for about `count` tasks."""
    sizes = np.array([part.weight for part in parts], np.int64)
    return [parts[each] for each in stretches(sizes, sizes.sum() / count)]
