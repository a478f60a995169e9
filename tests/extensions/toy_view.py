"""A view from outside the package: every unit of the store, with or without pages, and its length."""

from dataclasses import dataclass

import pyarrow as pa

from paracrawl_builder.core.arrays import lengths_of, with_columns
from paracrawl_builder.core.options import Option, whole
from paracrawl_builder.rows.pipeline import Part
from paracrawl_builder.sources.raw import CORPUS_OPTIONS
from paracrawl_builder.store.units import UnitRange
from paracrawl_builder.views.corpus_view import CorpusView
from paracrawl_builder.views.registry import VIEWS
from paracrawl_builder.views.view import NUMBER, TEXT, Rendering

PADDING = Option("padding", whole(0), 0, "is added to every length")


@dataclass(frozen=True)
class MeasuredUnits(Part):
    units: UnitRange
    padding: int

    def batches(self, job):
        for _, batch in self.units.read(["source", "target"]):
            yield with_columns(batch, source_bytes=lengths_of(batch["source"]) + self.padding)


class Lengths(CorpusView):
    name = "lengths"
    about = "all units, with the length of their source"
    options = (*CORPUS_OPTIONS, PADDING)

    def columns(self, options):
        return pa.schema([("source", TEXT), ("target", TEXT), ("source_bytes", NUMBER)])

    def render(self, order):
        corpus = self.corpus(order)
        ranges = corpus.units.ranges(order.part_count(corpus.units.size))
        return Rendering([MeasuredUnits(units, order.options[PADDING]) for units in ranges], corpus.tally)


VIEWS.add(Lengths())
