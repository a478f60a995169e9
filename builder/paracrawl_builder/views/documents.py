"""`documents`: a page pair's aligned sentences, in the order of both pages."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import lists_of, with_columns
from paracrawl_builder.core.groups import ranks_in, run_bounds
from paracrawl_builder.core.options import Options
from paracrawl_builder.engine import Job, KeyRange, Runs, key_ranges
from paracrawl_builder.names import SIDES, Config
from paracrawl_builder.rows.pipeline import Part
from paracrawl_builder.sources.benchmark import BenchmarkFiles
from paracrawl_builder.sources.raw import has_tmx
from paracrawl_builder.store.align.filling import FILL_GAPS
from paracrawl_builder.store.pair.order import in_page_order
from paracrawl_builder.store.pair.sentences import ALIGNMENT_SCORE, both_sides, page_pairs
from paracrawl_builder.views.corpus_view import PAIRING_COLUMNS
from paracrawl_builder.views.page_pair_view import PagePairView
from paracrawl_builder.views.view import NUMBER, REAL, TEXT, Order, Rendering, for_each_side

_OF_SENTENCES = {"unit_id": "id", "bicleaner": "score"} | {
    name: name for name in (*SIDES, "source_line", "target_line", ALIGNMENT_SCORE)
}
_OF_PAGES = ("source_url", "target_url", "shared_units", "pairing_strength")
_OF_A_TMX = pa.schema([("id", TEXT), ("score", REAL), *PAIRING_COLUMNS])


class Documents(PagePairView):
    name = "documents"
    about = "the aligned sentences of two pages, in order"

    def columns(self, options: Options) -> pa.Schema:
        sentences = [(side, pa.list_(TEXT)) for side in SIDES]
        kinds = {"new_paragraph": pa.bool_(), "gap": pa.bool_(), "unit_id": TEXT, "bicleaner": REAL}
        kinds |= {ALIGNMENT_SCORE: REAL} if options[FILL_GAPS] else {}
        lists = for_each_side("line", pa.list_(NUMBER)) + [(name, pa.list_(kind)) for name, kind in kinds.items()]
        return pa.schema([*sentences, *for_each_side("url", TEXT), *lists, *PAIRING_COLUMNS])

    def benchmark_files(self, config: Config, options: Options) -> BenchmarkFiles | None:
        """A TMX beside them comes first."""
        return None if has_tmx(options, config.pair) else super().benchmark_files(config, options)

    def render(self, order: Order) -> Rendering:
        sentences = self.all_sentences(order)
        parts = [DocumentRows(sentences.runs, keys) for keys in key_ranges(order.part_count(sentences.runs.size))]
        return Rendering(parts, sentences.tally, self.hold_out(order))


@dataclass(frozen=True)
class DocumentRows(Part):
    sentences: Runs
    keys: KeyRange

    def batches(self, job: Job) -> Iterator[pa.RecordBatch]:
        for sentences in page_pairs(self.sentences, self.keys, job):
            yield _documents(in_page_order(sentences, job.tally))


def _documents(sentences: pa.RecordBatch) -> pa.RecordBatch:
    present = sentences.schema.names
    absent = {each.name: pa.nulls(len(sentences), each.type) for each in _OF_A_TMX if each.name not in present}
    sentences = with_columns(sentences, **absent)
    bounds = run_bounds(sentences["key"].to_numpy())
    opens = ranks_in(np.diff(bounds)) == 0
    end_before, line_before = (np.roll(both_sides(sentences, name), 1, axis=1) for name in ("end", "last_line"))
    lists = {name: sentences[origin] for name, origin in _OF_SENTENCES.items() if origin in sentences.schema.names}
    lists["gap"] = pa.array((both_sides(sentences, "start") > end_before + 1).any(axis=0) & ~opens)
    lists["new_paragraph"] = pa.array((both_sides(sentences, "line") != line_before).any(axis=0) | opens)
    columns = {name: lists_of(values, np.diff(bounds)) for name, values in lists.items()}
    return pa.record_batch(columns | {name: sentences[name].take(bounds[:-1]) for name in _OF_PAGES})
