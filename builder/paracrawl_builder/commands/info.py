import argparse
from dataclasses import dataclass

from paracrawl_builder.core.options import StrPath
from paracrawl_builder.dataset.loading.listing import Listing
from paracrawl_builder.errors import InputError, logger, printable
from paracrawl_builder.files.cache import default_cache
from paracrawl_builder.files.disk import shown_size
from paracrawl_builder.names import PUBLISHED_REPO

_UNKNOWN = "?"


@dataclass(frozen=True)
class SplitSize:
    config: str
    split: str
    rows: int | None  # None where nothing records it, and only many requests could tell
    files: int
    size: int  # bytes of those
    arrow_size: int | None


def info(dataset: StrPath | None = None, revision: str | None = None, token: str | None = None) -> list[SplitSize]:
    """The rows and bytes of each split of a folder or a repository, by default the published one. No rows are read."""
    listing, sizes = Listing.of(dataset, revision, token, default_cache()), []
    for config in listing.require_configs():
        try:
            splits = listing.splits(config)
        except InputError as error:
            logger.warning(str(error))
            continue
        for name, split in splits.items():
            sizes.append(SplitSize(str(config), name, split.rows, len(split.shards), split.size, split.arrow_bytes))
    return sizes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = f"a built folder, or a Hub repository such as user/name@revision (default: {PUBLISHED_REPO})"
    parser.add_argument("dataset", nargs="?", metavar="OUT", help=about)


def run(arguments: argparse.Namespace) -> None:
    table = [("config", "split", "rows", "files", "Parquet", "as Arrow")]
    for each in info(arguments.dataset):
        rows = _UNKNOWN if each.rows is None else f"{each.rows:,}"
        arrow_size = _UNKNOWN if each.arrow_size is None else shown_size(each.arrow_size)
        table.append((each.config, each.split, rows, f"{each.files:,}", shown_size(each.size), arrow_size))
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        cells = (f"{cell:{side}{width}}" for cell, side, width in zip(line, "<<>>>>", widths, strict=True))
        print(printable("  ".join(cells)))
