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
from paracrawl_builder.languages import language_code, variants_among
from paracrawl_builder.names import Config, Pair


def _two_columns(value: Any) -> str:
    if len(text(value).split(",")) != 2 or not all(map(str.strip, value.split(","))):
        raise ValueError("must be two columns, by number from 1 or by name, such as 3,4")
    return value


COLUMNS = Option(
    "columns", _two_columns, None, "the pair's, by number from 1 or by name; for one input, append #A,B to it", "A,B"
)
_SUFFIXES_AFTER_LANGUAGES = ("txt", "sgm", "sgml", "xml")
_TABLES = ("tsv", "parquet", "jsonl")


@dataclass(frozen=True)
class Input:
    kind: str  # tmx, tsv, moses, zip, parquet or jsonl
    files: tuple[Source, ...]  # two for moses, in the pair's order
    columns: str | None
    name: str = ""  # in the counts


def language_suffix(path: str, pair: Pair) -> tuple[str, str | None]:
    """The name without its language, and that language, as of `dev.de.gz`, `dev_de.txt` and `dev.zh_TW.txt`."""
    stem, suffix = stem_and_suffix(path)
    endings = [(stem, suffix)]
    if suffix in _SUFFIXES_AFTER_LANGUAGES:
        cuts = [found.start() for found in re.finditer("[._-]", stem)][:-4:-1]
        endings = [(stem[:cut], stem[cut + 1 :]) for cut in cuts]
    for stem, ending in endings:
        is_pair = pair.order_in(ending) is not None  # `en-de` is not English of Germany
        if not is_pair and any(variants_among(each, [language_code(ending)]) for each in pair.languages):
            return stem, language_code(ending)
    return path, None


def find_inputs(arguments: list[str], pair: Pair, columns: str | None) -> list[Input]:
    inputs: list[Input] = []
    halves: dict[str, dict[str | None, Source]] = {}
    places: dict[str, int] = {}  # of each Moses pair among the other inputs, in the order of their second files
    for argument in dict.fromkeys(arguments):
        location, own = argument, columns
        if re.search(r"#[^/#]+,[^/#]+$", argument) and not os.path.exists(argument):
            location, _, own = argument.rpartition("#")
        if os.path.isdir(location):
            inputs += _built(Path(location), pair)
            continue
        source = Source.at(location)
        (stem, language), suffix = language_suffix(source.location, pair), stem_and_suffix(source.location)[1]
        may_be_table = suffix in _SUFFIXES_AFTER_LANGUAGES or "-" in suffix
        if language and not (may_be_table and _has_columns(source, suffix)):
            halves.setdefault(stem, {})[language] = source
            places.pop(stem, None)
            places[stem] = len(inputs)
        else:
            inputs.append(Input(_kind(source, suffix.lower()), (source,), own, source.label))
    for stem, place in reversed(places.items()):
        inputs.insert(place, _moses_pair(stem, halves[stem], pair))
    if columns and not any(each.columns and each.kind in _TABLES for each in inputs):
        raise OptionError("columns: none of the inputs is a table with columns to choose")
    seen: Counter[str] = Counter()
    for number, each in enumerate(inputs):
        seen[each.name] += 1
        if seen[each.name] > 1:
            inputs[number] = replace(each, name=f"{each.name} ({seen[each.name]})")
    return inputs


def _moses_pair(stem: str, files: dict[str | None, Source], pair: Pair) -> Input:
    sources = list(files.values())
    if not (chosen := pair.sides_among(list(files), stem)):
        lacking = pair.source if variants_among(pair.target, files, pair.source) else pair.target
        raise InputError(f"{sources[0].location} is half of a Moses pair: give {stem}.{lacking} too")
    if len(files) > len(chosen):
        raise InputError(f"{stem} is given in {len(files)} variants. Give only the two files of {pair}.")
    return Input("moses", tuple(sources[number] for number in chosen), None, os.path.basename(stem))


def _has_columns(source: Source, suffix: str) -> bool:
    return suffix in _SUFFIXES_AFTER_LANGUAGES[1:] or b"\t" in next(source.utf8_blocks())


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
            raise InputError(f"{source.location} is a spreadsheet: save it as CSV or as tab-separated text")
        return "parquet" if magic == b"PAR1" else "zip"
    head = next(source.utf8_blocks()).lstrip(b" \r\n")
    if suffix == "tmx" or re.match(rb"<(\?xml|!DOCTYPE tmx|tmx)\b", head):
        return "tmx"
    if suffix in ("jsonl", "ndjson", "json") or (suffix not in ("tsv", "txt") and re.match(rb'(\[\s*)?\{\s*"', head)):
        return "jsonl"
    return "tsv"


def describe_inputs(inputs: list[Input]) -> str:
    """As arguments for a card: names without their folders."""
    names = (file.label + (f"#{each.columns}" if each.columns else "") for each in inputs for file in each.files)
    return shlex.join(names)
