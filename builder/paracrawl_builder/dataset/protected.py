"""Where no export may be written: over an input, or among a dataset's, a store's or RAW's own files."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from paracrawl_builder.dataset.entry import REPORT
from paracrawl_builder.dataset.folder import CARD, PAGE, OutFolder
from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.files.source import COMPRESSION_SUFFIX
from paracrawl_builder.names import Config
from paracrawl_builder.store.store import Store

_RAW_FILE = re.compile(r"(.*\.(tmx|aligned-docs|vecalign)|url|text|plain_text)" + COMPRESSION_SUFFIX)


def refuse_protected(targets: Iterable[Path], inputs: Iterable[str]) -> None:
    existing = [each for each in inputs if os.path.exists(each)]
    for target in targets:
        if target.exists() and any(target.samefile(each) for each in existing):
            raise OptionError(f"{target} is an input of this run. Write to another file.")
        if target.exists() and _RAW_FILE.fullmatch(target.name) and "." in target.name:
            raise OptionError(f"{target} is a raw file. Write to another file.")
        for path in {Path(os.path.abspath(target)), target.resolve()}:
            for folder in path.parents:
                if owner := _owner(folder, path.relative_to(folder)):
                    raise OptionError(f"{target} would be written into {owner} {folder}. Write to another folder.")


def _owner(folder: Path, inside: Path) -> str | None:
    if Store(folder).exists():
        return "the store"
    with suppress(OSError):
        if (folder / "crawl").is_dir() and any(".tmx" in name for name in os.listdir(folder)):
            return "the raw files in"
    with suppress(InputError, OSError):
        own = {Config.parse(entry.config).view for entry in OutFolder(folder).entries()}
        if own and (inside.parts[0] in {*own, REPORT, CARD, PAGE, "rejected"} or inside.parts[0].startswith(".")):
            return "the files of the dataset"
    return None
