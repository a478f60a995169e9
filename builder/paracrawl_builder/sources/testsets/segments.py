"""Every text of a test set, in any language and in any of its forms, for keeping it out of training rows."""

import os
import re
from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import is_list
from paracrawl_builder.core.text.tokens import UNSPACED_RANGES
from paracrawl_builder.errors import InputError
from paracrawl_builder.files.delimited import Delimited
from paracrawl_builder.files.lines import text_lines
from paracrawl_builder.files.parquet import ShardFile
from paracrawl_builder.files.source import Source, stem_and_suffix
from paracrawl_builder.sources.testsets.formats import TEXT_READERS, contrastive_examples, format_of, whole_records

_HAS_SEVERAL_WORDS = re.compile(rf"[^\W\d_]\S*\s+\S*[^\W\d_]|[{UNSPACED_RANGES}]{{2}}")
_HAS_LETTER = re.compile(r"[^\W\d_]")


def segments_in(location: str) -> list[str]:
    if os.path.isdir(location):
        segments = _of_dataset(Path(location))
    else:
        source = Source.at(location)
        segments = _of_parquet(source) if stem_and_suffix(source.label)[1] == "parquet" else _of_text(source)
    if not (found := [segment for segment in segments if segment and segment.strip()]):
        raise InputError(f"{location} holds no test sentences")
    return found


def _of_dataset(folder: Path) -> Iterator[str]:
    """Its validation and test splits or, if it has none, its only rows."""
    shards = sorted(folder.glob("[!.]*/*/*-of-*.parquet"))
    for path in [path for path in shards if not path.name.startswith("train-")] or shards:
        yield from _of_parquet(Source.at(path))


def _of_parquet(source: Source) -> Iterator[str]:
    with source.open_raw() as file:
        for batch in ShardFile.of(file, source.location).batches():
            table = pa.Table.from_batches([batch]).flatten()
            # A context is whatever stood before a test sentence, menus included.
            names = [name for name in table.column_names if not name.endswith(("_context", "_following", "_urls"))]
            columns = (pc.list_flatten(table[name]) if is_list(table[name]) else table[name] for name in names)
            texts = [column.to_pylist() for column in columns if column.type in (pa.string(), pa.large_string())]
            yield from chain.from_iterable(_text_columns([[each or "" for each in column] for column in texts]))


def _of_text(source: Source) -> Iterator[str]:
    kind = format_of(source)
    if kind == "json":
        return (each[name] for each in contrastive_examples(source) for name in ("src segment", "ref segment"))
    if kind != "lines":
        return (segment for text in TEXT_READERS[kind](source) for segment in text.segments.values())
    rows = _rows(source)
    columns = _text_columns([list(column) for column in zip_longest(*rows, fillvalue="")])
    # A header is a first row without a sentence in a table that has some.
    has_header = len(rows[0]) > 1 and not any(map(_HAS_SEVERAL_WORDS.search, rows[0])) and any(map(_is_prose, columns))
    return (segment for column in columns for segment in column[int(has_header) :])


def _rows(source: Source) -> list[list[str]]:
    if table := Delimited.of(source):
        return [record.fields for record in whole_records(table)]
    return [[line] for line in text_lines(source) if line.strip()]


def _text_columns(columns: list[list[str]]) -> list[list[str]]:
    """Not those of ids, scores and URLs. A list of single words has no prose, and then all that have letters count."""
    return list(filter(_is_prose, columns)) or [each for each in columns if any(map(_HAS_LETTER.search, each))]


def _is_prose(column: list[str]) -> bool:
    filled = list(filter(None, column))
    return 4 * sum(bool(_HAS_SEVERAL_WORDS.search(each)) for each in filled) >= len(filled) > 0
