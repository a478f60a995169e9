"""Which two columns of a table hold the pair."""

from collections import defaultdict
from typing import NamedTuple

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.delimited import Record, commonest_width
from paracrawl_builder.languages import language_named
from paracrawl_builder.names import Pair

_MOST_TITLE_LINES = 10
_USUAL = (
    ("l1_sentence", "l2_sentence"),
    ("source", "target"),
    ("src", "trg"),
    ("src", "tgt"),
    ("src_text", "trg_text"),
)
_ROW_NUMBERS = ("id", "no")  # also Indonesian and Norwegian


class Columns(NamedTuple):
    numbers: tuple[int, int]
    are_assumed: bool  # nothing says which of them has which language


def _by_language(names: list[str], pair: Pair, file: str) -> tuple[int, int] | None:
    """Both from one group, such as `translation.en` and `translation.id`."""
    groups: dict[str, list[int]] = defaultdict(list)
    for number, name in enumerate(names):
        groups[name.rpartition(".")[0]].append(number)
    for numbers in sorted(groups.values(), key=lambda numbers: "." not in names[numbers[0]]):
        numbers.sort(key=lambda number: number == 0 and names[0] in _ROW_NUMBERS)
        languages = [language_named(names[number].rpartition(".")[2]) for number in numbers]
        without_row_number = languages[:-1] if names[numbers[-1]] in _ROW_NUMBERS and not numbers[-1] else languages
        if found := pair.sides_among(without_row_number, file) or pair.sides_among(languages, file):
            return numbers[found[0]], numbers[found[1]]
    return None


def _named(names: list[str], chosen: str | None, pair: Pair, file: str) -> Columns | None:
    plain = [name.strip().strip('"').lower() for name in names]
    if not chosen and (numbers := _by_language(plain, pair, file)):
        return Columns(numbers, False)
    for first, second in [[name.strip().lower() for name in chosen.split(",")]] if chosen else _USUAL:
        if first in plain and second in plain:
            return Columns((plain.index(first), plain.index(second)), not chosen)
    return None


def _numbered(chosen: str | None) -> Columns | None:
    first, _, second = (part.strip() for part in (chosen or "").partition(","))
    if not (first.isdecimal() and second.isdecimal()):
        return None
    if int(first) < 1 or int(second) < 1 or int(first) == int(second):
        raise InputError(f"columns {chosen}: give two different columns, counted from 1")
    return Columns((int(first) - 1, int(second) - 1), False)


def choose_columns(names: list[str], chosen: str | None, pair: Pair, file: str) -> Columns:
    columns = _numbered(chosen) or _named(names, chosen, pair, file)
    if not columns or max(columns.numbers) >= len(names):
        raise InputError(f"{file} has the columns {', '.join(names[:12])}: choose the two of {pair} with --columns")
    return columns


class Layout(NamedTuple):
    skipped: int  # records of titles and header
    columns: Columns
    width: int  # a row with more fields has a separator in its text, and nobody can tell where the pair divides


def layout_of(head: list[Record], chosen: str | None, pair: Pair, file: str) -> Layout:
    """From the first records of a table whose header, if it has one, is not marked as such."""
    numbered, width = _numbered(chosen), commonest_width([record.width for record in head])
    for number, record in enumerate(head[:_MOST_TITLE_LINES]):
        if numbered and is_header(record, pair):
            return Layout(number + 1, numbered, max(record.width, width))
        if not numbered and (named := _named(record.fields, chosen, pair, file)):
            return Layout(number + 1, named, max(record.width, width if width == len(record.fields) else 0))
        if record.width > 1:
            break
    if chosen and not numbered:
        raise InputError(f"{file} has no header with the columns {chosen}")
    if not numbered and width > 2:
        raise InputError(f"{file} has {width} columns: choose the two of {pair} with --columns, such as 3,4")
    if numbered:
        return Layout(
            0, numbered, max(commonest_width([len(record.fields) for record in head]), max(numbered.numbers) + 1)
        )
    return Layout(0, Columns((0, 1), True), 2)


def is_header(record: Record, pair: Pair) -> bool:
    try:
        return bool(_named(record.fields, None, pair, ""))
    except InputError:  # it names several variants
        return True
