"""Reading tables: which two columns hold the pair, and what a spreadsheet has done to their text."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.errors import InputError
from paracrawl_builder.names import Pair, language_code, language_name

HEAD_LINES = 10  # that are looked at for a title and a header
_QUOTED = '"(?:[^"]|"")*"'
_USUAL = (("l1_sentence", "l2_sentence"), ("source", "target"), ("src", "trg"), ("src", "tgt"))


def _named(names: list[str], chosen: str | None, pair: Pair) -> tuple[int, int] | None:
    plain = [name.strip().strip('"').lower() for name in names]

    def of_language(language: str) -> list[int]:
        spelled, tags = language_name(language).lower(), (name.rpartition(".")[2] for name in plain)
        return [n for n, tag in enumerate(tags) if tag == spelled or (len(tag) <= 5 and language_code(tag) == language)]

    if not chosen and all(found := [of_language(language) for language in pair.languages]):
        return found[0][0], found[1][0]
    for first, second in [[name.strip().lower() for name in chosen.split(",")]] if chosen else _USUAL:
        if first in plain and second in plain:
            return plain.index(first), plain.index(second)
    return None


def _numbered(chosen: str | None) -> tuple[int, int] | None:
    first, _, second = (part.strip() for part in (chosen or "").partition(","))
    if not (first.isdecimal() and second.isdecimal()):
        return None
    if int(first) < 1 or int(second) < 1 or int(first) == int(second):
        raise InputError(f"columns {chosen}: give two different columns, counted from 1")
    return int(first) - 1, int(second) - 1


def choose_columns(names: list[str], chosen: str | None, pair: Pair, file: str) -> tuple[str, str]:
    numbers = _numbered(chosen) or _named(names, chosen, pair)
    if not numbers or max(numbers) >= len(names):
        raise InputError(f"{file} has the columns {', '.join(names[:12])}: choose the two of {pair} with --columns")
    return names[numbers[0]], names[numbers[1]]


def header_columns(head: list[list[str]], chosen: str | None, pair: Pair, file: str) -> tuple[int, tuple[int, int]]:
    """From a TSV file's first lines: how many are titles and header, and the pair's columns."""
    numbers = _numbered(chosen)
    widths = [max((n for n, field in enumerate(fields, 1) if field.strip()), default=0) for fields in head]
    for line, fields in enumerate(head):
        if named := _named(fields, None if numbers else chosen, pair):
            return line + 1, numbers or named
        if widths[line] > 1:
            break
    if chosen and not numbers:
        raise InputError(f"{file} has no header with the columns {chosen}")
    filled = sorted(width for width in widths if width > 1)
    if not numbers and filled and filled[len(filled) // 2] > 2:
        raise InputError(
            f"{file} has {filled[len(filled) // 2]} columns: choose the two of {pair} with --columns, such as 3,4"
        )
    return 0, numbers or (0, 1)


def is_all_quoted(head: list[list[str]]) -> bool:
    """Whether a spreadsheet has put quotes around every field of a TSV file's first lines."""
    fields = [field.strip() for line in head for field in line if field.strip()]
    return len(fields) >= 8 and all(re.fullmatch(_QUOTED, field) for field in fields)


def unquoted(fields: pa.Array, all_quoted: bool) -> pa.Array:
    """TSV has no quoting, but spreadsheets write `"He said ""no""."`, which no one means as text."""
    wrapped = pc.starts_with(fields, '"')
    if not wrapped.true_count:
        return fields
    trimmed = pc.ascii_trim_whitespace(fields)
    wrapped = pc.match_substring_regex(trimmed, f"^{_QUOTED}$" if all_quoted else '^"[^"]*""(?:[^"]|"")*"$')
    return pc.if_else(wrapped, pc.replace_substring(pc.utf8_slice_codeunits(trimmed, 1, -1), '""', '"'), fields)
