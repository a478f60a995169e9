"""What filling the store for a pair is still to read, and about what that will leave there."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from paracrawl_builder.engine import Done
from paracrawl_builder.errors import DamagedFile
from paracrawl_builder.files.source import Source
from paracrawl_builder.sources.bitext.placed import PlacedBitext
from paracrawl_builder.sources.tmx.chunks import read_tmx, unit_starts
from paracrawl_builder.store.catalogue import Holding
from paracrawl_builder.store.pages import Scan
from paracrawl_builder.store.store import Store
from paracrawl_builder.store.units import ROUTING_OVERHEAD, Units

_SAMPLE = 4 << 20  # bytes of the TMX as it is stored
_TABLE_ROW = 300  # bytes of two URLs and two sentences
_SEGMENT = re.compile(rb"<seg>([^<]*)")


class UnitSizes(NamedTuple):
    units: float
    urls: float  # of both sides
    routed: float  # bytes of the sentences, each once for each of its URLs


@dataclass(frozen=True)
class Forecast:
    holding: Holding
    stored_units: Units | None
    scans: dict[str, Scan]  # that the store has, by the key of their file

    @classmethod
    def of(cls, holding: Holding, store: Store) -> "Forecast":
        units, scans = None, {}
        with suppress(DamagedFile):
            units = Units.read(store.units / holding.catalogue.units)
        for side, files in enumerate(holding.catalogue.sides):
            for folder in (folder for file in files for folder in (store.scans / file.key).glob("[!.]*")):
                if (scan := Done.load(folder, Scan)) and holding.catalogue.side_name(side) in scan.value.serves:
                    scans[folder.parent.name] = scan.value
        return cls(holding, units, scans)

    def unscanned(self) -> Iterator[tuple[str, Source]]:
        """Crawl files, each after its key."""
        crawl = self.holding.raw.crawl if self.holding.raw else ()
        return ((file.key, file.texts) for files in crawl for file in files if file.key not in self.scans)

    @property
    def stored_text(self) -> int:
        """Bytes of the pages that the store has."""
        return sum(part.size for scan in self.scans.values() for part in scan.parts)

    def unit_sizes(self, first_units: int | None) -> UnitSizes:
        """Exact if the store has the units, and else going by the start of the TMX."""
        if units := self.stored_units:
            return UnitSizes(units.count, sum(sum(block.value.urls) for block in units.blocks), units.size)
        tmx = self.holding.raw.tmx if self.holding.raw else None
        if isinstance(tmx, PlacedBitext):
            count = min(tmx.size / _TABLE_ROW, first_units or math.inf)
            return UnitSizes(count, 2 * count, count * _TABLE_ROW)
        return _sampled_sizes(tmx, first_units) if tmx else UnitSizes(0, 0, 0)


def _sampled_sizes(tmx: Source, first_units: int | None) -> UnitSizes:
    shares, scale = [0.0], 1.0
    units = urls = segments = segment_bytes = 0
    for chunk in read_tmx(replace(tmx, record=None), 1, shares.append)[1]:  # a record would be written to the store
        found = _SEGMENT.findall(chunk.data)
        units, urls = units + len(unit_starts(chunk.data)), urls + chunk.data.count(b"source-document")
        segments, segment_bytes = segments + len(found), segment_bytes + sum(map(len, found))
        if shares[-1] * tmx.size >= _SAMPLE:
            scale = 1 / shares[-1]
            break
    scale = min(scale, first_units / max(units, 1)) if first_units else scale
    return UnitSizes(scale * units, scale * urls, scale * urls * (segment_bytes / max(segments, 1) + ROUTING_OVERHEAD))
