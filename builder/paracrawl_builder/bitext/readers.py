"""Each kind of input as batches of (source, target). What cannot be read is counted and located."""

import io
import os
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.bitext.columns import choose_columns, header_columns, is_all_quoted, unquoted
from paracrawl_builder.bitext.inputs import Input, stem_and_suffix
from paracrawl_builder.errors import InputError
from paracrawl_builder.files.batches import numbers_of
from paracrawl_builder.files.lines import MAX_LINE, Lines, read_lines
from paracrawl_builder.files.parquet import read_shard
from paracrawl_builder.files.source import Source
from paracrawl_builder.index.tmx_chunks import read_tmx
from paracrawl_builder.index.tmx_units import DAMAGE as TMX_DAMAGE
from paracrawl_builder.index.tmx_units import LANGUAGES, LONG_SEGMENT, MAX_SEGMENT, SIDES, UNITS, UnitParser
from paracrawl_builder.names import DOCUMENT, Pair, language_code
from paracrawl_builder.tasks.tally import KEPT, Tally

SOURCE = "source"  # the ledger, with the input's name
NOT_UTF8, LONG_LINE, FEW_COLUMNS, BAD_RECORD = "not UTF-8", "line too long", "too few columns", "no record of a pair"
HEADER, OTHER_PAIR = "header or title", "another language pair"
DAMAGE = (NOT_UTF8, LONG_LINE, FEW_COLUMNS, BAD_RECORD, *TMX_DAMAGE)
_HEAD_LINES = 10


@dataclass(frozen=True)
class Reading:
    input: Input
    pair: Pair
    tally: Tally  # of the rows that do not come out

    def pairs(self) -> Iterator[pa.RecordBatch]:
        for sides in getattr(self, f"_{self.input.kind}")():
            batch = pa.record_batch(list(sides), names=SIDES)
            long = np.maximum(*(numbers_of(pc.binary_length(side)) for side in sides)) > MAX_SEGMENT
            self.tally.count(self.ledger, LONG_SEGMENT, long.sum())
            yield batch.filter(~long) if long.any() else batch

    @property
    def ledger(self) -> tuple[str, str]:
        return SOURCE, self.input.name

    def _lose(self, reason: str, file: Source, lines: np.ndarray | list[int]) -> None:
        for line in lines:
            self.tally.damaged(self.ledger, reason, f"{file.label}, line {line + 1:,}")

    def _tmx(self) -> Iterator[tuple[pa.Array, ...]]:
        (file,), own = self.input.files, Tally()
        envelope, chunks = read_tmx(file)
        for batch in UnitParser(envelope, self.pair, file.label, own).batches(chunks):
            yield batch["source"], batch["target"]
        if own[UNITS].total() and not set(self.pair.languages) <= own[LANGUAGES].keys():
            raise InputError(f"{file.location} is not {self.pair}. Its languages: {', '.join(sorted(own[LANGUAGES]))}")
        self.tally.places += own.places
        for reason in own[UNITS].keys() - {KEPT}:
            self.tally.count(self.ledger, reason, own[UNITS][reason])

    def _tsv(self) -> Iterator[tuple[pa.Array, ...]]:
        (file,) = self.input.files
        blocks = read_lines(file)
        first = list(islice(blocks, 2))
        head = [line.decode(errors="replace").split("\t") for lines in first for line in lines.split()[:_HEAD_LINES]]
        skipped, chosen = header_columns(head[:_HEAD_LINES], self.input.columns, self.pair, file.location)
        all_quoted = is_all_quoted(head[:_HEAD_LINES])
        for lines in chain(first, blocks):
            texts, numbers = lines.strings(), lines.first + np.arange(len(lines))
            fields = pc.split_pattern(texts, "\t", max_splits=max(chosen) + 1)
            counts = numbers_of(pc.list_value_length(fields).fill_null(0))
            filled = numbers_of(pc.binary_length(pc.ascii_trim_whitespace(texts)).fill_null(1)) > 0
            self.tally.count(self.ledger, HEADER, (filled & (numbers < skipped)).sum())
            filled &= numbers >= skipped
            # With two columns, a third means a tab in the text, and then nobody can tell where the pair divides.
            extra = (counts > 2) & (not self.input.columns and not skipped) & _has_third(fields)
            enough = counts > max(chosen)
            self._lose(LONG_LINE, file, numbers[: lines.too_long])
            self._lose(NOT_UTF8, file, numbers[filled & (counts == 0)])
            self._lose(FEW_COLUMNS, file, numbers[filled & (counts > 0) & ~enough])
            self._lose(BAD_RECORD, file, numbers[filled & enough & extra])
            starts = fields.offsets.to_numpy()[np.flatnonzero(filled & enough & ~extra)]
            yield tuple(unquoted(fields.values.take(starts + column), all_quoted) for column in chosen)

    def _moses(self) -> Iterator[tuple[pa.Array, ...]]:
        return self._parallel(self.input.files)

    def _zip(self) -> Iterator[tuple[pa.Array, ...]]:
        (file,) = self.input.files
        try:
            with file.open_raw() as raw, zipfile.ZipFile(raw) as archive:
                names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        except zipfile.BadZipFile as error:
            raise InputError(f"{file.location} is a damaged or cut-off zip file ({error})") from error
        stems: dict[str, dict[str | None, str]] = {}
        for name in names:
            stem, suffix = stem_and_suffix(name)
            stems.setdefault(stem, {})[language_code(suffix)] = name
        pairs = [
            [sides[each] for each in self.pair.languages]
            for sides in stems.values()
            if set(self.pair.languages) <= sides.keys()
        ]
        if not pairs:
            raise InputError(f"{file.location} holds no Moses files of {self.pair}. It has {', '.join(names[:6])}")
        for members in pairs:
            yield from self._parallel(
                tuple(_Member(f"{file.location}/{n}", os.path.basename(n), 0, "", file, n) for n in members)
            )

    def _parallel(self, files: tuple[Source, ...]) -> Iterator[tuple[pa.Array, ...]]:
        streams = [map(_strings, read_lines(file)) for file in files]
        held, done = [next(stream, None) for stream in streams], 0
        while held[0] is not None and held[1] is not None:
            count = min(len(held[0]), len(held[1]))
            sides = [each[:count] for each in (held[0], held[1])]
            broken = [numbers_of(side.is_null()) for side in sides]
            self._lose(NOT_UTF8, files[0], done + np.flatnonzero(broken[0]))
            self._lose(NOT_UTF8, files[1], done + np.flatnonzero(broken[1] & ~broken[0]))
            marks = np.all(
                [numbers_of(pc.equal(pc.ascii_trim_whitespace(s), DOCUMENT).fill_null(False)) for s in sides], axis=0
            )
            self.tally.count(self.ledger, "document marker", marks.sum())
            yield tuple(side.filter(~(broken[0] | broken[1] | marks)) for side in sides)
            held = [
                each[count:] or next(stream, None) for each, stream in zip((held[0], held[1]), streams, strict=True)
            ]
            done += count
        for file, rest, stream in zip(files, held, streams, strict=True):
            # Editors leave empty lines at the end.
            if rest is not None and any(
                pc.any(pc.not_equal(pc.ascii_trim_whitespace(each).fill_null("?"), "")).as_py()
                for each in chain([rest], stream)
            ):
                other = files[1 - files.index(file)]
                raise InputError(
                    f"{other.location} ends after {done:,} lines but {file.location} goes on: they are not parallel"
                )

    def _parquet(self) -> Iterator[tuple[pa.Array, ...]]:
        (file,) = self.input.files
        try:
            with file.open_raw() as raw:
                for batch in read_shard(raw):
                    yield self._of_table(pa.Table.from_batches([batch]).flatten(), file)
        except (pa.ArrowInvalid, OSError) as error:
            raise InputError(f"{file.location} is a damaged or cut-off Parquet file ({error})") from error

    def _of_table(self, table: pa.Table, file: Source) -> tuple[pa.Array, ...]:
        def column(name: str) -> pa.Array:
            try:
                return table[name].cast(pa.string()).fill_null("").combine_chunks()
            except pa.ArrowNotImplementedError as error:
                raise InputError(f"{file.location}: the column {name} is {table[name].type}, not text") from error

        names = choose_columns(table.column_names, self.input.columns, self.pair, file.location)
        first, second = map(column, names)
        if self.input.columns or names != ("l1_sentence", "l2_sentence") or not {"l1", "l2"} <= set(table.column_names):
            return first, second
        tags = [column(name).dictionary_encode() for name in ("l1", "l2")]
        codes = [
            np.array([language_code(tag) for tag in each.dictionary.to_pylist()], object)[numbers_of(each.indices)]
            for each in tags
        ]
        straight, crossed = (
            (codes[0] == a) & (codes[1] == b) for a, b in (self.pair.languages, self.pair.languages[::-1])
        )
        self.tally.count(self.ledger, OTHER_PAIR, (~straight & ~crossed).sum())
        return tuple(
            pc.if_else(straight, a, b).filter(straight | crossed) for a, b in ((first, second), (second, first))
        )

    def _jsonl(self) -> Iterator[tuple[pa.Array, ...]]:
        (file,) = self.input.files
        names: list[str] = []
        for lines in read_lines(file):
            self._lose(LONG_LINE, file, [lines.first] * lines.too_long)
            rows = []
            for number, line in enumerate(lines.split(), lines.first):
                record = _record(line)
                if record and not names:
                    names = [*choose_columns(list(record), self.input.columns, self.pair, file.location)]
                    names += [name for name in ("l1", "l2") if name in record]
                if record and all(isinstance(record.get(name), str) for name in names):
                    rows.append(record)
                elif line.strip():
                    self._lose(BAD_RECORD, file, [number])
            if rows:
                table = pa.table({name: [row[name] for row in rows] for name in names})
                yield (
                    self._of_table(table, file)
                    if names[2:] and not self.input.columns
                    else tuple(c.combine_chunks() for c in table.columns[:2])
                )


def _has_third(fields: pa.ListArray) -> np.ndarray:
    last = (
        fields.values.take(np.maximum(fields.offsets.to_numpy()[1:] - 1, 0))
        if len(fields.values)
        else pa.array([""] * len(fields))
    )
    return numbers_of(pc.binary_length(pc.ascii_trim_whitespace(last))) > 0


def _strings(lines: Lines) -> pa.Array:
    return pa.array(["x" * MAX_LINE]) if lines.too_long else lines.strings()


def _record(line: bytes) -> dict[str, Any] | None:
    """With one level of nesting flattened, as in `{"translation": {"en": ...}}`."""
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        return None
    if not isinstance(record, dict):
        return None
    nested = {
        f"{name}.{key}": v for name, value in record.items() if isinstance(value, dict) for key, v in value.items()
    }
    return record | nested


@dataclass(frozen=True)
class _Member(Source):
    """A file in a zip archive."""

    archive: Source
    member: str

    def open_raw(self) -> io.BufferedReader:
        return io.BufferedReader(_Unnamed(zipfile.ZipFile(self.archive.open_raw()).open(self.member)))

    def check_unchanged(self) -> None:
        self.archive.check_unchanged()


class _Unnamed(io.RawIOBase):
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._file.readinto(buffer)  # type: ignore[attr-defined]
