import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from paracrawl_builder.commands.terminal import path_argument
from paracrawl_builder.core.options import StrPath, local_path
from paracrawl_builder.dataset.folder import OutFolder
from paracrawl_builder.dataset.shard import Shard
from paracrawl_builder.errors import DamagedFile, InputError
from paracrawl_builder.store.store import Store
from paracrawl_builder.store.upkeep import store_checks


@dataclass(frozen=True)
class Verified:
    damage: list[DamagedFile]
    without_checksums: int  # shards and folders of format 1, which could only be decoded


def verify(out: StrPath) -> Verified:
    """Reads all of a built folder and the store in it, or of a store. The result lists what is damaged."""
    folder = local_path(out)
    stores = [store for store in (Store(folder), Store(folder / ".store")) if store.exists()]
    checks = [*(_dataset_checks(OutFolder(folder)) if Store(folder) not in stores else ())]
    damage, without_checksums = {}, 0
    for check in chain(checks, *map(store_checks, stores)):
        try:
            without_checksums += not check()
        except DamagedFile as error:
            damage[error.path] = error
    return Verified(list(damage.values()), without_checksums)


def _dataset_checks(out: OutFolder) -> list[Callable[[], Any]]:
    def check(shard: Shard) -> bool:
        shard.check()
        return bool(shard.checksum)

    try:
        entries = out.entries() if Store(out.path / ".store").exists() else out.require_entries()
    except DamagedFile:
        return [out.entries]
    return [partial(check, out.shard(entry, name)) for entry in entries for name in entry.files]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=path_argument, metavar="OUT", help="a built folder, or a store")


def run(arguments: argparse.Namespace) -> None:
    verified = verify(arguments.folder)
    if verified.without_checksums:
        print(f"{verified.without_checksums:,} parts are of format 1. They have no checksums, and were only decoded.")
    if verified.damage:
        files = "".join(f"\n  {error.path}: {error.cause}" for error in verified.damage)
        raise InputError(f"{arguments.folder} is damaged. The commands that built it make again what is:{files}")
    print(f"{arguments.folder} is whole.")
