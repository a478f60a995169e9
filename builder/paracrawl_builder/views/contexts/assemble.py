"""Rows of the context views: units in their order, joined with the text of their spans."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import columns_of, lists_of, numbers_of, strings_from
from paracrawl_builder.core.groups import bounds_of, expand, ranks_in, stretches
from paracrawl_builder.core.text.tokens import as_text
from paracrawl_builder.engine import KEPT, Job, Runs, Tally
from paracrawl_builder.engine.shuffle import Cursor
from paracrawl_builder.files.parquet_writer import ROW_GROUP
from paracrawl_builder.names import SEPARATOR, SIDES, Config
from paracrawl_builder.rows.pipeline import Part
from paracrawl_builder.rows.rows import ROWS
from paracrawl_builder.store.outcomes import OUTCOMES, Outcome, outcomes_without_pages
from paracrawl_builder.store.pair.links import UNPAIRED
from paracrawl_builder.store.units import UnitRange
from paracrawl_builder.views.contexts.cut import Cutting
from paracrawl_builder.views.contexts.funnel import CONTEXT_COUNTS, TOKEN_COUNTS, Funnel, count_sizes
from paracrawl_builder.views.contexts.spans import CUT, SURPLUS, TextFiles, choose, context_count, within_size

# For each view, the sides (0 source, 1 target) that have contexts.
CONTEXT_SIDES = {"src_contexts": (0,), "trg_contexts": (1,), "both_contexts": (0, 1), "aligned_contexts": (0, 1)}
_STORED_AS = {"source": "source", "target": "target", "unit_id": "id", "bicleaner": "score", "collection": "collection"}
_SPAN_COLUMNS = ("key", "outcome", "file", "offset", "length", "gap", "following", "tokens")
_ROW_OVERHEAD = 200  # bytes
_SEPARATOR = SEPARATOR.encode()


@dataclass(frozen=True)
class Assembly:
    """What all parts of one rendering share. Dictionaries are by side."""

    configs: Sequence[Config]
    columns: Collection[str]
    cutting: Cutting
    spans: dict[int, Runs]
    texts: dict[int, TextFiles]
    links: Runs  # for the aligned view: a row for every unit, see `ChooseLinks`
    funnel: Funnel


class _Side:
    """For some consecutive units: how far each came, and the spans of those that have contexts."""

    def __init__(self, first_unit: int, outcomes: np.ndarray, spans: pa.RecordBatch | None) -> None:
        columns = {name: spans[name].to_numpy() if spans else np.zeros(0, np.int64) for name in _SPAN_COLUMNS}
        is_kept = columns["outcome"] == Outcome.KEPT
        self.outcomes = outcomes
        self.outcomes[columns["key"] - first_unit] = columns["outcome"]
        self.spans = {name: column[is_kept] for name, column in columns.items()}
        self.counts = np.bincount(self.spans["key"] - first_unit, minlength=len(outcomes))
        self.urls = spans["url"].filter(is_kept) if spans and "url" in spans.schema.names else pa.array([], pa.string())

    @property
    def sizes(self) -> np.ndarray:
        """Bytes of all contexts of each unit."""
        return np.diff(bounds_of(self.spans["length"] + self.spans["following"])[bounds_of(self.counts)])

    def fetch(self, units: np.ndarray, texts: TextFiles, with_following: bool) -> "dict[str, _Fetched]":
        entries = expand(bounds_of(self.counts)[units], self.counts[units])
        file, offset, gap = (self.spans[name][entries] for name in ("file", "offset", "gap"))
        ranges = {"context": (offset, self.spans["length"][entries])}
        if with_following:
            ranges["following"] = (offset + gap, self.spans["following"][entries])
        bounds = bounds_of(self.counts[units])
        return {name: _Fetched(texts.read(file, start, size), size, bounds) for name, (start, size) in ranges.items()}


class _Fetched(NamedTuple):
    """Row `n` has the pieces from bounds[n] to bounds[n + 1]."""

    pieces: Sequence[bytes | memoryview]
    lengths: np.ndarray
    bounds: np.ndarray

    def joined(self, rows: slice) -> pa.Array:
        """With separators between the pieces of a row, made in a single copy."""
        bounds = self.bounds[rows.start : rows.stop + 1]
        own = slice(bounds[0], bounds[-1])
        follows_another = ranks_in(np.diff(bounds)) > 0
        parts: list[bytes | memoryview] = [b""] * (2 * len(follows_another))  # before each piece, its separator
        parts[1::2] = self.pieces[own]
        for number in np.flatnonzero(follows_another).tolist():
            parts[2 * number] = _SEPARATOR
        sizes = self.lengths[own] + len(_SEPARATOR) * follows_another
        return strings_from(b"".join(parts), bounds_of(sizes)[bounds - own.start])


@dataclass(frozen=True)
class ContextRows(Part):
    """The units that are a row in any of the views."""

    units: UnitRange
    assembly: Assembly

    @property
    def weight(self) -> float:
        return self.units.count

    def batches(self, job: Job) -> Iterator[pa.RecordBatch]:
        texts = {side: copy(files) for side, files in self.assembly.texts.items()}  # their maps end with this call
        spans = {side: Cursor(self._chosen_spans(side, job)) for side in self.assembly.spans}
        links = Cursor(self.assembly.links.read(self.units.keys, job.limit // 4))
        stored = {_STORED_AS[name] for name in self.assembly.columns if name in _STORED_AS}
        for first, units in self.units.read([*stored | {"collection", "source_host", "target_host"}]):
            while len(units):
                end = min(first + len(units), links.reach, *(cursor.reach for cursor in spans.values()))
                some, own_links = units[: end - first], links.take(end)
                sides = {side: self._side(side, first, some, spans[side].take(end), own_links, job) for side in spans}
                yield from self._rows(
                    some, self._wanted(sides, own_links, job.tally), sides, own_links, texts, job.limit
                )
                first, units = end, units[end - first :]
                job.progress((first - self.units.keys.start) / self.units.count)

    def _chosen_spans(self, side: int, job: Job) -> Iterator[pa.RecordBatch]:
        ledger = (CUT, self.assembly.funnel.pair.languages[side])
        for spans in self.assembly.spans[side].read(self.units.keys, job.limit // 2):
            chosen = within_size(choose(spans, self.assembly.cutting.max_contexts))
            job.tally.count(ledger, KEPT, context_count(chosen))
            job.tally.count(ledger, SURPLUS, context_count(spans) - context_count(chosen))
            yield chosen

    def _side(
        self, side: int, first: int, units: pa.RecordBatch, spans: pa.RecordBatch, links: pa.RecordBatch, job: Job
    ) -> _Side:
        outcomes = outcomes_without_pages(units, side)
        own = _Side(first, np.maximum(outcomes, links[f"{SIDES[side]}_outcome"]) if links else outcomes, spans)
        funnel = self.assembly.funnel
        funnel.count(job.tally, units, side, own.outcomes)
        count_sizes(job.tally, (TOKEN_COUNTS, funnel.pair.languages[side]), own.spans["tokens"])
        count_sizes(job.tally, (CONTEXT_COUNTS, funnel.pair.languages[side]), own.counts[own.counts > 0])
        return own

    def _wanted(self, sides: dict[int, _Side], links: pa.RecordBatch | None, tally: Tally) -> np.ndarray:
        """The units that some view has a row for. Each view counts those that it has none for."""
        wanted = []
        for config in self.assembly.configs:
            outcomes = np.min([sides[side].outcomes for side in CONTEXT_SIDES[config.view]], axis=0)
            has_row = outcomes == Outcome.KEPT
            tally.count_each((ROWS, config.view), OUTCOMES, outcomes[~has_row])
            if links:
                is_unpaired = has_row & numbers_of(links["shared_units"].is_null())
                tally.count((ROWS, config.view), UNPAIRED, is_unpaired.sum())
                has_row &= ~is_unpaired
            wanted.append(has_row)
        return np.flatnonzero(np.any(wanted, axis=0))

    def _rows(
        self,
        units: pa.RecordBatch,
        wanted: np.ndarray,
        sides: dict[int, _Side],
        links: pa.RecordBatch | None,
        texts: dict[int, TextFiles],
        limit: int,
    ) -> Iterator[pa.RecordBatch]:
        """Two row groups at a time. Text is fetched for many at once."""
        cutting = self.assembly.cutting
        of_units = columns_of(links) if links else {}
        of_units |= {name: units[stored] for name, stored in _STORED_AS.items() if name in self.assembly.columns}
        for side, own in sides.items() if cutting.with_urls else ():
            of_units[f"{SIDES[side]}_urls"] = as_text(lists_of(own.urls, own.counts))
        sizes = np.sum([own.sizes[wanted] for own in sides.values()], axis=0) + _ROW_OVERHEAD
        for many in stretches(sizes, limit):
            fetched = {
                f"{SIDES[side]}_{name}": pieces
                for side, own in sides.items()
                for name, pieces in own.fetch(wanted[many], texts[side], bool(cutting.following)).items()
            }
            for group in stretches(sizes[many], 2 * ROW_GROUP):
                columns = {name: column.take(wanted[many][group]) for name, column in of_units.items()}
                yield pa.record_batch(columns | {name: pieces.joined(group) for name, pieces in fetched.items()})
