"""The rows of a split that a caller wants: all, a slice or a sample."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from paracrawl_builder.core.groups import bounds_of
from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.loading.reading import Piece, Reading, StoredSplit
from paracrawl_builder.dataset.loading.room import announce
from paracrawl_builder.dataset.loading.sample import sampled, shared_out
from paracrawl_builder.dataset.loading.spans import Span, between, cut_evenly, rows_in
from paracrawl_builder.engine import Runner
from paracrawl_builder.files.commit import locked
from paracrawl_builder.rows.passes import prepared
from paracrawl_builder.rows.pipeline import Pipeline
from paracrawl_builder.rows.stage import Surveying

_FIRST_TRY = 2000  # stored rows, which tell how many a filter keeps
_MARGIN, _FEW_KEPT, _BLIND_GROWTH = 1.2, 20, 8


@dataclass(frozen=True)
class Passes:
    """Where and how the passes that a stage needs over all rows are made. Their results are kept."""

    folder: Path
    options: Options
    shows_progress: bool


@dataclass(frozen=True)
class SplitRows:
    stored: StoredSplit
    spans: tuple[Span, ...]
    stored_count: int | None  # rows of the spans, if that is known without reading many footers
    pipeline: Pipeline
    passes: Passes
    limits: tuple[tuple[int, int], ...] | None = None  # for each piece, which of its finished rows are meant

    @property
    def count(self) -> int | None:
        if self.limits is not None:
            return sum(stop - start for start, stop in self.limits)
        return self.stored_count if self.keeps_rows else None

    @property
    def keeps_rows(self) -> bool:
        return self.pipeline.keeps_rows or self.stored.is_test_set

    def exact_count(self) -> int:
        """For rows that are all kept."""
        return rows_in(self.spans) if self.count is None else self.count

    def between(self, start: int, stop: int | None) -> "SplitRows":
        """With filters, it needs a `stop`, and is not for a sample."""
        if self.keeps_rows:
            spans = between(self.spans, start, stop, self.stored_count)
            rest = None if self.stored_count is None else max(self.stored_count - start, 0)
            return replace(self, spans=spans, stored_count=rest if stop is None else rows_in(spans))
        assert stop is not None
        rows, counts = self._with_enough(stop, lambda stored: between(self.spans, 0, stored, None))
        before = bounds_of(counts)[:-1]
        return rows._limited(*(np.clip(each - before, 0, counts) for each in (start, stop)))

    def sample(self, size: int | float, seed: int) -> "SplitRows":
        """A share is one of the stored rows. A number is one of finished rows."""
        shards = [span.shard for span in self.spans]
        if self.keeps_rows or isinstance(size, float):
            spans = sampled(shards, size, seed, self.stored_count)
            return replace(self, spans=spans, stored_count=rows_in(spans))
        rows, counts = self._with_enough(size, lambda stored: sampled(shards, stored, seed, self.stored_count))
        return rows._limited(np.zeros_like(counts), shared_out(size, counts) if counts.sum() > size else counts)

    def _with_enough(self, wanted: int, choose: Callable[[int], tuple[Span, ...]]) -> tuple["SplitRows", np.ndarray]:
        """Stored rows of which the filters keep so many, or else all; and what they keep of each piece."""
        stored = min(math.ceil(_MARGIN * wanted), _FIRST_TRY)
        while True:
            rows = replace(self, spans=choose(stored), stored_count=None)
            announce(rows.pieces, "to see which rows the filters keep")
            counts = np.zeros(len(rows.pieces), np.int64)
            for place, batch in rows.reading.batches(on_counts=lambda tally: None):
                counts[place] += len(batch)
            kept = int(counts.sum())
            if kept >= wanted or rows_in(rows.spans) < stored:
                return rows, counts
            growth = _MARGIN * wanted / max(kept, 1)
            stored = math.ceil(stored * (growth if kept >= _FEW_KEPT else min(2 * growth, _BLIND_GROWTH)))

    def _limited(self, starts: np.ndarray, stops: np.ndarray) -> "SplitRows":
        return replace(self, limits=tuple(zip(starts.tolist(), stops.tolist(), strict=True)))

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        return tuple(Piece(self.stored, number, portions) for number, portions in enumerate(cut_evenly(self.spans)))

    @cached_property
    def reading(self) -> Reading:
        pieces, pipeline = self.pieces, self._prepared()
        if self.limits is not None:
            limited = zip(pieces, self.limits, strict=True)
            pieces = tuple(replace(piece, start=start, stop=stop) for piece, (start, stop) in limited if start < stop)
        return Reading(pieces or (Piece(self.stored, 0, ()),), pipeline)

    def _prepared(self) -> Pipeline:
        if self.stored.is_test_set or not any(isinstance(stage, Surveying) for stage in self.pipeline.stages):
            return self.pipeline
        scratch = self.passes.folder / digest(self.stored.name, [(span.shard.path, span.chosen) for span in self.spans])
        if not scratch.exists():
            announce(self.pieces, "to look at all rows first")
        with locked(scratch), closing(Runner.of(self.passes.options, scratch, self.passes.shows_progress)) as runner:
            return prepared(self.pipeline, self.pieces, runner)
