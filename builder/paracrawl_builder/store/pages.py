"""The wanted pages of one crawl file, flattened and in the file's order, and the matches on them."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import numbers_in, with_columns
from paracrawl_builder.core.groups import bounds_of, mixed, run_bounds
from paracrawl_builder.engine import KeyRange, Runs, Step
from paracrawl_builder.engine.budget import Budget
from paracrawl_builder.engine.step import Result
from paracrawl_builder.files.arrow import read_batches

PAGE_SCHEMA = pa.schema(
    [
        ("line", pa.int64()),  # in the crawl file, from 0
        ("key", pa.int64()),  # of the URL
        ("url", pa.string()),  # as the crawl spells it
        ("text", pa.string()),  # null if the page is damaged
    ]
)
# A *place* is one number for a page of a side: its part, its batch in the part, and its row in the batch.
_PAGE_BITS, _PART_BITS = 16, 32
Item = TypeVar("Item")
_MATCH_WEIGHT = 200  # a match is about as much work as so many bytes of text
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


class PagePart(NamedTuple):
    """One file of pages."""

    name: str
    start: int  # its pages come from the records start <= number < end
    end: int
    size: int  # bytes of text


@dataclass(frozen=True)
class Scan:
    parts: list[PagePart]
    serves: list[str]  # the sides of pairs whose wanted pages it has
    label: str = ""  # of the crawl file


def as_matched(files: Sequence[Iterator[pa.RecordBatch]]) -> Iterator[pa.RecordBatch]:
    """The batches of pages that matches refer to: those of one file, or a single one for a bundle of small files."""
    return files[0] if len(files) == 1 else iter([pa.concat_batches(list(chain.from_iterable(files)))])


@dataclass(frozen=True)
class MatchedPart:
    """One bundle of pages with the matches of one side of one pair. Small enough to be sent with a step."""

    pages: Sequence[Path]
    size: int  # bytes of text
    matches: Path
    count: int  # of matches
    number: int  # among the side's parts, in the order of the crawl
    moved: Runs  # by place: matches that the other side has corrected

    @property
    def weight(self) -> int:
        return self.size + _MATCH_WEIGHT * self.count

    @property
    def all_places(self) -> KeyRange:
        return KeyRange(self.number << _PART_BITS, (self.number + 1) << _PART_BITS)

    def places(self, matches: pa.RecordBatch) -> np.ndarray:
        batch, page = numbers_in(matches, "batch", "page")
        return self.all_places.start + (batch.astype(np.int64) << _PAGE_BITS) + page

    def read(self) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch]]:
        """Batches of `PAGE_SCHEMA`, each with matches in `MATCH_SCHEMA`. All matches on one page come together."""
        number, pages = None, None
        moved = next(self.moved.read(self.all_places, sys.maxsize), None)
        for matches in read_batches(self.matches):
            if number != matches["batch"][0].as_py():
                number = matches["batch"][0].as_py()
                (pages,) = self._batches([number])
            yield pages, self._corrected(matches, moved) if moved else matches

    def _batches(self, numbers: list[int]) -> Iterator[pa.RecordBatch]:
        return as_matched([read_batches(path, numbers if len(self.pages) == 1 else None) for path in self.pages])

    def own_pages(self) -> Iterator[tuple[pa.RecordBatch, np.ndarray]]:
        """The pages that this side's units name, whatever was scanned with them, and their places."""
        for pages, matches in self.read():
            rows, first = np.unique(matches["page"].to_numpy(), return_index=True)
            yield pages.take(rows), self.places(matches)[first]

    def _corrected(self, matches: pa.RecordBatch, moved: pa.RecordBatch) -> pa.RecordBatch:
        places = self.places(matches)
        low, high = np.searchsorted(moved["key"].to_numpy(), KeyRange.around(places))
        if low == high:
            return matches
        moved = moved[low:high]
        own, other = mixed(places, matches["unit"].to_numpy()), mixed(*numbers_in(moved, "key", "unit"))
        correction = pc.index_in(own, pa.array(other))
        fixed = {name: pc.coalesce(moved[name].take(correction), matches[name]) for name in ("start", "end", "found")}
        return with_columns(matches, **fixed)

    def read_with(self, rows: Runs, limit: int) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch]]:
        """As `read`, with rows that were sent to these pages (their key is a place) instead of the matches."""
        for sent in rows.read(self.all_places, limit):
            batch, page = np.divmod(sent["key"].to_numpy() - self.all_places.start, 1 << _PAGE_BITS)
            sent, bounds = with_columns(sent, batch=batch, page=page), run_bounds(batch)
            pages = self._batches(batch[bounds[:-1]].tolist())
            yield from zip(pages, (sent[low:high] for low, high in pairwise(bounds)), strict=True)


@dataclass(frozen=True)
class PageStep(Step[Result]):
    """A step that reads some consecutive parts of one side."""

    parts: Sequence[MatchedPart]

    @property
    def weight(self) -> float:
        return sum(part.weight for part in self.parts)

    @property
    def all_places(self) -> KeyRange:
        return KeyRange(self.parts[0].all_places.start, self.parts[-1].all_places.end)


def group_parts(parts: Sequence[MatchedPart], budget: Budget, share: int = 1) -> list[Sequence[MatchedPart]]:
    """For as many steps as the budget suggests."""
    return in_groups(parts, [part.weight for part in parts], budget, share)


def in_groups(items: Sequence[Item], sizes: Sequence[int], budget: Budget, share: int = 1) -> list[Sequence[Item]]:
    """Consecutive items of about equal size in all."""
    bounds = bounds_of(np.array(sizes, np.int64))
    middles, count = (bounds[:-1] + bounds[1:]) / 2, budget.tasks(bounds[-1], share)
    cuts = np.searchsorted(middles, np.arange(1, count) * bounds[-1] / count).tolist()
    return [items[low:high] for low, high in pairwise([0, *cuts, len(items)]) if low < high]
