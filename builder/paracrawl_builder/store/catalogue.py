"""What a corpus is made of: a TMX, and the crawl files that have been scanned for it, in any number of builds."""

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import msgspec

from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import Options
from paracrawl_builder.engine import Done
from paracrawl_builder.errors import InputError
from paracrawl_builder.files.records import read_json, read_memo, write_json
from paracrawl_builder.names import Pair
from paracrawl_builder.sources.raw import COLLECTIONS, FIRST_UNITS, RawPair
from paracrawl_builder.store.pages import Scan
from paracrawl_builder.store.store import Store

# Raise one when its step would now give another result, so that stores made before are not reused for it.
INDEX_VERSION, SCAN_VERSION, MATCH_VERSION = 1, 1, 1
METHODS = ("tolerant", "exact")


@dataclass(frozen=True)
class HeldFile:
    key: str
    collection: str
    label: str  # empty for a scan of format 1


@dataclass(frozen=True)
class Catalogue:
    units: str  # their key
    whole_tmx: str  # the key that they have without --first-units
    sides: list[list[HeldFile]]
    licence: str | None

    @property
    def collections(self) -> list[str]:
        return sorted({file.collection for files in self.sides for file in files})

    def side_name(self, side: int) -> str:
        """As a scan says whom it serves."""
        return f"{self.units}-{side}-{SCAN_VERSION}"

    def matches_key(self, side: int, scan: Path, method: str) -> str:
        return digest(self.side_name(side), scan.parent.name, scan.name, method, MATCH_VERSION)


@dataclass(frozen=True)
class Holding:
    """The inputs of a view that is rendered from a store."""

    pair: Pair
    catalogue: Catalogue
    raw: RawPair | None  # None if they come from the store alone

    @classmethod
    def of_raw(cls, raw: RawPair, options: Options) -> "Holding":
        units, whole = (digest(raw.tmx, raw.pair, count, INDEX_VERSION) for count in (options[FIRST_UNITS], None))
        distinct = [{file.key: file for file in reversed(files)} for files in raw.crawl]
        sides = [
            [HeldFile(key, file.collection, file.texts.label) for key, file in reversed(own.items())]
            for own in distinct
        ]
        return cls(raw.pair, Catalogue(units, whole, sides, raw.licence), raw)

    @classmethod
    def of_store(cls, store: Store, pair: Pair, options: Options) -> "Holding":
        store.format()
        if not (catalogue := _saved(store, pair, options, read_json)):
            sample = f" --first-units {options[FIRST_UNITS]}" if options[FIRST_UNITS] else ""
            raise InputError(f"The store {store.folder} holds no {pair}{sample}. Name the sources with --raw.")
        catalogue, chosen = with_every_scan(store, catalogue), options[COLLECTIONS]
        if missing := set(chosen) - set(catalogue.collections):
            present = ", ".join(catalogue.collections)
            raise InputError(f"The store has no collection {', '.join(sorted(missing))} of {pair}. It has {present}")
        sides = [[file for file in files if file.collection in chosen or not chosen] for files in catalogue.sides]
        return cls(pair, replace(catalogue, sides=sides), None)

    @property
    def licence(self) -> str | None:
        return self.catalogue.licence

    @property
    def identity(self) -> Any:
        return self.catalogue.units, [[file.key for file in files] for files in self.catalogue.sides]


def catalogue_path(store: Store, pair: Pair, options: Options, state: str = "catalogue") -> Path:
    return store.catalogues / f"{pair}-{digest(options[FIRST_UNITS])}.{state}.json"


def holds_pair(store: Store, pair: Pair, options: Options) -> bool:
    return bool(store.format() and _saved(store, pair, options, read_memo))


def save_catalogue(store: Store, holding: Holding, options: Options) -> None:
    """Files that were scanned for the same TMX stay in it, unless one of this build has taken their place."""
    new, old = holding.catalogue, _saved(store, holding.pair, options, read_memo)
    if old and old.units == new.units:
        sides = [_merged(own, earlier) for own, earlier in zip(new.sides, old.sides, strict=True)]
        new = replace(new, sides=sides, licence=new.licence if sides == new.sides or old.licence else None)
    write_json(catalogue_path(store, holding.pair, options), asdict(new))
    for path in _listings(store, holding.pair, options):
        path.unlink()


def with_every_scan(store: Store, catalogue: Catalogue) -> Catalogue:
    """Also those of a build that was stopped, and those that a catalogue of format 1 had forgotten."""
    folders = sorted(store.scans.glob("*/[!.]*"), key=os.path.getmtime, reverse=True)
    scans = [scan for folder in folders if (scan := Done.load(folder, Scan))]
    sides = [
        _merged(files, [_held_file(scan) for scan in scans if catalogue.side_name(side) in scan.value.serves])
        for side, files in enumerate(catalogue.sides)
    ]
    return replace(catalogue, sides=sides, licence=catalogue.licence if sides == catalogue.sides else None)


def _held_file(scan: Done[Scan]) -> HeldFile:
    collection = next((ledger[1] for ledger in scan.tally.ledgers), "")
    return HeldFile(scan.folder.parent.name, collection, scan.value.label)


def _merged(files: list[HeldFile], older: list[HeldFile]) -> list[HeldFile]:
    """In the order in which a crawl's files are found. Without its label, a file is known only by its collection."""
    merged, collections = {file.key: file for file in files}, {file.collection for file in files}
    labels = {file.label for file in files}
    for file in older:
        is_superseded = file.label in labels if file.label else file.collection in collections
        if not is_superseded:
            merged.setdefault(file.key, file)
            labels.add(file.label)
    return sorted(merged.values(), key=lambda file: file.label or f"{file.collection}/")


def _saved(store: Store, pair: Pair, options: Options, read: Callable[[Path], Any]) -> Catalogue | None:
    if saved := read(catalogue_path(store, pair, options)):
        return msgspec.convert(saved, Catalogue)
    newest = max(_listings(store, pair, options), key=os.path.getmtime, default=None)
    return from_listing(store, read_json(newest)) if newest else None


def _listings(store: Store, pair: Pair, options: Options) -> list[Path]:
    """Format 1 has a listing for each --match and --collections, which it names by their hash."""
    found = []
    for path in store.catalogues.glob(f"{pair}-{'?' * 20}.json"):
        listed = (listing := read_memo(path)) and from_listing(store, listing).collections
        choices = product(METHODS, [(), options[COLLECTIONS], listed])
        if any(path.stem == f"{pair}-{digest(method, options[FIRST_UNITS], chosen)}" for method, chosen in choices):
            found.append(path)
    return found


def from_listing(store: Store, listing: dict[str, Any]) -> Catalogue:
    def held(file: dict[str, str]) -> HeldFile:
        scan = Done.load(store.scans / file["file"] / file["scan"], Scan)
        return _held_file(scan) if scan else HeldFile(file["file"], "", "")

    sides = [[held(file) for file in files] for files in listing["sides"]]
    return Catalogue(listing["units"], listing["units"], sides, listing["licence"])
