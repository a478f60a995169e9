"""One task writes one shard of each context view: units in order, joined with the text of their spans."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.files.batches import bounds_of, expand, lists_of, numbers_of, stretches, strings_from
from paracrawl_builder.filters.duplicates import DUPLICATE
from paracrawl_builder.filters.judge import Judge, has_bicleaner, passing
from paracrawl_builder.index.tmx_units import SIDES
from paracrawl_builder.names import SEPARATOR, Config
from paracrawl_builder.output.funnel import (
    COLLECTION,
    CONTEXTS,
    HOST,
    REASONS,
    TOKENS,
    Outcome,
    count_outcomes,
    count_sizes,
)
from paracrawl_builder.output.shards import ROW_GROUP, ShardWriter
from paracrawl_builder.render.spans import Texts, choose, within_size
from paracrawl_builder.shape.finish import Finish
from paracrawl_builder.store.units import UnitRange
from paracrawl_builder.tasks.shuffle import Runs, in_step
from paracrawl_builder.tasks.tally import Tally
from paracrawl_builder.tasks.task import Job

LOW_BICLEANER = "Bicleaner score too low"
UNPAIRED = "no two pages that translate each other"
_UNIT_COLUMNS = ["collection", "source", "target", "source_host", "target_host"]
_SEPARATOR = SEPARATOR.encode()


@dataclass(frozen=True)
class View:
    config: Config
    schema: pa.Schema  # before shaping
    finish: Finish


@dataclass(frozen=True)
class Rendering:
    views: Sequence[View]
    spans: dict[int, Runs]  # by side
    texts: Sequence[Path]
    mapped: bool
    max_contexts: int
    following: bool
    with_urls: bool
    judge: Judge
    min_bicleaner: float | None
    duplicates: Runs
    links: Runs | None  # for the aligned view: a row for every unit, see `pairing.choose`
    collections: list[str]
    hosts: Sequence[list[str]]
    limit: int


@dataclass(frozen=True)
class _Side:
    """For some consecutive units: how far each came, and the spans of those that have contexts."""

    outcomes: np.ndarray
    counts: np.ndarray
    spans: dict[str, np.ndarray]
    urls: pa.Array | None

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(bounds_of(self.spans["length"] + self.spans["following"])[bounds_of(self.counts)])


def render_shard(job: Job, units: UnitRange, rendering: Rendering) -> None:
    texts = Texts(rendering.texts, rendering.mapped)
    streams = [_chosen(runs, units, rendering) for runs in rendering.spans.values()]
    streams += [
        runs.read(units.start, units.end, rendering.limit // 4)
        for runs in (rendering.links or Runs(), rendering.duplicates)
    ]
    with ExitStack() as stack:
        writers = [
            stack.enter_context(ShardWriter(job.folder, view.config.view, job.tally)) for view in rendering.views
        ]
        for first, batch, (*spans, links, duplicates) in in_step(
            units.read(_UNIT_COLUMNS + ["id", "score"] * bool(rendering.links or rendering.min_bicleaner)), streams
        ):
            sides = {
                side: _side(batch, first, side, each, links) for side, each in zip(rendering.spans, spans, strict=True)
            }
            _count(job.tally, batch, sides, rendering)
            wanted = _wanted(batch, first, sides, links, duplicates, rendering, writers)
            for rows, columns in _columns(batch, sides, np.any(wanted, axis=0), links, texts, rendering):
                for view, writer, mask in zip(rendering.views, writers, wanted, strict=True):
                    made = pa.record_batch([columns[name] for name in view.schema.names], schema=view.schema)
                    writer.write(*view.finish(made if mask[rows].all() else made.filter(mask[rows])))
            job.progress((first - units.start) / (units.end - units.start))


def _chosen(spans: Runs, units: UnitRange, rendering: Rendering) -> Iterator[pa.RecordBatch]:
    for batch in spans.read(units.start, units.end, rendering.limit // 2):
        yield within_size(choose(batch, rendering.max_contexts))


def _side(
    units: pa.RecordBatch, first: int, side: int, spans: pa.RecordBatch | None, links: pa.RecordBatch | None
) -> _Side:
    has_urls = numbers_of(units[f"{SIDES[side]}_host"].is_valid())
    outcomes = np.where(has_urls, Outcome.NOT_IN_CRAWL, Outcome.NO_URL)
    if links:
        outcomes = np.maximum(outcomes, links[f"{SIDES[side]}_outcome"].to_numpy())
    names = ("key", "outcome", "file", "offset", "length", "gap", "following", "tokens")
    columns = {name: spans[name].to_numpy() if spans else np.zeros(0, np.int64) for name in names}
    outcomes[columns["key"] - first] = columns["outcome"]
    kept = columns["outcome"] == Outcome.KEPT
    columns = {name: column[kept] for name, column in columns.items()}
    counts = np.bincount(columns["key"] - first, minlength=units.num_rows)
    urls = spans["url"].filter(kept) if spans and "url" in spans.schema.names else None
    return _Side(outcomes, counts, columns, urls)


def _count(tally: Tally, units: pa.RecordBatch, sides: dict[int, _Side], rendering: Rendering) -> None:
    for number, side in sides.items():
        language = rendering.views[0].config.pair.languages[number]
        hosts = (units[f"{SIDES[number]}_host"], rendering.hosts[number])
        count_outcomes(
            tally, language, side.outcomes, {COLLECTION: (units["collection"], rendering.collections), HOST: hosts}
        )
        count_sizes(tally, (TOKENS, language), side.spans["tokens"])
        count_sizes(tally, (CONTEXTS, language), side.counts[side.counts > 0])


def _wanted(
    units: pa.RecordBatch,
    first: int,
    sides: dict[int, _Side],
    links: pa.RecordBatch | None,
    duplicates: pa.RecordBatch | None,
    rendering: Rendering,
    writers: list[ShardWriter],
) -> list[np.ndarray]:
    """For each view, which units become rows. The others are counted under the first reason that holds."""
    wanted = []
    for view, writer in zip(rendering.views, writers, strict=True):
        outcomes = np.min([sides[side].outcomes for side in view.config.context_sides], axis=0)
        writer.drop(dict(zip(REASONS[: Outcome.KEPT], np.bincount(outcomes).tolist(), strict=False)))
        wanted.append(outcomes == Outcome.KEPT)
    if not (links or duplicates or rendering.judge.filters or rendering.min_bicleaner):
        return wanted
    reasons = np.full(units.num_rows, None)
    reasons[~np.any(wanted, axis=0)] = "not judged"
    if rendering.min_bicleaner:
        reasons[~has_bicleaner(units["score"], rendering.min_bicleaner)] = LOW_BICLEANER
    if duplicates:
        reasons[duplicates["key"].to_numpy() - first] = DUPLICATE
    if links:
        reasons[numbers_of(links["shared_units"].is_null())] = UNPAIRED
    rendering.judge(units["source"], units["target"], reasons)
    passed = passing(reasons)
    for mask, writer in zip(wanted, writers, strict=True):
        lost = Counter(reasons[mask & ~passed])
        writer.drop({reason if reason == UNPAIRED else f"filtered: {reason}": count for reason, count in lost.items()})
    return [mask & passed for mask in wanted]


def _columns(
    units: pa.RecordBatch,
    sides: dict[int, _Side],
    wanted: np.ndarray,
    links: pa.RecordBatch | None,
    texts: Texts,
    rendering: Rendering,
) -> Iterator[tuple[np.ndarray, dict[str, pa.Array]]]:
    """Every column of the wanted units, a row group at a time. Text is fetched for many groups at once."""
    languages = rendering.views[0].config.pair.languages
    all_rows = np.flatnonzero(wanted)
    sizes = (sum(side.sizes for side in sides.values()) + 200 * wanted)[all_rows]
    for gulp in stretches(sizes, rendering.limit):
        rows = all_rows[gulp]
        fetched = {}
        for number, side in sides.items():
            entries = expand(bounds_of(side.counts)[rows], side.counts[rows])
            spans = {name: column[entries] for name, column in side.spans.items()}
            parts = [("context", spans["offset"], spans["length"])]
            parts += [("following", spans["offset"] + spans["gap"], spans["following"])] * rendering.following
            for name, offset, length in parts:
                fetched[f"{languages[number]}_{name}"] = (
                    texts.read(spans["file"], offset, length),
                    length,
                    bounds_of(side.counts[rows]),
                )
        for group in stretches(sizes[gulp], ROW_GROUP):
            some = rows[group]
            columns = {
                name: _joined(pieces, length, bounds[group.start : group.stop + 1])
                for name, (pieces, length, bounds) in fetched.items()
            }
            columns |= {language: units[side].take(some) for language, side in zip(languages, SIDES, strict=True)}
            for number, side in sides.items() if rendering.with_urls else ():
                urls = lists_of(side.urls or pa.array([], pa.string()), side.counts).take(some)
                columns[f"{languages[number]}_urls"] = pc.binary_join(urls, SEPARATOR)
            if links:
                columns |= {"unit_id": units["id"].take(some), "bicleaner": units["score"].take(some)}
                columns |= {"collection": units["collection"].take(some)}
                for name, column in zip(links.schema.names, links.take(some).columns, strict=True):
                    side_name, _, rest = name.partition("_")
                    columns[f"{languages[SIDES.index(side_name)]}_{rest}" if side_name in SIDES else name] = column
            yield some, columns


def _joined(pieces: Sequence[bytes | memoryview], lengths: np.ndarray, bounds: np.ndarray) -> pa.Array:
    """Row `n` is pieces[bounds[n]:bounds[n + 1]] with separators between them, made in a single copy."""
    first, last = bounds[0], bounds[-1]
    later = np.ones(last - first + 1, bool)
    later[bounds - first] = False
    parts: list[bytes | memoryview] = [b""] * (2 * (last - first))
    parts[1::2] = pieces[first:last]
    for number in np.flatnonzero(later).tolist():
        parts[2 * number] = _SEPARATOR
    sizes = lengths[first:last] + len(_SEPARATOR) * later[:-1]
    return strings_from(b"".join(parts), bounds_of(sizes)[bounds - first])
