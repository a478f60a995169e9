"""The `titles` view."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from paracrawl_builder.core.arrays import regrouped
from paracrawl_builder.core.options import Options
from paracrawl_builder.engine import Job
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.files.source import Source
from paracrawl_builder.languages import language_code
from paracrawl_builder.names import Config, Pair
from paracrawl_builder.rows.pipeline import Part
from paracrawl_builder.sources.raw import RAW
from paracrawl_builder.sources.titles.pairs import EXCLUDED, REQUIRED, TITLE_OPTIONS, categories_in, title_pairs
from paracrawl_builder.sources.titles.reader import find_titles, language_tags
from paracrawl_builder.store.store import Store
from paracrawl_builder.views.sentences.view import Sentences, sentence_rows
from paracrawl_builder.views.view import Inputs, Order, Rendering

_BATCH = 2 << 20  # bytes


@dataclass(frozen=True)
class TitleRows(Part):
    source: Source
    pair: Pair
    options: Options
    licence: str = "cc-by-sa-3.0"

    @property
    def identity(self) -> Any:
        return self.source, {
            each.name: sorted(categories_in(self.options[each]) or ())
            for each in (*EXCLUDED, *REQUIRED)
            if each in self.options
        }

    def batches(self, job: Job) -> Iterator[pa.RecordBatch]:
        first, second = language_tags(self.source)
        is_straight = self.pair.sides_among([language_code(first), language_code(second)], self.source.label) == [0, 1]
        tags = (first, second) if is_straight else (second, first)
        pairs = title_pairs(self.source, tags, self.options, job.tally, job.progress)
        return regrouped((sentence_rows(source, target, self.pair) for source, target in pairs), _BATCH)


class Titles(Sentences):
    name = "titles"
    about = "titles of Wikipedia articles, under CC BY-SA: credit Wikipedia's contributors and share alike"
    options = (RAW, *TITLE_OPTIONS, MAX_DAMAGED)

    def find_inputs(self, config: Config, options: Options, store: Store) -> Inputs:
        return TitleRows(find_titles(options[RAW], config.pair), config.pair, options)

    def render(self, order: Order) -> Rendering:
        return Rendering([order.inputs])
