"""What `show` and `export` share: naming prebuilt rows and their shaping on the command line."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.names import Config
from paracrawl_builder.options import ROW_OPTIONS

if TYPE_CHECKING:
    import pyarrow as pa


def add_dataset(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="OUT", help="a built folder, or a Hub repository such as user/name@revision")
    parser.add_argument("config", nargs="?", metavar="CONFIG", help="PAIR.VIEW; not needed if a folder has only one")
    parser.add_argument("--split", help="train, validation or test (the first that there is)")


def read_rows(arguments: argparse.Namespace, glance: bool = False) -> "tuple[Config, Iterator[pa.RecordBatch]]":
    from paracrawl_builder.loading.rows import PrebuiltRows
    from paracrawl_builder.output.folder import OutFolder

    name = arguments.config
    if not name:
        names = sorted(
            {entry.config for entry in OutFolder(Path(arguments.dataset)).require_entries()},
            key=lambda n: "both" not in n,
        )
        if len(names) > 1 and not glance:
            raise OptionError(f"name one of the configs: {', '.join(names)}")
        name = names[0]
    config, keywords = Config.parse(name), {name: getattr(arguments, name, None) for name in ROW_OPTIONS}
    if config.view in ("paragraphs", "documents"):
        keywords["window"] = None  # an export makes these views' contexts itself
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "paracrawl-context"
    rows = PrebuiltRows(config, keywords, cache, arguments.dataset, None, None)
    splits = rows.shards()
    split = arguments.split or next(iter(splits))
    if split not in splits:
        raise InputError(f"{config} has no split {split}. It has {', '.join(splits)}")
    return config, (batch for shard in splits[split] for batch in rows.reader.batches(shard, eager=not glance))
