"""What the views that are rendered from a store share: their inputs, and their splits."""

from collections.abc import Sequence
from typing import Any

from paracrawl_builder.core.options import AnyOptions, Options
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.errors import OptionError
from paracrawl_builder.names import Config
from paracrawl_builder.rows.held_out import HELD_OUT, SPLIT_BY, HoldOut
from paracrawl_builder.rows.stage import SEED
from paracrawl_builder.sources.raw import CORPUS_OPTIONS, RAW_PLACES, RawPair
from paracrawl_builder.store.pair.held_out import Places, choose_held_out
from paracrawl_builder.store.pair.sentences import AlignedSentences
from paracrawl_builder.store.store import STORE, Corpus, Listing, Store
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

    def find_inputs(self, config: Config, options: Options, store: Store) -> Inputs:
        if options.only(RAW_PLACES).given:
            return RawPair.find(config.pair, options, (0, 1) if self.split_unit(options) else self.needed_sides)
        if STORE not in options and not store.folder.is_dir():
            raise OptionError("name the sources with --raw, or a store that holds them with --store")
        options.refuse([MAX_DAMAGED], config, "no raw file is read when rows come from the store alone")
        return store.listing(config.pair, options)

    def arguments(self, config: Config, inputs: Any) -> str:
        return f"{config} --store STORE" if isinstance(inputs, Listing) else str(config)

    def corpus(self, order: Order) -> Corpus:
        return order.store.corpus(order.pair, order.store.listing(order.pair, order.options))

    def sentences(self, order: Order) -> AlignedSentences:
        return AlignedSentences.of(self.corpus(order), order.common)

    def hold_out(self, order: Order) -> list[HoldOut]:
        """The stage that makes the splits, if there are any."""
        if not (unit := self.split_unit(order.options)):
            return []
        places, rows = Places(unit, order.options[SEED]), order.options[HELD_OUT]
        held = choose_held_out(self.sentences(order), places, rows, order.common.within(places, rows))
        if SPLIT_BY in order.options and not all(map(len, held.keys)):
            raise OptionError(
                f"{order.pair} has too few separate {unit}s to hold out validation and test rows by {unit}"
            )
        return [HoldOut(held)]
