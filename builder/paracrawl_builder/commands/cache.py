import argparse
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from paracrawl_builder.commands.terminal import path_argument
from paracrawl_builder.core.options import name_list
from paracrawl_builder.dataset.entry import REPORT
from paracrawl_builder.dataset.folder import OutFolder
from paracrawl_builder.errors import InputError, printable
from paracrawl_builder.files.cache import BUILT, CACHE_NAME, FOOTERS, LOADING, MODELS, PASSES, default_cache
from paracrawl_builder.files.commit import locked, remove
from paracrawl_builder.files.disk import shown_size, size_below
from paracrawl_builder.store.store import Store
from paracrawl_builder.store.upkeep import folders_by_use, unused_folders

KINDS = {
    "rows": "loaded rows, which the next load makes again",
    "scores": "scores of filters, which are computed again when needed",
    "models": "the language identifier, which is unpacked again when needed",
    "scratch": "unfinished work, which a stopped build or load would go on from",
    "unused": "scans of inputs that have changed since",
}


@dataclass(frozen=True)
class Held:
    name: str  # one of KINDS, or what a store keeps
    folders: list[Path]

    @property
    def size(self) -> int:
        return sum(map(size_below, self.folders))


def cache(folder: Path, free: Collection[str] = ()) -> list[Held]:
    """What a store, a built folder or a cache holds, after those kinds have been removed."""
    folder = folder / CACHE_NAME if (folder / CACHE_NAME).is_dir() else folder
    stores = [store for store in map(Store, (folder, folder / ".store", folder / "store")) if store.exists()]
    is_cache, is_dataset = (
        folder.name == CACHE_NAME,
        bool(OutFolder(folder).scratch.exists() or (folder / REPORT).exists()),
    )
    if not (stores or is_cache or is_dataset):
        raise InputError(f"{folder} is no store, built folder or cache of paracrawl-context")
    with ExitStack() as locks:
        for each in dict.fromkeys([folder] * is_dataset + [store.folder for store in stores]) if free else ():
            locks.enter_context(locked(each))
        kinds: dict[str, list[Path]] = {kind: [] for kind in KINDS}
        if is_cache:
            loaded = [path for path in folder.glob("*-*.*") if path.is_dir()]  # named for their configs
            kinds["rows"] = [*loaded, folder / BUILT, folder / PASSES, folder / FOOTERS]
            kinds |= {"scores": [folder / "scores"], "scratch": [folder / LOADING], "models": [folder / MODELS]}
        if is_dataset:
            kinds["scratch"].append(OutFolder(folder).scratch)
        kept: dict[str, list[Path]] = {}
        for store in stores:
            kept |= folders_by_use(store) | {"translations": [store.translations]}
            for kind, own in {
                "scores": [store.scores],
                "scratch": [store.scratch, *store.scans.glob("*/.*")],
                "unused": unused_folders(store),
            }.items():
                kinds[kind] += own
        for path in chain.from_iterable(kinds[kind] for kind in free):
            remove(path)
    return [Held(name, folders) for name, folders in (kept | kinds).items()]


def _kinds(text: str) -> tuple[str, ...]:
    if unknown := set(name_list(text)) - KINDS.keys():
        raise argparse.ArgumentTypeError(f"{', '.join(unknown)} is not one of {', '.join(KINDS)}")
    return name_list(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "a store, a built folder or a cache_dir (the cache of load_dataset)"
    parser.add_argument("folder", nargs="?", type=path_argument, metavar="FOLDER", help=about)
    parser.add_argument("--free", type=_kinds, default=(), metavar="A,B", help=f"remove these: {', '.join(KINDS)}")


def run(arguments: argparse.Namespace) -> None:
    folder = arguments.folder or default_cache()
    sizes = {held.name: held.size for held in cache(folder, arguments.free)}
    print(f"{folder} holds:" if any(sizes.values()) else f"{folder} holds nothing.")
    for name in (name for name, size in sizes.items() if size):
        about = f": {KINDS[name]} (--free {name})" if name in KINDS else ""
        print(printable(f"{shown_size(sizes[name]):>9}  {name}{about}"))
