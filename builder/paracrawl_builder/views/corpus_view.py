"""What the views that are rendered from a store share: their inputs, and their splits."""

from collections.abc import Sequence
from typing import Any

from paracrawl_builder.core.options import AnyOptions, Options
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.errors import OptionError
from paracrawl_builder.names import SPLITS, Config
from paracrawl_builder.rows.held_out import HELD_OUT, SPLIT_BY, HoldOut
from paracrawl_builder.rows.stage import SEED
from paracrawl_builder.sources.bitext.placed import BITEXT, BITEXT_COLUMNS, PlacedBitext
from paracrawl_builder.sources.raw import COLLECTIONS, CORPUS_OPTIONS, CRAWL, MATCH, RAW, RAW_PLACES, TMX, RawPair
from paracrawl_builder.store.catalogue import Holding
from paracrawl_builder.store.given_documents import corpus_of_documents
from paracrawl_builder.store.pair.held_out import HeldOut, Places, choose_held_out
from paracrawl_builder.store.pair.sentences import AlignedSentences
from paracrawl_builder.store.store import STORE, Corpus, Store
from paracrawl_builder.views.view import NUMBER, REAL, Inputs, Order, View

PAIRING_COLUMNS = [("shared_units", NUMBER), ("pairing_strength", REAL)]


class CorpusView(View):
    options: AnyOptions = (*CORPUS_OPTIONS, SPLIT_BY, HELD_OUT, SEED)
    needed_sides: Sequence[int] = (0, 1)
    default_split = "none"

    def split_unit(self, options: Options) -> str | None:
        unit = options[SPLIT_BY] or self.default_split
        return None if unit == "none" else unit

    def honoured(self, options: Options) -> AnyOptions:
        return [option for option in self.options if self.split_unit(options) or option not in (HELD_OUT, SEED)]

    def splits(self, options: Options) -> Sequence[str]:
        return SPLITS if self.split_unit(options) else super().splits(options)

    def find_inputs(self, config: Config, options: Options, store: Store) -> Inputs:
        bitext = PlacedBitext.find(options, config.pair) if options[BITEXT] else None
        if not bitext:
            options.refuse([BITEXT_COLUMNS], config, "it does nothing without bitext")
        elif not bitext.has_urls:
            unused: AnyOptions = [RAW, TMX, CRAWL, COLLECTIONS, MATCH]
            options.refuse(unused, config, f"{bitext.label} has document ids and no URLs, so it needs no crawl")
            return bitext
        if options.only(RAW_PLACES).given:
            raw = RawPair.find(config.pair, options, bitext, (0, 1) if self.split_unit(options) else self.needed_sides)
            return Holding.of_raw(store.known_inputs.recognised(raw), options)
        if STORE in options and not store.exists():
            cause = "is some other folder" if store.folder.exists() else "does not exist"
            raise OptionError(f"there is no store at {store.folder}: it {cause}. To make one, also give --raw.")
        if not store.exists():
            raise OptionError("name the sources with --raw, or a store that holds them with --store")
        options.refuse([MAX_DAMAGED], config, "no raw file is read when rows come from the store alone")
        return Holding.of_store(store, config.pair, options)

    def input_names(self, inputs: Any) -> list[str]:
        if not isinstance(inputs, Holding):
            return super().input_names(inputs)
        return [inputs.catalogue.whole_tmx, *(file.key for files in inputs.catalogue.sides for file in files)]

    def arguments(self, config: Config, inputs: Any) -> str:
        return f"{config} --store STORE" if isinstance(inputs, Holding) and not inputs.raw else str(config)

    def corpus(self, order: Order) -> Corpus:
        if isinstance(order.inputs, PlacedBitext):
            return corpus_of_documents(order.inputs, order.pair, order.options, order.common)
        assert order.corpus
        return order.corpus

    def sentences(self, order: Order) -> AlignedSentences:
        return AlignedSentences.of(self.corpus(order), order.common)

    def held_out(self, order: Order, places: Places) -> HeldOut:
        rows = order.options[HELD_OUT]
        return choose_held_out(self.sentences(order), places, rows, order.common.within(places, rows))

    def hold_out(self, order: Order) -> list[HoldOut]:
        """The stage that makes the splits, if there are any."""
        if not (unit := self.split_unit(order.options)):
            return []
        held = self.held_out(order, Places(unit, order.options[SEED]))
        if SPLIT_BY in order.options and not all(map(len, held.keys)):
            raise OptionError(
                f"{order.pair} has too few separate {unit}s to hold out validation and test rows by {unit}"
            )
        return [HoldOut(held)]
