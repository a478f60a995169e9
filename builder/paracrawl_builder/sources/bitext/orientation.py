"""Which way round a table is whose columns do not name their languages: by its text, or else by its file's name."""

from collections.abc import Iterator

import numpy as np

from paracrawl_builder.errors import InputError
from paracrawl_builder.sources.bitext.reading import Reading, Sides, crossed
from paracrawl_builder.sources.langid.leads import MOST_LEAD, leads

_SAMPLE = 200  # pairs
_CLEAR_MAJORITY, _FEWEST_VOTES = 4, 2


def oriented(batches: Iterator[Sides], reading: Reading) -> Iterator[Sides]:
    step = 0
    for sides in batches:
        step = step or (_direction(sides, reading) if len(sides[0]) else 0)
        yield crossed(sides) if step == -1 else sides


def _direction(sides: Sides, reading: Reading) -> int:
    pair, (first, second) = reading.pair, (side[:_SAMPLE].to_pylist() for side in sides[:2])
    straight = leads(first, pair.source) + leads(second, pair.target)
    swapped = leads(second, pair.source) + leads(first, pair.target)
    for_straight, for_crossed = np.sum(swapped > straight + MOST_LEAD), np.sum(straight > swapped + MOST_LEAD)
    if pair.order_in(reading.file.label) == -1:
        return 1 if for_straight > for_crossed else -1
    if for_crossed >= max(_CLEAR_MAJORITY * for_straight, _FEWEST_VOTES, len(first) / 2):
        raise InputError(
            f"The sides of {reading.file.location} look swapped: its first seems to be {pair.target}. "
            "Say which columns are meant with --columns, such as 2,1."
        )
    return 1
