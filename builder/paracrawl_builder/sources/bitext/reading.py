"""What the readers of all kinds of input share. What cannot be read is counted and located."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import lengths_of
from paracrawl_builder.engine import Tally
from paracrawl_builder.files.source import Source
from paracrawl_builder.names import Pair
from paracrawl_builder.sources.bitext.inputs import Input

INPUT = "source"  # the ledger, with the input's name
FEW_COLUMNS, MANY_COLUMNS, BAD_RECORD = "too few columns", "too many columns", "no record of a pair"

DOCUMENT_ID = "document"  # a column

# Some source sentences and their targets. If places are asked for, the two URLs follow, or the document's id.
Sides = Sequence[pa.Array]


def crossed(sides: Sides) -> Sides:
    return [*sides[1::-1], *sides[:1:-1]]


@dataclass(frozen=True)
class Reading:
    input: Input
    pair: Pair
    tally: Tally  # of the records that do not come out
    with_places: bool = False

    @property
    def file(self) -> Source:
        return self.input.files[0]

    @property
    def ledger(self) -> tuple[str, str]:
        return INPUT, self.input.name

    def skip(self, reason: str, count: int) -> None:
        self.tally.count(self.ledger, reason, count)

    def lose(self, reason: str, lines: Iterable[int], file: Source | None = None) -> None:
        for line in lines:
            self.tally.damaged(self.ledger, reason, f"{(file or self.file).label}, line {line + 1:,}")


def is_filled(lines: pa.Array) -> np.ndarray:
    """A line that could not be decoded is null, and counts as filled."""
    return lengths_of(pc.ascii_trim_whitespace(lines).fill_null("?")) > 0
