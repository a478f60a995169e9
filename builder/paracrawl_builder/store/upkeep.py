"""Looking after a store: what it holds, what in it is unused, and what is damaged."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from paracrawl_builder.engine import Done
from paracrawl_builder.errors import DamagedFile
from paracrawl_builder.files.arrow import read_batches
from paracrawl_builder.files.checksums import RECEIPT
from paracrawl_builder.files.records import read_json
from paracrawl_builder.store.catalogue import METHODS, Catalogue, from_listing, with_every_scan
from paracrawl_builder.store.match.bundles import bundles_of
from paracrawl_builder.store.match.settle import SETTLED
from paracrawl_builder.store.pages import Scan
from paracrawl_builder.store.store import MARKER, Store
from paracrawl_builder.store.units import Units


def catalogues_of(store: Store) -> dict[Path, Catalogue]:
    """Also of builds that were stopped."""
    saved = {path: read_json(path) for path in sorted(store.catalogues.glob("[!.]*.json"))}
    return {
        path: with_every_scan(
            store, msgspec.convert(value, Catalogue) if "whole_tmx" in value else from_listing(store, value)
        )
        for path, value in saved.items()
    }


def folders_by_use(store: Store) -> dict[str, list[Path]]:
    """For each pair its units, and for each of its collections the pages and the matches. Pairs may share pages."""
    used: dict[str, list[Path]] = defaultdict(list)
    for path, catalogue in catalogues_of(store).items():
        pair = path.name.rpartition("-")[0] + ("" if catalogue.units == catalogue.whole_tmx else " (a sample)")
        used[f"{pair}: units"].append(store.units / catalogue.units)
        for side, files in enumerate(catalogue.sides):
            for number, folder in _folders_of(store, catalogue, side):
                used[f"{pair}: {files[number].collection}"].append(folder)
    return {name: list(dict.fromkeys(folders)) for name, folders in used.items()}


def _folders_of(store: Store, catalogue: Catalogue, side: int) -> Iterator[tuple[int, Path]]:
    """Each after the number of a file that it serves."""
    scans: dict[int, Done[Scan]] = {}
    for number, file in enumerate(catalogue.sides[side]):
        for folder in sorted((store.scans / file.key).glob("[!.]*")):
            scan = Done.load(folder, Scan)
            if scan and catalogue.side_name(side) not in scan.value.serves:
                continue
            yield number, folder
            yield from ((number, store.matches / catalogue.matches_key(side, folder, method)) for method in METHODS)
            if scan:
                scans.setdefault(number, scan)
    for method in METHODS:
        for bundle in bundles_of(store, catalogue, side, scans, method):
            yield bundle.parts[0].file, bundle.folder.parent


def unused_folders(store: Store) -> list[Path]:
    """What earlier versions of the inputs have left. The few bytes that settle doubts are not counted."""
    used = set(chain.from_iterable(folders_by_use(store).values()))
    folders = [*store.units.glob("*"), *store.scans.glob("*/[!.]*"), *store.matches.glob("*")]
    return [folder for folder in folders if folder not in used and not (folder / SETTLED).exists()]


def store_checks(store: Store) -> Iterator[Callable[[], Any]]:
    """Each raises DamagedFile, or returns whether it had checksums to go by."""
    yield partial(_check_record, store.folder / MARKER)
    store.format()
    for folder in (store.catalogues, store.folder / "inputs", store.units, store.scans, store.matches):
        for path in sorted(folder.rglob("*.json")):
            if not any(part.startswith(".") for part in path.relative_to(folder).parts):
                yield partial(_check_step, path.parent) if path.name == RECEIPT else partial(_check_record, path)
    for path in sorted(store.catalogues.glob("*.catalogue.json")):
        yield partial(_check_catalogue, store, path)


def _check_record(path: Path) -> bool:
    read_json(path)
    return True


def _check_step(folder: Path) -> bool:
    done: Done[Any] = Done.read(folder, Any, checked=True)
    if "checksums" in read_json(folder / RECEIPT):
        return True
    for name in done.sizes:
        for batch in read_batches(folder / name):
            batch.validate(full=True)
    return False


def _check_catalogue(store: Store, path: Path) -> bool:
    """That nothing has gone whole."""
    catalogue = msgspec.convert(read_json(path), Catalogue)
    Units.read(store.units / catalogue.units)
    for file in chain(*catalogue.sides):
        if not any((store.scans / file.key).glob(f"[!.]*/{RECEIPT}")):
            raise DamagedFile(store.scans / file.key, f"the scan of {file.label or file.collection} is missing")
    return True
