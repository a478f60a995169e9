"""Pieces of a split, and reading them through the pipeline."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from paracrawl_builder.dataset.loading.fetching import Read, stored_batches
from paracrawl_builder.dataset.loading.spans import Portion, clipped
from paracrawl_builder.dataset.summary import rows_kept, summary
from paracrawl_builder.engine import Job, Tally
from paracrawl_builder.errors import logger
from paracrawl_builder.files.ahead import mapped_ahead, read_ahead
from paracrawl_builder.names import Config
from paracrawl_builder.rows.pipeline import Part, Pipeline
from paracrawl_builder.rows.rows import ROWS, Trip
from paracrawl_builder.views.registry import view_of

_PLANNED_AT_ONCE = 4  # pieces
_MOST_THREADS = 4  # more would wait for Python's lock
# glibc hands freed memory back to the kernel, which zeroes it again for the next batch: a fifth of the time of some
# stages. Once it has seen a block of this size freed, it keeps such memory. The allocator's settings are the caller's.
_WORKING_BYTES = 30 << 20


@dataclass(frozen=True)
class StoredSplit:
    """What the pieces of a split have in common."""

    config: Config
    name: str
    is_test_set: bool
    columns: frozenset[str] | None  # to be read, by their neutral names; None for all
    blanks: tuple[pa.Field, ...]  # sentences that are not read: the pipeline expects their columns

    def columns_in(self, stored: list[str]) -> list[str] | None:
        if self.columns is None:
            return None
        wanted = [name for name, own in zip(stored, self._neutral(stored), strict=True) if own in self.columns]
        return wanted if wanted != stored else None

    def neutral(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        batch = batch.rename_columns(self._neutral(batch.schema.names))
        for blank in self.blanks:
            batch = batch.append_column(blank.name, pa.nulls(len(batch), blank.type))
        return batch

    def _neutral(self, stored: list[str]) -> list[str]:
        return view_of(self.config).neutral_names(stored, self.config.pair)


@dataclass(frozen=True)
class Piece(Part):
    """A few row groups: what `datasets` calls a shard. Of the rows that they come to, `start` to `stop` are meant."""

    stored: StoredSplit
    number: int
    portions: tuple[Portion, ...]
    start: int = 0
    stop: int | None = None

    @property
    def split(self) -> str:
        return self.stored.name

    @property
    def is_test_set(self) -> bool:
        return self.stored.is_test_set

    @property
    def weight(self) -> float:
        return sum(portion.high - portion.low for portion in self.portions)

    def batches(self, job: Job) -> Iterator[pa.RecordBatch]:
        return (self.stored.neutral(batch) for _, batch in stored_batches(self.reads(0)))

    def reads(self, place: int, skipped: int = 0) -> Iterator[Read]:
        """Without the first `skipped` stored rows."""
        for portion in self.portions:
            shard, footer = portion.span.shard, portion.span.shard.footer
            groups, columns = portion.groups(footer), self.stored.columns_in(footer.schema.names)
            yield from (Read(place, shard, footer, rows, columns) for rows in clipped(groups, skipped, None))
            skipped = max(skipped - sum(each.rows for each in groups), 0)


class _Finished(NamedTuple):
    """What has become of one stored batch."""

    place: int  # of its piece
    rows: pa.RecordBatch | None
    tally: Tally


@dataclass(frozen=True)
class Reading:
    """Sent to a worker as it is."""

    pieces: tuple[Piece, ...]
    pipeline: Pipeline  # with any passes made

    def of(self, places: "range | list[int]") -> "Reading":
        return replace(self, pieces=tuple(self.pieces[place] for place in places))

    def resumed(self, place: int, rows: int) -> "Reading":
        """From the piece in this place on, without so many of its rows."""
        first = [replace(piece, start=piece.start + rows) for piece in self.pieces[place : place + 1]]
        return replace(self, pieces=(*first, *self.pieces[place + 1 :]))

    def batches(
        self, epoch: int = 0, on_counts: Callable[[Tally], None] | None = None
    ) -> Iterator[tuple[int, pa.RecordBatch]]:
        """Finished rows, with the place of their piece. The counts of each piece are logged, unless they are taken."""
        for place, own in groupby(self._finished(epoch), key=lambda each: each.place):
            piece, tally = self.pieces[place], Tally()
            before = self._unread(piece)
            for _, rows, counts in own:
                tally.add(counts)
                stop = None if piece.stop is None else max(piece.stop - before, 0)
                if rows and (wanted := rows[max(piece.start - before, 0) : stop]):
                    yield place, wanted
                before += len(rows or ())
            if on_counts:
                on_counts(tally)
            else:
                self._log(piece, tally)

    def _reads(self) -> Iterator[list[Read]]:
        """For each piece. The footers of the next ones are fetched ahead."""

        def of_piece(place: int) -> list[Read]:
            return list(self.pieces[place].reads(place, self._unread(self.pieces[place])))

        places = range(len(self.pieces))
        is_on_hub = any(portion.span.shard.commit for piece in self.pieces[:1] for portion in piece.portions)
        return mapped_ahead(of_piece, places, _PLANNED_AT_ONCE) if is_on_hub else map(of_piece, places)

    def _unread(self, piece: Piece) -> int:
        """Only without filters do the footers tell where a finished row lies."""
        return piece.start if self.pipeline.keeps_rows else 0

    def _finished(self, epoch: int) -> Iterator[_Finished]:
        """Ahead of their use and on several threads, as far as the stages allow."""
        cores, pipeline = os.cpu_count() or 1, self.pipeline

        @cache
        def trip_of(place: int) -> Trip:
            return replace(pipeline.trip(self.pieces[place], self.pieces[place].number, Tally(), cores), epoch=epoch)

        def finish(stored: tuple[Read, pa.RecordBatch]) -> _Finished:
            read, batch = stored
            trip = replace(trip_of(read.piece), tally=Tally())
            rows = pipeline.run(self.pieces[read.piece].stored.neutral(batch), trip)
            return _Finished(read.piece, pipeline.finished(rows) if rows else None, trip.tally)

        stored = stored_batches(chain.from_iterable(self._reads()))
        if pipeline.is_slow or not pipeline.stages:
            return map(finish, stored)
        np.empty(_WORKING_BYTES, np.uint8)
        if pipeline.needs_order:
            return read_ahead(map(finish, stored))
        return mapped_ahead(finish, stored, min(cores, _MOST_THREADS))

    def _log(self, piece: Piece, tally: Tally) -> None:
        name = f"{piece.portions[0].span.shard.path}, piece {piece.number}"
        counts = summary(name, tally, {"": rows_kept(tally[ROWS, piece.stored.config.view])})
        logger.info("\n".join([counts, *self.pipeline.remarks(tally)]))
