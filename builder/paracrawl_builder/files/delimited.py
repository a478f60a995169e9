"""Tables as text: with tabs, commas or semicolons. Python's `csv` reads all that are quoted."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from paracrawl_builder.files.lines import read_lines
from paracrawl_builder.files.source import Source, stem_and_suffix

NOT_UTF8, LONG_LINE, BAD_QUOTES = "not UTF-8", "line too long", "a quote is not closed"
HEAD_LINES = 1000  # that tell a table's form
_EXCEL_HINT = re.compile(r"sep=([,;\t])")
# Most TSV has no quoting, and sentences begin with quotes. A program that quotes doubles those within a field.
_DOUBLED_QUOTE, _SINGLE_QUOTE = re.compile(rb'(?m)(?:^|\t)"[^"\t\n]*""'), re.compile(rb'[^"\t\n]"[^"\t\r\n]')
_BROKEN_CELL = re.compile(rb'(?m)^"[^"\t\n]+\n|\t"[^"\t\n]+\n[^"\t\n]+"\r?$')  # by a line break
_WITH_DOUBLED_QUOTES = re.compile(r'(?=.{0,100000}$)"[^"]*""(?:[^"]|"")*"')  # and not too long for `csv`
_FEWEST_TELLING_FIELDS = 8


class Record(NamedTuple):
    line: int  # its first, from 0
    fields: list[str]
    fault: str | None = None  # then it has no fields

    @property
    def width(self) -> int:
        """Without the empty fields that spreadsheets add."""
        width = len(self.fields)
        while width and not self.fields[width - 1].strip():
            width -= 1
        return width


@dataclass(frozen=True)
class Delimited:
    source: Source
    separator: str
    is_quoted: bool

    @classmethod
    def of(cls, source: Source) -> "Delimited | None":
        """None if it is no table, but lines of text."""
        lines = (line for _, line, fault in _lines(source) if line.strip() and not fault)
        head = list(islice(lines, HEAD_LINES))
        if head and (hint := _EXCEL_HINT.fullmatch(head[0].strip())):
            return cls(source, hint[1], True)
        suffix, with_tabs = stem_and_suffix(source.label)[1].lower(), sum("\t" in line for line in head)
        if 2 * with_tabs <= len(head):
            tables = {each: _parsed(head, each) for each in ";,"}
            separator = max(tables, key=lambda each: _evenness(tables[each]))
            if _is_table(tables[separator], suffix):
                return cls(source, separator, True)
        return cls(source, "\t", _has_quoting(source, head)) if with_tabs or not head else None

    def records(self) -> Iterator[Record]:
        """Those that are not blank."""
        for record in self._quoted_records() if self.is_quoted else self._plain_records():
            if record.fault or (
                record.width and (record.line or not _EXCEL_HINT.match(self.separator.join(record.fields)))
            ):
                yield record

    def _plain_records(self) -> Iterator[Record]:
        for number, line, fault in _lines(self.source):
            fields = [] if fault else line.split(self.separator)
            if '""' in line:  # rows from a spreadsheet may have been added to plain ones
                fields = [
                    next(csv.reader([each]))[0] if _WITH_DOUBLED_QUOTES.fullmatch(each) else each for each in fields
                ]
            yield Record(number, fields, fault)

    def _quoted_records(self) -> Iterator[Record]:
        """A record that cannot be read costs its first line. Its others are read again."""
        lines, again = _lines(self.source), list[tuple[int, str, str | None]]()
        taken: list[tuple[int, str, str | None]] = []

        def texts() -> Iterator[str]:
            while line := again.pop() if again else next(lines, None):
                taken.append(line)
                yield line[1] + "\n"

        reader = csv.reader(texts(), delimiter=self.separator, strict=True, skipinitialspace=True)
        while True:
            taken.clear()
            try:
                fields = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                again += reversed(taken[1:])
                reader = csv.reader(texts(), reader.dialect)
                yield Record(taken[0][0], [], LONG_LINE if "limit" in str(error) and len(taken) == 1 else BAD_QUOTES)
            else:
                fault = next((fault for _, _, fault in taken if fault), None)
                yield Record(taken[0][0], [] if fault else fields, fault)


def _lines(source: Source) -> Iterator[tuple[int, str, str | None]]:
    """Each with its number, and its fault if it has one."""
    for lines in read_lines(source):
        for number, line in enumerate(lines.split(), lines.first):
            try:
                yield number, line.decode(), LONG_LINE if lines.too_long else None
            except UnicodeDecodeError:
                yield number, line.decode(errors="replace"), NOT_UTF8


def commonest_width(widths: list[int]) -> int:
    """Of rows with several fields; the lower of two that are as common."""
    counts = Counter(width for width in widths if width > 1)
    return max(sorted(counts), key=counts.__getitem__, default=0)


def _parsed(head: list[str], separator: str) -> list[list[str]]:
    try:
        return list(csv.reader((line + "\n" for line in head), delimiter=separator))
    except csv.Error:
        return []


def _evenness(table: list[list[str]]) -> tuple[int, int]:
    """How many rows have the commonest number of fields, and how few fields begin with a space, as prose would."""
    widths = [len(row) for row in table]
    return widths.count(commonest_width(widths) or -1), -sum(field.startswith(" ") for field in chain(*table))


def _is_table(table: list[list[str]], suffix: str) -> bool:
    """The less its name says so, the more it must look like one."""
    even_rows, negated_spaces = _evenness(table)
    if suffix == "csv":
        return even_rows > 0
    fewest_rows, least_share = (1, 0.5) if suffix == "tsv" else (3, 0.9)
    return len(table) >= fewest_rows and even_rows > least_share * len(table) and -2 * negated_spaces < even_rows


def _has_quoting(source: Source, head: list[str]) -> bool:
    fields = [field for line in head for field in line.split("\t") if field.strip()]
    if len(fields) >= _FEWEST_TELLING_FIELDS and all(re.fullmatch('"(?:[^"]|"")*"', field.strip()) for field in fields):
        return True
    is_quoted = False
    for block in (block for block in source.utf8_blocks() if b'"' in block):
        if _SINGLE_QUOTE.search(block):
            return False
        is_quoted = is_quoted or bool(_DOUBLED_QUOTE.search(block) or _BROKEN_CELL.search(block))
    return is_quoted
