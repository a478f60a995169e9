"""What `show` and `export` share: naming built rows, and reading one split of them through the pipeline."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.cache import default_cache
from paracrawl_builder.dataset.folder import OutFolder
from paracrawl_builder.dataset.loading import PrebuiltLoader
from paracrawl_builder.dataset.prebuilt import REPOSITORY, Prebuilt
from paracrawl_builder.engine import Tally
from paracrawl_builder.errors import InputError, OptionError, logger
from paracrawl_builder.rows.shaping.lists import AsList


def add_dataset(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="OUT", help="a built folder, or a Hub repository such as user/name@revision")
    parser.add_argument("config", nargs="?", metavar="CONFIG", help="PAIR.VIEW; not needed if a folder has only one")
    parser.add_argument("--split", help="train, validation or test (the first that there is)")


def configs_in(folder: str) -> list[str]:
    """The one that shows most comes first."""
    if not os.path.isdir(folder) and REPOSITORY.fullmatch(folder):
        raise OptionError(f"{folder} is no folder. For a repository, name a config too, such as eng-deu.both_contexts")
    names = {entry.config for entry in OutFolder(Path(folder)).require_entries()}
    return sorted(names, key=lambda name: (not name.endswith("both_contexts"), name))


def read_split(
    prebuilt: Prebuilt, split: str | None, options: Options, tally: Tally, eager: bool
) -> Iterator[pa.RecordBatch]:
    """With neutral names."""
    options.refuse([AsList.option], prebuilt.config, "text has no lists; it is for `build` and `load_dataset`")
    loader = PrebuiltLoader(prebuilt, options, default_cache())
    if split and split not in prebuilt.found.splits:
        raise InputError(f"{prebuilt.config} has no split {split}. It has {', '.join(prebuilt.found.splits)}")
    readers = loader.readers()[split or next(iter(prebuilt.found.splits))]
    names = loader.pipeline.neutral_schema.names

    def batches() -> Iterator[pa.RecordBatch]:
        yield from (batch.rename_columns(names) for reader in readers for batch in reader.batches(tally, eager=eager))
        for remark in loader.pipeline.remarks(tally):
            logger.info(remark)

    return batches()
