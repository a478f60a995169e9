"""From row groups to their batches. Those on the Hub are fetched ahead, and neighbours in one request."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import NamedTuple

import pyarrow as pa

from paracrawl_builder.dataset.loading.spans import GroupRows
from paracrawl_builder.dataset.shard import Shard
from paracrawl_builder.files.ahead import mapped_ahead
from paracrawl_builder.files.parquet import ByteRange, Footer, Held, ShardFile, joined

_FETCH_BYTES, _FETCH_GROUPS = 8 << 20, 32  # the most of one fetch, unless a single group has more
_FETCHES_AT_ONCE = 4


class Read(NamedTuple):
    piece: int  # as the caller numbers them
    shard: Shard
    footer: Footer
    rows: GroupRows
    columns: list[str] | None  # None for all

    @property
    def ranges(self) -> list[ByteRange]:
        return self.footer.ranges(self.rows.group, self.columns)


def stored_batches(reads: Iterable[Read]) -> Iterator[tuple[Read, pa.RecordBatch]]:
    for shard, own in groupby(_with_bytes(reads), key=lambda each: each[0].shard):
        first = next(own)
        with shard.opened(first[0].footer) as file:
            for read, held in chain([first], own):
                yield from _batches(file, read, held)


def _batches(file: ShardFile, read: Read, held: Held) -> Iterator[tuple[Read, pa.RecordBatch]]:
    numbers, first = read.rows.numbers(int(read.footer.group_rows[read.rows.group])), 0
    for batch in file.group_batches(read.rows.group, read.columns, held):
        own = numbers[slice(*numbers.searchsorted([first, first + len(batch)]))] - first
        if len(own):
            is_unbroken = own[-1] - own[0] == len(own) - 1
            yield read, batch.slice(own[0], len(own)) if is_unbroken else batch.take(own)
        first += len(batch)
        if first > numbers[-1]:
            return


def _with_bytes(reads: Iterable[Read]) -> Iterator[tuple[Read, Held]]:
    for is_remote, alike in groupby(reads, key=lambda read: read.shard.is_remote):
        if is_remote:
            for together, held in mapped_ahead(_fetched, _in_fetches(alike), _FETCHES_AT_ONCE):
                yield from ((read, held) for read in together)
        else:
            yield from ((read, {}) for read in alike)


def _in_fetches(reads: Iterator[Read]) -> Iterator[list[Read]]:
    """The first has one group, so that a look at a few rows costs no more."""
    together: list[Read] = []
    size, most_groups = 0, 1
    for read in reads:
        if together and (read.shard != together[-1].shard or read.rows.group != together[-1].rows.group + 1):
            yield together
            together, size = [], 0
        together.append(read)
        size += sum(end - start for start, end in read.ranges)
        if len(together) >= most_groups or size + size / len(together) > _FETCH_BYTES:
            yield together
            together, size, most_groups = [], 0, min(2 * most_groups, _FETCH_GROUPS)
    if together:
        yield together


def _fetched(together: list[Read]) -> tuple[list[Read], Held]:
    with together[0].shard.opened(together[0].footer) as file:
        return together, {each: file.fetch(*each) for each in joined(r for read in together for r in read.ranges)}
