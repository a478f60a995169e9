"""The pass over the stored pages of one side: matches become spans, sent to their units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from paracrawl_builder.files.batches import bounds_of, bytes_of, stretches, with_columns
from paracrawl_builder.output.funnel import Outcome
from paracrawl_builder.render.site_boilerplate import repeated_lines
from paracrawl_builder.render.spans import TEXT_FILE, choose, outcomes_of
from paracrawl_builder.render.windows import MAX_CONTEXT, stretches_of, windows_in, without_lines
from paracrawl_builder.shape.block_lists import blocked_urls
from paracrawl_builder.store.pages import MatchedPart
from paracrawl_builder.tasks.shuffle import Runs, RunWriter, sorted_by_key
from paracrawl_builder.tasks.task import Job


@dataclass(frozen=True)
class Cutting:
    window: int
    following: int
    with_urls: bool
    max_contexts: int
    seed: int
    block_domains: tuple[str, ...]
    # Whether contexts are copied out in the order of their units. That writes more than the pages, but a renderer
    # then reads each file front to back, which matters once the text no longer fits the page cache.
    copy_out: bool
    limit: int
    repeated: Runs | None = None  # lines to take out first
    chosen: Runs | None = None  # matches to cut instead of all


def cut_contexts(job: Job, parts: Sequence[MatchedPart], number: int, cutting: Cutting) -> int:
    """Returns the bytes of context."""
    total = 0
    with (job.folder / TEXT_FILE).open("wb") as file, RunWriter(job.folder, 1) as runs:
        texts: list[bytes] = []
        held: list[pa.RecordBatch] = []
        position = size = 0
        for text, spans in _all_spans(parts, number, cutting):
            total += int(spans["length"].to_numpy().sum() + spans["following"].to_numpy().sum())
            held.append(with_columns(spans, offset=spans["offset"].to_numpy() + position))
            position, size = position + len(text), size + 2 * spans.nbytes + len(text) * cutting.copy_out
            if cutting.copy_out:
                texts.append(text)
            else:
                file.write(text)
            if size > cutting.limit:
                runs.add(_flushed(held, texts, file, cutting))
                position, size = 0 if cutting.copy_out else position, 0
        if held:
            runs.add(_flushed(held, texts, file, cutting))
    return total


def _flushed(held: list[pa.RecordBatch], texts: list[bytes], file: IO[bytes], cutting: Cutting) -> pa.RecordBatch:
    spans = choose(sorted_by_key(pa.concat_batches(held)), cutting.max_contexts)
    text = memoryview(b"".join(texts))
    held.clear()
    texts.clear()
    if not cutting.copy_out:
        return spans
    start = spans["offset"].to_numpy()
    sizes = np.maximum(spans["length"].to_numpy(), spans["gap"].to_numpy() + spans["following"].to_numpy())
    offsets = file.tell() + bounds_of(sizes)[:-1]
    for part in stretches(sizes, 4 << 20):
        file.write(
            b"".join([text[a:b] for a, b in zip(start[part].tolist(), (start + sizes)[part].tolist(), strict=True)])
        )
    return with_columns(spans, offset=offsets)


def _all_spans(parts: Sequence[MatchedPart], number: int, cutting: Cutting) -> Iterator[tuple[bytes, pa.RecordBatch]]:
    for part in parts:
        for pages, matches in part.read() if cutting.chosen is None else part.read_with(cutting.chosen, cutting.limit):
            yield from _spans(part, pages, matches, number, cutting)


def _spans(
    part: MatchedPart, pages: pa.RecordBatch, matches: pa.RecordBatch, file: int, cutting: Cutting
) -> Iterator[tuple[bytes, pa.RecordBatch]]:
    data, bounds = bytes_of(pages["text"])
    page, found, places = matches["page"].to_numpy(), matches["found"].to_numpy(), part.places(matches)
    low, high = bounds[page], bounds[page + 1]
    start, end = (low + np.maximum(matches[name].to_numpy(), 0) for name in ("start", "end"))
    outcomes = outcomes_of(found, start - low)
    if cutting.block_domains:
        outcomes[blocked_urls(pages["url"], cutting.block_domains)[page] & (outcomes == Outcome.KEPT)] = (
            Outcome.FILTERED
        )
    for stretch in stretches_of(data, low, start, end, high):
        rows = stretch.rows
        if cutting.repeated is not None:
            shift = int(start[rows[0]] - stretch.start[0])
            lines = repeated_lines(cutting.repeated, places, page, bounds, cutting.limit)
            stretch = without_lines(stretch, *np.clip(lines - shift, 0, len(stretch.text)))
        windows = windows_in(stretch, cutting.window, cutting.following)
        outcome, length = outcomes[rows], windows.end - windows.start
        following = windows.following_end - windows.following_start
        outcome[(outcome == Outcome.KEPT) & (length == 0)] = Outcome.FILTERED
        outcome[(outcome == Outcome.KEPT) & (np.maximum(length, following) > MAX_CONTEXT)] = Outcome.TOO_LONG
        kept = outcome == Outcome.KEPT
        text, ends = memoryview(windows.text), windows.start + length * kept
        slices = map(text.__getitem__, map(slice, windows.start.tolist(), ends.tolist()))
        columns = {
            "key": matches["unit"].to_numpy()[rows],
            "offset": windows.start,
            "length": (length * kept).astype(np.int32),
            "gap": ((windows.following_start - windows.start) * kept).astype(np.int32),  # to the following context
            "following": (following * kept).astype(np.int32),
            "file": np.full(len(rows), file, np.int32),
            "tokens": windows.tokens.astype(np.int32),
            "outcome": outcome,
            "hash": np.fromiter(map(xxh3_64_intdigest, slices, repeat(cutting.seed)), np.uint64, len(rows)),
            "url_key": pages["key"].to_numpy()[page[rows]],
            "place": places[rows],
        }
        if cutting.with_urls:
            columns["url"] = pc.replace_substring(pages["url"].take(page[rows]), "|", "%7C")
        yield windows.text, pa.record_batch(columns)
