"""`--bitext`: tables of pairs that say where they stand, in place of a TMX."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from paracrawl_builder.core.options import Option, Options, several_files
from paracrawl_builder.engine import KEPT, Tally
from paracrawl_builder.errors import InputError
from paracrawl_builder.files.source import children_of
from paracrawl_builder.names import Pair
from paracrawl_builder.sources.bitext.inputs import COLUMNS, Input, find_inputs, language_suffix
from paracrawl_builder.sources.bitext.readers import BITEXT_DAMAGE, read_pairs
from paracrawl_builder.sources.bitext.reading import DOCUMENT_ID, INPUT, Reading

BITEXT: Option[tuple[str, ...]] = Option(
    "bitext", several_files, (), "pairs with two URLs or a document id, in place of a TMX", "FILE", keyed=False
)
BITEXT_COLUMNS = Option(
    "bitext_columns", COLUMNS.parse, None, "of --bitext: the pair's, by number or name", "A,B", "--columns", False
)


@dataclass(frozen=True)
class PlacedBitext:
    inputs: list[Input]
    has_urls: bool  # or else document ids
    licence: None = None

    @classmethod
    def find(cls, options: Options, pair: Pair) -> "PlacedBitext":
        files = [each for file in options[BITEXT] for each in (file, *_other_half(file, pair))]
        inputs, kinds = find_inputs(files, pair, options[BITEXT_COLUMNS]), set()
        for each in inputs:
            if each.kind == "tmx":
                raise InputError(f"{each.files[0].location} is a TMX: name it with --tmx")
            if (first := next(read_pairs(Reading(each, pair, Tally(), with_places=True)), None)) is None:
                raise InputError(f"{each.files[0].location} holds no sentence pairs")
            kinds.add(DOCUMENT_ID not in first.schema.names)
        if len(kinds) > 1:
            raise InputError("Some files of --bitext have URLs and some have document ids. Build each kind by itself.")
        return cls(inputs, kinds.pop())

    @property
    def label(self) -> str:
        return ", ".join(each.name for each in self.inputs)

    @property
    def location(self) -> str:
        return ", ".join(each.files[0].location for each in self.inputs)

    @property
    def size(self) -> int:
        return sum(file.size for each in self.inputs for file in each.files)

    def batches(self, pair: Pair, tally: Tally) -> Iterator[tuple[Input, pa.RecordBatch]]:
        """The tally gets what cannot be read, and the number of the rest."""
        for each in self.inputs:
            reading = Reading(each, pair, tally, with_places=True)
            for batch in read_pairs(reading):
                reading.skip(KEPT, len(batch))
                yield each, batch

    def check_damage(self, tally: Tally, most: float) -> None:
        for each in self.inputs:
            tally.check_damage((INPUT, each.name), BITEXT_DAMAGE, most, each.files[0].location)


def _other_half(file: str, pair: Pair) -> list[str]:
    """Of two files side by side, one is enough to name."""
    stem, language = language_suffix(file, pair)
    beside = (os.path.join(os.path.dirname(file), name) for name in sorted(children_of(os.path.dirname(file))))
    halves = {each: language_suffix(each, pair) for each in beside if language and each.startswith(stem)}
    others = [each for each, (own_stem, own) in halves.items() if own_stem == stem and own not in (None, language)]
    return others if len(others) == 1 else []
