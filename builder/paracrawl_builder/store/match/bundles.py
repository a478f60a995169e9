"""Which stored pages are matched together, and where their matches lie.

A part of a crawl file is a bundle by itself. Many small files are bundled, for the sake of their fixed costs.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from paracrawl_builder.core.keys import digest
from paracrawl_builder.engine import Done
from paracrawl_builder.store.catalogue import Catalogue, HeldFile
from paracrawl_builder.store.join import StoredPart
from paracrawl_builder.store.pages import Scan
from paracrawl_builder.store.scan import PAGE_OVERHEAD, PAGES
from paracrawl_builder.store.store import Store

SMALL_FILE, FULL_BUNDLE = 256 << 10, 2 << 20  # bytes of wanted pages
MANY_FILES = 32
# One label in so many begins a bundle, so that a new or changed file leaves all but the nearest bundles as they are.
_USUAL_FILES = 64


@dataclass(frozen=True)
class Bundle:
    folder: Path
    parts: list[StoredPart]  # consecutive

    @property
    def size(self) -> int:
        return sum(each.part.size for each in self.parts)


def _size(scan: Done[Scan]) -> int:
    pages = sum(counts.total() for ledger, counts in scan.tally.ledgers.items() if ledger[0] == PAGES)
    return sum(part.size for part in scan.value.parts) + PAGE_OVERHEAD * pages


def small_files(catalogue: Catalogue, side: int, scans: Mapping[int, Done[Scan]]) -> set[int]:
    """The numbers of those that may be bundled."""
    are_many = len(catalogue.sides[side]) >= MANY_FILES
    return {number for number, scan in scans.items() if are_many and _size(scan) <= SMALL_FILE}


def bundles_of(
    store: Store, catalogue: Catalogue, side: int, scans: Mapping[int, Done[Scan]], method: str
) -> Iterator[Bundle]:
    """In the order of the crawl. `scans` goes by the numbers of the side's files."""
    keys = {number: catalogue.matches_key(side, scan.folder, method) for number, scan in scans.items()}
    # Matches that a file has by itself stay in use, as those of format 1 do.
    small = {number for number in small_files(catalogue, side, scans) if not (store.matches / keys[number]).exists()}
    for files in _neighbours(catalogue.sides[side], scans, small):
        parts = [
            StoredPart(scans[number].folder, number, part) for number in files for part in scans[number].value.parts
        ]
        if len(files) > 1:
            yield Bundle(store.matches / digest([keys[number] for number in files]) / f"{0:05}", parts)
        else:
            yield from (Bundle(store.matches / keys[files[0]] / f"{n:05}", [part]) for n, part in enumerate(parts))


def _neighbours(files: list[HeldFile], scans: Mapping[int, Done[Scan]], small: set[int]) -> list[list[int]]:
    """The numbers of the files that have pages, in groups."""
    groups, size = list[list[int]](), 0
    for number in (number for number in sorted(scans) if scans[number].value.parts):
        fits_last = bool(groups) and {groups[-1][-1], number} <= small and size < FULL_BUNDLE
        if not fits_last or int(digest(files[number].label), 16) % _USUAL_FILES == 0:
            groups.append([])
            size = 0
        groups[-1].append(number)
        size += _size(scans[number])
    return groups
