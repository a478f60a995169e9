"""What `show` and `export` share: naming built rows, and reading one split of them through the pipeline."""

import argparse
import os
from collections.abc import Iterator

import pyarrow as pa

from paracrawl_builder.core.options import Options, StrPath
from paracrawl_builder.dataset.loading.columns import NEUTRAL_NAMES
from paracrawl_builder.dataset.loading.listing import REPOSITORY, Listing
from paracrawl_builder.dataset.loading.loader import PrebuiltLoader
from paracrawl_builder.dataset.loading.prebuilt import Prebuilt
from paracrawl_builder.dataset.loading.split_rows import SplitRows
from paracrawl_builder.engine import Tally
from paracrawl_builder.errors import InputError, OptionError, logger
from paracrawl_builder.files.cache import default_cache
from paracrawl_builder.names import Config
from paracrawl_builder.rows.shaping.lists import AsList


def add_dataset(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="OUT", help="a built folder, or a Hub repository such as user/name@revision")
    parser.add_argument("config", nargs="?", metavar="CONFIG", help="PAIR.VIEW; not needed if a folder has only one")
    parser.add_argument("--split", help="train, validation or test (the first that there is)")


def configs_in(dataset: str) -> list[str]:
    """The one that shows most comes first."""
    if not os.path.isdir(dataset) and REPOSITORY.fullmatch(dataset):  # more likely a slip than meant for the Hub
        raise OptionError(f"{dataset} is no folder. For a repository, name a config too; `info` lists them.")
    names = map(str, Listing.of(dataset, None, None, default_cache()).require_configs())
    return sorted(names, key=lambda name: (not name.endswith("both_contexts"), name))


def only_config(dataset: StrPath, config: str | None, among_views: bool = False) -> Config:
    """The one that is named, or the dataset's only one. With `among_views`, any view of its only pair will do."""
    configs = list(map(Config.parse, [config] if config else configs_in(os.fspath(dataset))))
    if len({each.pair if among_views else each for each in configs}) > 1:
        raise OptionError(f"name one of the configs: {', '.join(map(str, configs))}")
    return configs[0]


def loader_for_text(prebuilt: Prebuilt, options: Options) -> PrebuiltLoader:
    """It gives neutral names."""
    options.refuse([AsList.option], prebuilt.config, "text has no lists; it is for `build` and `load_dataset`")
    return PrebuiltLoader(prebuilt, options.having(NEUTRAL_NAMES, True))


def rows_of(loader: PrebuiltLoader, split: str | None) -> SplitRows:
    splits = loader.prebuilt.splits
    if split and split not in splits:
        raise InputError(f"{loader.config} has no split {split}. It has {', '.join(splits)}")
    return loader.rows(split or next(iter(splits)))


def batches_of(rows: SplitRows, tally: Tally) -> Iterator[pa.RecordBatch]:
    yield from (batch for _, batch in rows.reading.batches(on_counts=tally.add))
    for remark in rows.pipeline.remarks(tally):
        logger.info(remark)
