"""Saying which stored rows are meant, by files and row groups. A footer is read only when its file matters."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from paracrawl_builder.core.groups import mixed
from paracrawl_builder.dataset.shard import Shard
from paracrawl_builder.files.ahead import mapped_ahead
from paracrawl_builder.files.parquet import Footer

FOOTERS_AT_ONCE = 8
# Counts that divide among nodes and workers. Otherwise `datasets` has every node read all rows, and drop most.
_FEW_PIECES, _MANY_PIECES = (1, 2, 4, 8, 16, 32, 64), (192, 384, 768, 1536, 3072, 6144)


class GroupRows(NamedTuple):
    """Rows `start` to `stop` of a row group or, for a sample, of the `picked` that the seed picks from it."""

    group: int
    start: int
    stop: int
    picked: int | None = None
    seed: int = 0

    @property
    def rows(self) -> int:
        return self.stop - self.start

    def numbers(self, rows_in_group: int) -> Sequence[int]:
        """Ascending."""
        if self.picked is None:
            return range(self.start, self.stop)
        picked = np.argsort(mixed(self.seed, self.group, np.arange(rows_in_group)))[: self.picked]
        return sorted(picked.tolist())[self.start : self.stop]


def clipped(groups: Iterable[GroupRows], start: int, stop: int | None) -> tuple[GroupRows, ...]:
    """Rows `start` to `stop` of all of theirs."""
    result, before = [], 0
    for each in groups:
        first, last = max(start - before, 0), each.rows if stop is None else min(stop - before, each.rows)
        if first < last:
            result.append(each._replace(start=each.start + first, stop=each.start + last))
        before += each.rows
    return tuple(result)


@dataclass(frozen=True)
class Span:
    """Some rows of one shard, or all."""

    shard: Shard
    chosen: tuple[GroupRows, ...] | None = None

    def groups(self, footer: Footer) -> Sequence[GroupRows]:
        if self.chosen is not None:
            return self.chosen
        return [GroupRows(group, 0, rows) for group, rows in enumerate(footer.group_rows.tolist()) if rows]

    @property
    def rows(self) -> int:
        return self.shard.rows if self.chosen is None else sum(each.rows for each in self.chosen)

    @cached_property
    def size(self) -> int:
        """About the bytes that must be read for it."""
        share = 1 if self.chosen is None else len(self.chosen) / len(self.shard.footer.group_rows)
        return max(round(share * self.shard.size), 1)


class Portion(NamedTuple):
    """The row groups of a span that lie between two of its bytes, if all were equally large."""

    span: Span
    low: int
    high: int

    def groups(self, footer: Footer) -> Sequence[GroupRows]:
        groups, size = self.span.groups(footer), self.span.size
        first, last = ((offset * len(groups) + size // 2) // size for offset in (self.low, self.high))
        return groups[first:last]


def rows_in(spans: Iterable[Span]) -> int:
    return sum(mapped_ahead(_rows, spans, FOOTERS_AT_ONCE))


def _rows(span: Span) -> int:
    return span.rows


def between(spans: Sequence[Span], start: int, stop: int | None, total: int | None) -> tuple[Span, ...]:
    """Rows `start` to `stop` of theirs. With their `total`, rows near the end are found from there."""
    before = 0
    if total and start > total // 2:
        spans, before = _last_spans(spans, total, start)
    result: list[Span] = []
    for number, rows in enumerate(mapped_ahead(_rows, spans, FOOTERS_AT_ONCE)):
        span, after = spans[number], before + rows
        if start <= before and (stop is None or after <= stop):
            result.append(span)
        elif start < after and (own := _clipped_span(span, start - before, None if stop is None else stop - before)):
            result.append(own)
        before = after
        if stop is None and start <= before:
            return (*result, *spans[number + 1 :])
        if stop is not None and stop <= before:
            break
    return tuple(result)


def _clipped_span(span: Span, start: int, stop: int | None) -> Span | None:
    chosen = clipped(span.groups(span.shard.footer), start, stop)
    return replace(span, chosen=chosen) if chosen else None


def _last_spans(spans: Sequence[Span], total: int, start: int) -> tuple[Sequence[Span], int]:
    """Those from the one with row `start` on, and how many rows come before them."""
    before = total
    for taken, rows in enumerate(mapped_ahead(_rows, reversed(spans), FOOTERS_AT_ONCE), 1):
        before -= rows
        if before <= start:
            return spans[-taken:], before
    return spans, 0


def cut_evenly(spans: Sequence[Span]) -> list[tuple[Portion, ...]]:
    """Into pieces of about equal size, each of whole row groups."""
    if not spans:
        return [()]
    bounds, groups = [0, *accumulate(span.size for span in spans)], _estimated_groups(spans)
    # Past a few, a piece has two groups or more, which are then fetched together.
    count = max(1, *(each for each in _FEW_PIECES if each <= groups), *(n for n in _MANY_PIECES if 2 * n <= groups), 1)
    pieces = []
    for low, high in pairwise(bounds[-1] * number // count for number in range(count + 1)):
        first, last = np.searchsorted(bounds, [low, high - 1], "right") - 1
        pieces.append(
            tuple(
                Portion(spans[n], max(low, bounds[n]) - bounds[n], min(high, bounds[n + 1]) - bounds[n])
                for n in range(first, last + 1)
            )
        )
    return pieces


def _estimated_groups(spans: Sequence[Span]) -> int:
    """Those of whole shards by the first of them."""
    whole = [span.shard for span in spans if span.chosen is None]
    per_byte = len(whole[0].footer.group_rows) / whole[0].size if whole else 0
    return sum(len(span.chosen or ()) for span in spans) + sum(max(round(per_byte * each.size), 1) for each in whole)
