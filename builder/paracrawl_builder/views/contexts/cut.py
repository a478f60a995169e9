"""The pass over the stored pages of one side: matches become spans, which are sent to their units."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from paracrawl_builder.core.arrays import bytes_of, numbers_in, with_columns
from paracrawl_builder.core.groups import bounds_of, stretches
from paracrawl_builder.engine import Job, Runs
from paracrawl_builder.engine.shuffle import Cursor, sorted_by_key
from paracrawl_builder.store.outcomes import Outcome, outcomes_of
from paracrawl_builder.store.pages import PageStep
from paracrawl_builder.views.contexts.site_boilerplate import repeated_lines
from paracrawl_builder.views.contexts.spans import CUT, SURPLUS, TEXT_FILE, choose, context_count
from paracrawl_builder.views.contexts.windows import MAX_CONTEXT, Windows, stretches_of, windows_in, without_lines

_COPIED_AT_ONCE = 4 << 20


@dataclass(frozen=True)
class Cutting:
    window: int
    following: int
    with_urls: bool
    max_contexts: int
    seed: int
    # Whether contexts are copied out in the order of their units. That writes more than the pages, but a reader
    # then goes through each file front to back, which matters once the text no longer fits the page cache.
    copy_out: bool


@dataclass(frozen=True)
class CutContexts(PageStep[int]):
    """Leaves a file of text and runs of spans in it, and returns the bytes of context."""

    number: int  # of that file
    language: str
    cutting: Cutting
    repeated: Runs | None  # lines to take out first
    chosen: Runs | None  # matches to cut instead of all

    def run(self, job: Job) -> int:
        total = 0
        with (job.folder / TEXT_FILE).open("wb") as file, job.runs(share=2) as runs:
            for spans, text in self._gathered(file, job.limit):
                total += sum(int(column.sum()) for column in numbers_in(spans, "length", "following"))
                chosen = choose(sorted_by_key(spans), self.cutting.max_contexts)
                job.tally.count((CUT, self.language), SURPLUS, context_count(spans) - context_count(chosen))
                runs.add(_copied_out(chosen, text, file) if self.cutting.copy_out else chosen)
        return total

    def _gathered(self, file: IO[bytes], limit: int) -> Iterator[tuple[pa.RecordBatch, bytearray]]:
        """Many spans at once. Their text comes with them if it is to be copied out, and is else in the file."""
        held, held_size, held_text = [], 0, bytearray()
        for spans, text in self._all_spans(limit):
            origin = len(held_text) if self.cutting.copy_out else file.tell()
            held.append(with_columns(spans, offset=spans["offset"].to_numpy() + origin))
            held_size += 2 * spans.nbytes
            if self.cutting.copy_out:
                held_text += text
            else:
                file.write(text)
            if held_size + len(held_text) > limit:
                yield pa.concat_batches(held), held_text
                held, held_size, held_text = [], 0, bytearray()
        if held:
            yield pa.concat_batches(held), held_text

    def _all_spans(self, limit: int) -> Iterator[tuple[pa.RecordBatch, bytes]]:
        repeated = None if self.repeated is None else Cursor(self.repeated.read(self.all_places, limit // 4))
        for part in self.parts:
            for pages, matches in part.read() if self.chosen is None else part.read_with(self.chosen, limit):
                data, bounds = bytes_of(pages["text"])
                page, start, end = numbers_in(matches, "page", "start", "end")
                low, places = bounds[page], part.places(matches)
                start, end = low + np.maximum(start, 0), low + np.maximum(end, 0)
                lines = None if repeated is None else repeated_lines(repeated, places, page, bounds)
                for stretch in stretches_of(data, low, start, end, bounds[page + 1]):
                    if lines is not None:
                        origin = int(start[stretch.rows[0]] - stretch.start[0])
                        stretch = without_lines(stretch, *np.clip(lines - origin, 0, len(stretch.text)))
                    windows = windows_in(stretch, self.cutting.window, self.cutting.following, self.language)
                    yield self._spans(windows, pages, matches.take(stretch.rows), places[stretch.rows]), windows.text

    def _spans(
        self, windows: Windows, pages: pa.RecordBatch, matches: pa.RecordBatch, places: np.ndarray
    ) -> pa.RecordBatch:
        outcome = outcomes_of(*numbers_in(matches, "found", "start"))
        length, following = windows.end - windows.start, windows.following_end - windows.following_start
        outcome[(outcome == Outcome.KEPT) & (length == 0)] = Outcome.ONLY_BOILERPLATE
        outcome[(outcome == Outcome.KEPT) & (np.maximum(length, following) > MAX_CONTEXT)] = Outcome.TOO_LONG
        gap = windows.following_start - windows.start  # from the start of the context to that of the following text
        length, following, gap = np.where(outcome == Outcome.KEPT, [length, following, gap], 0).astype(np.int32)
        text, seed = memoryview(windows.text), self.cutting.seed
        ranges = zip(windows.start.tolist(), (windows.start + length).tolist(), strict=True)
        columns = {
            "key": matches["unit"],
            "outcome": outcome,
            "file": np.full(len(matches), self.number, np.int32),
            "offset": windows.start,
            "length": length,
            "gap": gap,
            "following": following,
            "tokens": windows.tokens.astype(np.int32),
            "hash": np.array([xxh3_64_intdigest(text[low:high], seed) for low, high in ranges], np.uint64),
            "url_key": pages["key"].take(matches["page"]),
            "place": places,
        }
        if self.cutting.with_urls:
            columns["url"] = pc.replace_substring(pages["url"], "|", "%7C").take(matches["page"])
        return pa.record_batch(columns)


def _copied_out(spans: pa.RecordBatch, text: bytearray, file: IO[bytes]) -> pa.RecordBatch:
    start, length, gap, following = numbers_in(spans, "offset", "length", "gap", "following")
    sizes, view = np.maximum(length, gap + following), memoryview(text)
    offsets = file.tell() + bounds_of(sizes)[:-1]
    for part in stretches(sizes, _COPIED_AT_ONCE):
        ranges = zip(start[part].tolist(), (start[part] + sizes[part]).tolist(), strict=True)
        file.write(b"".join([view[low:high] for low, high in ranges]))
    return with_columns(spans, offset=offsets)
