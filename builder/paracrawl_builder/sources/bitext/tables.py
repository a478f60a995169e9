"""TSV, CSV, Parquet and JSON."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import numbers_of
from paracrawl_builder.engine import Tally
from paracrawl_builder.errors import DamagedFile, InputError
from paracrawl_builder.files.delimited import HEAD_LINES, LONG_LINE, Delimited, Record
from paracrawl_builder.files.lines import read_lines
from paracrawl_builder.files.parquet import ShardFile
from paracrawl_builder.files.source import Source
from paracrawl_builder.languages import language_named, side_of
from paracrawl_builder.sources.bitext.columns import Layout, choose_columns, layout_of
from paracrawl_builder.sources.bitext.orientation import oriented
from paracrawl_builder.sources.bitext.places import place_columns, placed_layout
from paracrawl_builder.sources.bitext.reading import BAD_RECORD, FEW_COLUMNS, MANY_COLUMNS, Reading, Sides, crossed
from paracrawl_builder.sources.tmx.units import LANGUAGES, check_languages

_ALIA_SENTENCES, _ALIA_LANGUAGES = ("l1_sentence", "l2_sentence"), ("l1", "l2")


_AT_ONCE = 2048  # records
MAX_JSON_ARRAY = 256 << 20  # bytes; it is held in memory


def read_delimited(reading: Reading) -> Iterator[Sides]:
    if not (table := Delimited.of(reading.file)):
        raise InputError(
            f"{reading.file.location} has no tabs, and no commas or semicolons between columns. If it is one side "
            "of a Moses pair, end both files' names with their languages."
        )
    records = table.records()
    head = list(islice(records, HEAD_LINES))
    arguments = head, reading.input.columns, reading.pair, reading.file.location
    layout, places = placed_layout(*arguments) if reading.with_places else (layout_of(*arguments), [])
    reading.skip("header or title", layout.skipped)
    batches = _delimited_sides(chain(head[layout.skipped :], records), layout, places, reading)
    return oriented(batches, reading) if layout.columns.are_assumed else batches


def _delimited_sides(records: Iterator[Record], layout: Layout, places: list[int], reading: Reading) -> Iterator[Sides]:
    numbers = [*layout.columns.numbers, *places]
    fewest = max(numbers) + 1
    while some := list(islice(records, _AT_ONCE)):
        rows = []
        for record in some:
            if len(record.fields) < fewest:
                reading.lose(record.fault or FEW_COLUMNS, [record.line])
            elif len(record.fields) > layout.width and record.width > layout.width:
                reading.lose(MANY_COLUMNS, [record.line])
            else:
                rows.append(record.fields)
        yield [pa.array([row[number] for row in rows], pa.string()) for number in numbers]


def read_parquet(reading: Reading) -> Iterator[Sides]:
    try:
        with reading.file.open_raw() as raw:
            batches = ShardFile.of(raw, reading.file.location).batches()
            tables = (pa.Table.from_batches([batch]).flatten() for batch in batches)
            if (first := next(tables, None)) is not None:
                chosen = _chosen(first.column_names, first[:HEAD_LINES].to_pylist, reading)
                yield from _table_sides(chain([first], tables), chosen, reading)
    except DamagedFile as error:
        raise InputError(f"{error.path} is a damaged or cut-off Parquet file ({error.cause})") from error


def read_json_records(reading: Reading) -> Iterator[Sides]:
    records = _json_records(reading)
    head = list(islice(records, HEAD_LINES))
    if present := list(dict.fromkeys(name for _, record in head for name in record)):
        chosen = _chosen(present, lambda: [record for _, record in head], reading)
        return _table_sides(_json_tables(chain(head, records), chosen, reading), chosen, reading)
    reading.lose(BAD_RECORD, (line for line, _ in chain(head, records)))
    return iter(())


def _json_records(reading: Reading) -> Iterator[tuple[int, dict[str, Any]]]:
    """With their lines, or their numbers in an array."""
    file = reading.file
    if re.match(rb"\s*\[\s*[{\]]", next(file.utf8_blocks())):
        yield from enumerate(map(_flattened, _json_array(file)))
        return
    for lines in read_lines(file):
        if lines.too_long:
            reading.lose(LONG_LINE, [lines.first])
        for number, line in enumerate(lines.split(), lines.first):
            if line.strip():
                try:
                    yield number, _flattened(orjson.loads(line))
                except orjson.JSONDecodeError:
                    yield number, {}


def _json_array(file: Source) -> list[Any]:
    content = bytearray()
    for block in file.utf8_blocks():
        content += block
        if len(content) > MAX_JSON_ARRAY:
            raise InputError(
                f"{file.location} is a JSON array of over {MAX_JSON_ARRAY >> 20} MiB. Save it as JSON Lines."
            )
    try:
        return orjson.loads(content)
    except orjson.JSONDecodeError as error:
        raise InputError(f"{file.location} is cut off or not JSON: {error}") from error


def _flattened(record: Any) -> dict[str, Any]:
    """By one level, as for `{"translation": {"en": ...}}`. Empty if it is no record."""
    if not isinstance(record, dict):
        return {}
    nested = {name: value for name, value in record.items() if isinstance(value, dict)}
    return record | {f"{name}.{key}": value for name, inner in nested.items() for key, value in inner.items()}


class _Chosen(NamedTuple):
    """Names of columns."""

    sentences: list[str]
    languages: list[str]  # ALIA's two, if there are those
    places: list[str]
    are_assumed: bool  # nothing says which sentence has which language


def _json_tables(
    records: Iterator[tuple[int, dict[str, Any]]], chosen: _Chosen, reading: Reading
) -> Iterator[pa.Table]:
    """A side that is null or left out is empty, as in Parquet."""
    names = [*chosen.sentences, *chosen.languages]
    while some := list(islice(records, _AT_ONCE)):
        rows = []
        for line, record in some:
            if record.keys() & names and all(isinstance(record.get(name), str | None) for name in names):
                rows.append(record)
            else:
                reading.lose(BAD_RECORD, [line])
        columns = {name: [row.get(name) for row in rows] for name in names}
        columns |= {name: [_as_text(row.get(name)) for row in rows] for name in chosen.places}
        yield pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})


def _as_text(value: Any) -> str:
    return "" if value is None else str(value)


def _chosen(present: list[str], head: Callable[[], list[dict[str, Any]]], reading: Reading) -> _Chosen:
    columns = choose_columns(present, reading.input.columns, reading.pair, reading.file.location)
    names, places = [present[number] for number in columns.numbers], []
    if reading.with_places:
        rows = [[_as_text(record.get(name)) for name in present] for record in head()]
        places = [
            present[n] for n in place_columns(present, rows, columns.numbers, reading.pair, reading.file.location)
        ]
    if columns.are_assumed and tuple(names) == _ALIA_SENTENCES and set(_ALIA_LANGUAGES) <= set(present):
        return _Chosen(names, list(_ALIA_LANGUAGES), places, False)
    return _Chosen(names, [], places, columns.are_assumed)


def _table_sides(tables: Iterator[pa.Table], chosen: _Chosen, reading: Reading) -> Iterator[Sides]:
    seen = Tally()
    batches = (_sides_of(table, chosen, reading, seen) for table in tables)
    yield from oriented(batches, reading) if chosen.are_assumed else batches
    check_languages(seen, reading.pair, reading.file.location)


def _sides_of(table: pa.Table, chosen: _Chosen, reading: Reading, seen: Tally) -> Sides:
    def column(name: str) -> pa.Array:
        try:
            return table[name].cast(pa.string()).fill_null("").combine_chunks()
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid) as error:
            raise InputError(f"{reading.file.location}: the column {name} is {table[name].type}, not text") from error

    def side_numbers(name: str) -> np.ndarray:
        """-1 for another language."""
        tags = column(name).dictionary_encode()
        codes = [language_named(tag) or "unknown" for tag in tags.dictionary.to_pylist()]
        seen.count_each(LANGUAGES, codes, numbers_of(tags.indices))
        sides = [side_of(code, reading.pair.languages) for code in codes]
        return np.array([-1 if side is None else side for side in sides], np.int8)[numbers_of(tags.indices)]

    sides = list(map(column, [*chosen.sentences, *chosen.places]))
    if not chosen.languages:
        return sides
    of_first, of_second = map(side_numbers, chosen.languages)
    is_straight, is_crossed = (of_first == 0) & (of_second == 1), (of_first == 1) & (of_second == 0)
    reading.skip("another language pair", (~is_straight & ~is_crossed).sum())
    both_ways = zip(sides, crossed(sides), strict=True)
    return [pc.if_else(is_straight, *ways).filter(is_straight | is_crossed) for ways in both_ways]
