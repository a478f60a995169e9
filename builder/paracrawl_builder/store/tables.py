"""Units from the tables of `--bitext`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import columns_of, lengths_of, lists_of, regrouped, with_columns
from paracrawl_builder.core.text.urls import NO_URL, hosts_of, keys_of, normal_urls
from paracrawl_builder.engine import KEPT, Job, Step, Tally
from paracrawl_builder.names import SIDES, Pair
from paracrawl_builder.sources.bitext.placed import PlacedBitext
from paracrawl_builder.sources.tmx.units import EMPTY, UNIT_SCHEMA, UNITS
from paracrawl_builder.store.units import UnitBlock, write_units

_AT_ONCE = 2 << 20  # bytes


def numbered_pairs(bitext: PlacedBitext, pair: Pair, tally: Tally, most: int | None) -> Iterator[pa.RecordBatch]:
    """Without surrounding space. `id` counts them from 1, and `collection` names their input."""
    count = 0
    for each, batch in bitext.batches(pair, tally):
        batch = batch[: most - count] if most else batch
        trimmed = {name: pc.utf8_trim_whitespace(column) for name, column in columns_of(batch).items()}
        ids = pa.array(count + 1 + np.arange(len(batch))).cast(pa.string())
        yield pa.record_batch({**trimmed, "id": ids, "collection": pa.repeat(each.name, len(batch))})
        if (count := count + len(batch)) == most:
            return


def has_both_sides(pairs: pa.RecordBatch) -> np.ndarray:
    return np.minimum(*(lengths_of(pairs[side]) for side in SIDES)) > 0


def units_of(pairs: pa.RecordBatch, keys: list[np.ndarray], hosts: list[pa.Array], tally: Tally) -> pa.RecordBatch:
    """Of those that have both sides. `keys` are those of each side's URLs."""
    columns = {"score": pa.nulls(len(pairs), pa.float32())}
    for side, own, host in zip(SIDES, keys, hosts, strict=True):
        columns[f"{side}_urls"] = lists_of(pa.array(own[own != NO_URL]), own != NO_URL)
        columns[f"{side}_host"] = pc.if_else(own != NO_URL, host, None)
    units = with_columns(pairs, **columns).select(UNIT_SCHEMA.names).filter(has_both_sides(pairs))
    tally.count(UNITS, KEPT, len(units))
    tally.count(UNITS, EMPTY, len(pairs) - len(units))
    return units


@dataclass(frozen=True)
class IndexTables(Step[UnitBlock]):
    """Of pairs with URLs."""

    bitext: PlacedBitext
    pair: Pair
    first_units: int | None

    def run(self, job: Job) -> UnitBlock:
        return write_units(job.folder, self._units(job.tally))

    def _units(self, tally: Tally) -> Iterator[pa.RecordBatch]:
        for pairs in regrouped(numbered_pairs(self.bitext, self.pair, tally, self.first_units), _AT_ONCE):
            urls = [normal_urls(pairs[f"{side}_url"]) for side in SIDES]
            yield units_of(pairs, list(map(keys_of, urls)), list(map(hosts_of, urls)), tally)
