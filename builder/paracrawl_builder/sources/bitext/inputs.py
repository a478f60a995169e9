"""What each of the user's inputs is: by its content where that tells, else by its name."""

import os
import re
import shlex
from collections import Counter
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from paracrawl_builder.core.options import Option, text
from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.files.source import Source, stem_and_suffix
from paracrawl_builder.names import Config, Pair, language_code


def _two_columns(value: Any) -> str:
    if len(text(value).split(",")) != 2 or not all(map(str.strip, value.split(","))):
        raise ValueError("must be two columns, by number from 1 or by name, such as 3,4")
    return value


COLUMNS = Option(
    "columns", _two_columns, None, "the pair's, by number from 1 or by name; for one input, append #A,B to it", "A,B"
)
_TABLES = ("tsv", "parquet", "jsonl")


@dataclass(frozen=True)
class Input:
    kind: str  # tmx, tsv, moses, zip, parquet or jsonl
    files: tuple[Source, ...]  # two for moses, in the pair's order
    columns: str | None
    name: str = ""  # in the counts


def without_txt(stem: str) -> tuple[str, str]:
    """The language of `dev_en.txt` or `dev.en.txt` stands before its suffix."""
    tag = re.split(r"[._-]", stem)[-1]
    return stem[: -len(tag) - 1], tag


def find_inputs(arguments: list[str], pair: Pair, columns: str | None) -> list[Input]:
    inputs: list[Input] = []
    halves: dict[str, dict[str, Source]] = {}
    for argument in dict.fromkeys(arguments):
        location, own = argument, columns
        if re.search(r"#[^/#]+,[^/#]+$", argument) and not os.path.exists(argument):
            location, _, own = argument.rpartition("#")
        if os.path.isdir(location):
            inputs += _built(Path(location), pair)
            continue
        source = Source.at(location)
        stem, suffix = stem_and_suffix(source.location)
        if suffix == "txt" and b"\t" not in next(source.utf8_blocks()):
            stem, suffix = without_txt(stem)
        if (language := language_code(suffix)) in pair.languages and language:
            sides = halves.setdefault(stem, {})
            sides[language] = source
            if len(sides) == 2:
                files = tuple(sides[each] for each in pair.languages)
                inputs.append(Input("moses", files, None, os.path.basename(stem)))
        else:
            inputs.append(Input(_kind(source, suffix.lower()), (source,), own, source.label))
    for stem, sides in halves.items():
        for language in set(pair.languages) - sides.keys():
            raise InputError(
                f"{next(iter(sides.values())).location} is half of a Moses pair: give {stem}.{language} too"
            )
    if columns and not any(each.columns and each.kind in _TABLES for each in inputs):
        raise OptionError("columns: none of the inputs is a table with columns to choose")
    seen: Counter[str] = Counter()
    for number, each in enumerate(inputs):
        seen[each.name] += 1
        if seen[each.name] > 1:
            inputs[number] = replace(each, name=f"{each.name} ({seen[each.name]})")
    return inputs


def _built(folder: Path, pair: Pair) -> list[Input]:
    for direction, view in product((pair, Pair(pair.target, pair.source)), ("sentences", "titles")):
        config = Config(direction, view)
        if paths := sorted((folder / config.folder).glob("train-*.parquet")):
            return [Input("parquet", (Source.at(path),), None, f"{config}/{path.name}") for path in paths]
    raise InputError(f"{folder} is a folder without {pair}.sentences or {pair}.titles. Name the files in it instead.")


def _kind(source: Source, suffix: str) -> str:
    with source.open_raw() as file:
        magic = file.read(4)
    if magic in (b"PAR1", b"PK\x03\x04"):
        if suffix in ("xlsx", "ods"):
            raise InputError(f"{source.location} is a spreadsheet: save it as tab-separated text")
        return "parquet" if magic == b"PAR1" else "zip"
    head = next(source.utf8_blocks()).lstrip(b" \r\n")
    if suffix == "tmx" or re.match(rb"<(\?xml|!DOCTYPE tmx|tmx)\b", head):
        return "tmx"
    if suffix in ("jsonl", "ndjson", "json") or (suffix not in ("tsv", "txt") and head.startswith(b'{"')):
        return "jsonl"
    if head and b"\t" not in head:
        raise InputError(
            f"{source.location} has no tabs, so it is not TSV. If it is CSV, save it with tabs; if it is one side "
            "of a Moses pair, end both files' names with their languages."
        )
    return "tsv"


def describe_inputs(inputs: list[Input]) -> str:
    """As arguments for a card: names without their folders."""
    names = (file.label + (f"#{each.columns}" if each.columns else "") for each in inputs for file in each.files)
    return shlex.join(names)
