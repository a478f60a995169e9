"""What `documents` and `paragraphs` share: they can be made from given pairs of pages, and their gaps can be filled."""

from typing import Any

from paracrawl_builder.core.options import AnyOptions, Options
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.names import Config
from paracrawl_builder.rows.held_out import HELD_OUT
from paracrawl_builder.sources.benchmark import BenchmarkFiles, find_benchmark_files
from paracrawl_builder.sources.bitext.placed import BITEXT_COLUMNS, PlacedBitext
from paracrawl_builder.sources.raw import COLLECTIONS, FIRST_UNITS, MATCH
from paracrawl_builder.store.align.filling import FILL_GAPS, filled
from paracrawl_builder.store.pair.benchmark import benchmark_sentences
from paracrawl_builder.store.pair.held_out import HeldOut, Places, choose_held_out
from paracrawl_builder.store.pair.sentences import AlignedSentences
from paracrawl_builder.store.store import Store
from paracrawl_builder.views.corpus_view import CorpusView
from paracrawl_builder.views.view import Inputs, Order


class PagePairView(CorpusView):
    options: AnyOptions = (*CorpusView.options, FILL_GAPS)

    def benchmark_files(self, config: Config, options: Options) -> BenchmarkFiles | None:
        return find_benchmark_files(options, config.pair)

    def find_inputs(self, config: Config, options: Options, store: Store) -> Inputs:
        if not (files := self.benchmark_files(config, options)):
            inputs = super().find_inputs(config, options, store)
            if isinstance(inputs, PlacedBitext):
                options.refuse([FILL_GAPS], config, "documents that come as pairs have no other text to align")
            return inputs
        unused: AnyOptions = [COLLECTIONS, FIRST_UNITS, MATCH, BITEXT_COLUMNS]
        options.refuse(unused, config, "the benchmark files have no TMX and no crawl")
        return files

    def implied(self, inputs: Any) -> Options:
        is_unaligned = isinstance(inputs, BenchmarkFiles) and not inputs.alignments
        return Options().having(FILL_GAPS, True) if is_unaligned else Options()

    def sentences(self, order: Order) -> AlignedSentences:
        if not isinstance(order.inputs, BenchmarkFiles):
            return super().sentences(order)
        with_texts = order.options[FILL_GAPS]
        runner = order.common.within(with_texts)
        return benchmark_sentences(order.inputs, order.pair, order.options[MAX_DAMAGED], with_texts, runner)

    def all_sentences(self, order: Order) -> AlignedSentences:
        """With those that fill the gaps, if they are asked for."""
        known = self.sentences(order)
        return filled(known, order.pair, order.common) if order.options[FILL_GAPS] else known

    def held_out(self, order: Order, places: Places) -> HeldOut:
        if not order.options[FILL_GAPS]:
            return super().held_out(order, places)
        known, everything, rows = self.sentences(order), self.all_sentences(order), order.options[HELD_OUT]
        runner = order.common.within(places, rows, FILL_GAPS.name)
        if known.pages:  # the TMX alone chooses the pages, so that they are those of every other view
            return choose_held_out(known, places, rows, runner, everything.runs)
        return choose_held_out(everything, places, rows, runner)
