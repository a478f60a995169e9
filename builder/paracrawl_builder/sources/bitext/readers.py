"""Any input as batches of (source, target)."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import lengths_of
from paracrawl_builder.engine import KEPT, Tally
from paracrawl_builder.errors import InputError
from paracrawl_builder.files.delimited import BAD_QUOTES, LONG_LINE, NOT_UTF8
from paracrawl_builder.names import SIDES
from paracrawl_builder.sources.bitext.moses import read_moses, read_zip
from paracrawl_builder.sources.bitext.reading import BAD_RECORD, DOCUMENT_ID, FEW_COLUMNS, MANY_COLUMNS, Reading, Sides
from paracrawl_builder.sources.bitext.tables import read_delimited, read_json_records, read_parquet
from paracrawl_builder.sources.tmx.chunks import read_tmx
from paracrawl_builder.sources.tmx.units import (
    DAMAGE,
    LANGUAGES,
    LONG_SEGMENT,
    MAX_SEGMENT,
    UNITS,
    UnitParser,
    check_languages,
)

BITEXT_DAMAGE = (NOT_UTF8, LONG_LINE, BAD_QUOTES, FEW_COLUMNS, MANY_COLUMNS, BAD_RECORD, *DAMAGE)

_PLACES: tuple[list[str], ...] = ([], [DOCUMENT_ID], ["source_url", "target_url"])  # by their number


def read_pairs(reading: Reading) -> Iterator[pa.RecordBatch]:
    for sides in _READERS[reading.input.kind](reading):
        batch = pa.record_batch(list(sides), names=[*SIDES, *_PLACES[len(sides) - len(SIDES)]])
        too_long = np.maximum(*map(lengths_of, sides[:2])) > MAX_SEGMENT
        reading.skip(LONG_SEGMENT, too_long.sum())
        yield batch.filter(~too_long) if too_long.any() else batch


def _read_tmx(reading: Reading) -> Iterator[Sides]:
    envelope, chunks = read_tmx(reading.file)
    own = Tally()
    for batch in UnitParser(envelope, reading.pair, reading.file.label, own).batches(chunks):
        yield batch["source"], batch["target"]
    if own[UNITS].total() and not check_languages(own, reading.pair, reading.file.location):
        present = ", ".join(sorted(own[LANGUAGES]))
        raise InputError(f"{reading.file.location} is not {reading.pair}. Its languages: {present}")
    reading.tally.places += own.places
    for reason in sorted(own[UNITS].keys() - {KEPT}):
        reading.skip(reason, own[UNITS][reason])


_READERS: dict[str, Callable[[Reading], Iterator[Sides]]] = {
    "tmx": _read_tmx,
    "tsv": read_delimited,
    "parquet": read_parquet,
    "jsonl": read_json_records,
    "moses": read_moses,
    "zip": read_zip,
}
