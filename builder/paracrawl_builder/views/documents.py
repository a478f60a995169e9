"""`documents`: a page pair's aligned sentences, in the order of both pages."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import lists_of
from paracrawl_builder.core.groups import Groups, ranks_in, run_bounds
from paracrawl_builder.core.options import Options
from paracrawl_builder.engine import Job, KeyRange, Runs, key_ranges
from paracrawl_builder.names import SIDES
from paracrawl_builder.rows.pipeline import Part
from paracrawl_builder.store.pair.sentences import SENTENCE_PAIRS, both_sides, page_pairs
from paracrawl_builder.views.corpus_view import PAIRING_COLUMNS, CorpusView
from paracrawl_builder.views.view import NUMBER, REAL, TEXT, Order, Rendering, for_each_side

OUT_OF_PAGE_ORDER = "out of order, or overlaps another"
_OF_SENTENCES = {"unit_id": "id", "bicleaner": "score"} | {
    name: name for name in (*SIDES, "source_line", "target_line")
}
_OF_PAGES = ("source_url", "target_url", "shared_units", "pairing_strength")


class Documents(CorpusView):
    name = "documents"
    about = "the aligned sentences of two pages, in order"

    def columns(self, options: Options) -> pa.Schema:
        sentences = [(side, pa.list_(TEXT)) for side in SIDES]
        kinds = {"new_paragraph": pa.bool_(), "gap": pa.bool_(), "unit_id": TEXT, "bicleaner": REAL}
        lists = for_each_side("line", pa.list_(NUMBER)) + [(name, pa.list_(kind)) for name, kind in kinds.items()]
        return pa.schema([*sentences, *for_each_side("url", TEXT), *lists, *PAIRING_COLUMNS])

    def render(self, order: Order) -> Rendering:
        sentences = self.sentences(order)
        parts = [DocumentRows(sentences.runs, keys) for keys in key_ranges(order.part_count(sentences.runs.size))]
        return Rendering(parts, sentences.tally, self.hold_out(order))


@dataclass(frozen=True)
class DocumentRows(Part):
    sentences: Runs
    keys: KeyRange

    def batches(self, job: Job) -> Iterator[pa.RecordBatch]:
        for sentences in page_pairs(self.sentences, self.keys, job):
            ordered = _ordered(sentences)
            job.tally.count(SENTENCE_PAIRS, OUT_OF_PAGE_ORDER, len(sentences) - len(ordered))
            yield _documents(ordered)


def _ordered(sentences: pa.RecordBatch) -> pa.RecordBatch:
    key, start, end = sentences["key"].to_numpy(), both_sides(sentences, "start"), both_sides(sentences, "end")
    documents = Groups(key, by=[start[0], end[0], start[1]])
    earlier, later = documents.order[:-1], documents.order[1:]
    clashes = np.flatnonzero((start[:, later] < end[:, earlier]).any(axis=0) & (key[later] == key[earlier]))
    keep = np.ones(len(key), bool)
    for number in np.unique(np.searchsorted(documents.bounds, clashes, "right") - 1):
        own = slice(documents.bounds[number], documents.bounds[number + 1])
        keep[own] = _in_order(start[:, documents.order[own]], end[:, documents.order[own]])
    return sentences.take(documents.order[keep])


def _documents(sentences: pa.RecordBatch) -> pa.RecordBatch:
    bounds = run_bounds(sentences["key"].to_numpy())
    opens = ranks_in(np.diff(bounds)) == 0
    end_before, line_before = (np.roll(both_sides(sentences, name), 1, axis=1) for name in ("end", "last_line"))
    lists = {name: sentences[origin] for name, origin in _OF_SENTENCES.items()}
    lists["gap"] = pa.array((both_sides(sentences, "start") > end_before + 1).any(axis=0) & ~opens)
    lists["new_paragraph"] = pa.array((both_sides(sentences, "line") != line_before).any(axis=0) | opens)
    columns = {name: lists_of(values, np.diff(bounds)) for name, values in lists.items()}
    return pa.record_batch(columns | {name: sentences[name].take(bounds[:-1]) for name in _OF_PAGES})


def _in_order(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Of sentences in the source page's order: the longest chain that ascends in the target too, less overlaps."""
    ends: list[int] = []  # the lowest end of a chain of each length
    tails: list[int] = []
    previous = []
    for row, (first, last) in enumerate(zip(start[1].tolist(), end[1].tolist(), strict=True)):
        length = bisect_right(ends, first)
        previous.append(tails[length - 1] if length else -1)
        if length == len(ends) or last < ends[length]:
            ends[length : length + 1], tails[length : length + 1] = [last], [row]
    chain = [tails[-1]]
    while previous[chain[-1]] >= 0:
        chain.append(previous[chain[-1]])
    keep, reached = np.zeros(len(previous), bool), 0
    for row in reversed(chain):
        if start[0, row] >= reached:
            keep[row], reached = True, end[0, row]
    return keep
