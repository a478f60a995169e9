"""From row groups to their batches. They are fetched and decoded ahead, and neighbours on the Hub in one request."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import NamedTuple

import pyarrow as pa

from paracrawl_builder.dataset.loading.spans import GroupRows
from paracrawl_builder.dataset.shard import Shard
from paracrawl_builder.files.ahead import mapped_ahead
from paracrawl_builder.files.parquet import ByteRange, Bytes, Footer, Held, RowGroup, ShardFile, joined

_FIRST_REQUEST, _LARGEST_REQUEST = 2 << 20, 12 << 20  # bytes, unless a single range has more
_BYTES_AHEAD, _MOST_REQUESTS, _DECODED_AT_ONCE = 72 << 20, 12, 3


class Read(NamedTuple):
    piece: int  # as the caller numbers them
    shard: Shard
    footer: Footer
    rows: GroupRows
    columns: list[str] | None  # None for all

    @property
    def ranges(self) -> list[ByteRange]:
        return self.footer.ranges(self.rows.group, self.columns)


class _Ready(NamedTuple):
    read: Read
    file: ShardFile
    held: Held

    @property
    def group(self) -> RowGroup:
        return RowGroup(self.file, self.read.rows.group, self.read.columns, self.held)


_Decoded = tuple[Read, Iterable[pa.RecordBatch]]


@dataclass
class _Request:
    file: ShardFile
    range: ByteRange
    completed: list[Read] = field(default_factory=list)  # whose last bytes it has


def stored_batches(reads: Iterable[Read]) -> Iterator[tuple[Read, pa.RecordBatch]]:
    for is_remote, alike in groupby(_opened(reads), key=lambda each: each.file.native is None):
        for read, batches in (_from_the_hub if is_remote else _from_the_disk)(alike):
            yield from ((read, batch) for batch in _wanted_rows(read, batches))


def _from_the_disk(groups: Iterator[_Ready]) -> Iterator[_Decoded]:
    """One group further ahead with each that is taken, so that a look at the first costs no more."""
    begun = ((each.read, each.group.begun()) for each in groups)
    coming = deque(islice(begun, 1))
    while coming:
        yield coming.popleft()
        coming.extend(islice(begun, min(2, _DECODED_AT_ONCE - len(coming))))


def _from_the_hub(groups: Iterator[_Ready]) -> Iterator[_Decoded]:
    def decoded(ready: _Ready) -> _Decoded:
        group = ready.group
        return ready.read, group.batches() if group.is_large else list(group.batches())

    return mapped_ahead(decoded, _fetched(groups), _DECODED_AT_ONCE)


def _wanted_rows(read: Read, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    numbers, first = read.rows.numbers(int(read.footer.group_rows[read.rows.group])), 0
    for batch in batches:
        if own := numbers[bisect_left(numbers, first) : bisect_left(numbers, first + len(batch))]:
            is_unbroken = own[-1] - own[0] == len(own) - 1
            yield batch.slice(own[0] - first, len(own)) if is_unbroken else batch.take([row - first for row in own])
        first += len(batch)
        if first > numbers[-1]:
            return


def _opened(reads: Iterable[Read]) -> Iterator[_Ready]:
    for shard, own in groupby(reads, key=lambda read: read.shard):
        file = None
        for read in own:
            file = file or shard.open(read.footer)
            yield _Ready(read, file, {})


def _fetched(unfetched: Iterator[_Ready]) -> Iterator[_Ready]:
    def answered(request: _Request) -> tuple[_Request, Bytes]:
        return request, request.file.fetch(*request.range)

    first = next(unfetched)
    largest = max(end - start for start, end in first.read.ranges)
    size = largest if len(first.read.ranges) > 1 else max(largest, _LARGEST_REQUEST)
    at_once = min(max(_BYTES_AHEAD // size, 2), _MOST_REQUESTS)
    held: dict[ByteRange, Bytes] = {}
    file = first.file
    for request, data in mapped_ahead(answered, _requests(first, unfetched), at_once):
        held = (held if request.file is file else {}) | {request.range: data}
        yield from (_Ready(read, request.file, held) for read in request.completed)
        # The next group may begin in these bytes, but in no earlier ones.
        file, held = request.file, {request.range: data} if request.completed else held


def _requests(first: _Ready, others: Iterator[_Ready]) -> Iterator[_Request]:
    """The first group comes by itself, so that a look at a few rows costs no more. Then the requests grow."""
    *before, last = first.read.ranges
    yield from (_Request(first.file, each) for each in before)
    yield _Request(first.file, last, [first.read])
    request, most = None, _FIRST_REQUEST
    for read, file, _ in others:
        for wanted in read.ranges:
            both = joined([request.range, wanted]) if request and request.file is file else []
            if request and len(both) == 1 and both[0].end - both[0].start <= most:
                request.range = both[0]
                continue
            if request:
                yield request
            request, most = _Request(file, wanted), min(2 * most, _LARGEST_REQUEST)
        assert request, "every read has bytes"
        request.completed.append(read)
    if request:
        yield request
