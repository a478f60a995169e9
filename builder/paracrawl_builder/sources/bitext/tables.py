"""TSV, Parquet and JSON Lines."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import lengths_of, numbers_of
from paracrawl_builder.errors import DamagedFile, InputError
from paracrawl_builder.files.lines import read_lines
from paracrawl_builder.files.parquet import ShardFile
from paracrawl_builder.names import language_code
from paracrawl_builder.sources.bitext.columns import HEAD_LINES, choose_columns, header_columns, is_all_quoted, unquoted
from paracrawl_builder.sources.bitext.reading import (
    BAD_RECORD,
    FEW_COLUMNS,
    LONG_LINE,
    NOT_UTF8,
    Reading,
    Sides,
    is_filled,
)

_ALIA_SENTENCES, _ALIA_LANGUAGES = ("l1_sentence", "l2_sentence"), ("l1", "l2")


def read_tsv(reading: Reading) -> Iterator[Sides]:
    blocks = read_lines(reading.file)
    first_blocks = list(islice(blocks, 2))  # the first may be a single line
    first_lines = islice((line for lines in first_blocks for line in lines.split()), HEAD_LINES)
    head = [line.decode(errors="replace").split("\t") for line in first_lines]
    skipped, chosen = header_columns(head, reading.input.columns, reading.pair, reading.file.location)
    all_quoted = is_all_quoted(head)
    for lines in chain(first_blocks, blocks):
        texts, numbers = lines.strings(), lines.first + np.arange(len(lines))
        fields = pc.split_pattern(texts, "\t", max_splits=max(chosen) + 1)
        counts, first_field, usable = lengths_of(fields), fields.offsets.to_numpy()[:-1], is_filled(texts)
        reading.skip("header or title", (usable & (numbers < skipped)).sum())
        usable &= numbers >= skipped
        has_third = np.zeros(len(lines), bool)
        if not reading.input.columns and not skipped:
            # Then a third column means a tab in the text, and nobody can tell where the pair divides.
            has_third[counts > 2] = is_filled(fields.values.take(first_field[counts > 2] + 2))
        if lines.too_long:
            reading.lose(LONG_LINE, [lines.first])
        for reason, faulty in {
            NOT_UTF8: counts == 0,
            FEW_COLUMNS: counts <= max(chosen),
            BAD_RECORD: has_third,
        }.items():
            reading.lose(reason, numbers[usable & faulty])
            usable &= ~faulty
        yield [unquoted(fields.values.take(first_field[usable] + column), all_quoted) for column in chosen]


def read_parquet(reading: Reading) -> Iterator[Sides]:
    try:
        with reading.file.open_raw() as raw:
            for batch in ShardFile(raw, reading.file.location).batches():
                yield _sides_of(pa.Table.from_batches([batch]).flatten(), reading)
    except DamagedFile as error:
        raise InputError(f"{error.path} is a damaged or cut-off Parquet file ({error.cause})") from error


def read_json_lines(reading: Reading) -> Iterator[Sides]:
    names: list[str] = []
    for lines in read_lines(reading.file):
        if lines.too_long:
            reading.lose(LONG_LINE, [lines.first])
        records = []
        for number, line in enumerate(lines.split(), lines.first):
            record = _record(line)
            if record and not names:
                pair_names = choose_columns(list(record), reading.input.columns, reading.pair, reading.file.location)
                names = [*pair_names, *(name for name in _ALIA_LANGUAGES if name in record)]
            if record and all(isinstance(record.get(name), str) for name in names):
                records.append(record)
            elif line.strip():
                reading.lose(BAD_RECORD, [number])
        if records:
            table = pa.table({name: [record[name] for record in records] for name in names})
            yield _sides_of(table, reading, (names[0], names[1]))


def _record(line: bytes) -> dict[str, Any]:
    """With one level of nesting flattened, as in `{"translation": {"en": ...}}`. Empty if it is none."""
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        return {}
    if not isinstance(record, dict):
        return {}
    nested = {name: value for name, value in record.items() if isinstance(value, dict)}
    return record | {f"{name}.{key}": value for name, inner in nested.items() for key, value in inner.items()}


def _sides_of(table: pa.Table, reading: Reading, names: tuple[str, str] | None = None) -> Sides:
    def column(name: str) -> pa.Array:
        try:
            return table[name].cast(pa.string()).fill_null("").combine_chunks()
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid) as error:
            raise InputError(f"{reading.file.location}: the column {name} is {table[name].type}, not text") from error

    def is_in(language: str, name: str) -> np.ndarray:
        tags = column(name).dictionary_encode()
        fits = [language_code(tag) == language for tag in tags.dictionary.to_pylist()]
        return np.array(fits, bool)[numbers_of(tags.indices)]

    names = names or choose_columns(table.column_names, reading.input.columns, reading.pair, reading.file.location)
    first, second = map(column, names)
    if reading.input.columns or names != _ALIA_SENTENCES or not set(_ALIA_LANGUAGES) <= set(table.column_names):
        return first, second
    source, target = reading.pair.languages
    straight, crossed = is_in(source, "l1") & is_in(target, "l2"), is_in(target, "l1") & is_in(source, "l2")
    reading.skip("another language pair", (~straight & ~crossed).sum())
    sides = pc.if_else(straight, first, second), pc.if_else(straight, second, first)
    return [side.filter(straight | crossed) for side in sides]
