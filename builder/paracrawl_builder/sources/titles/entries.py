"""Entries of a titles file: for each language a title, redirects, text links and categories."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import lengths_of, positions_of
from paracrawl_builder.core.text.tokens import as_text
from paracrawl_builder.files.plain_xml import Tags, has_plain_characters
from paracrawl_builder.files.source import Progress, Source
from paracrawl_builder.files.xml import local_name, records, text_of
from paracrawl_builder.sources.titles.reader import language_of

TITLE, REDIRECT, TEXT_LINK, CATEGORY = range(4)  # the kinds of text
_HOLDERS = ("entry", "redirects", "textlinks", "categories")  # by kind: the element that states the language
_ITEMS = ("entry", "redirect", "textlink", "category")
_NO_SIDE, _NO_KIND = -1, -1

_HEAD = re.compile(rb"""(?i)(\xef\xbb\xbf)?(<\?xml version=.1\.0.( encoding=.utf-8.)?\s*\?>)?\s*<translations>""")
_RECORD_END, _TAIL = b"</translation>", b"</translations>"
_LETTERS = dict(zip(["translation", *_HOLDERS, *_ITEMS[1:]], "terxcabd", strict=True))
_GRAMMAR = "(T(Ee|0|R(Aa|0)*r|X(Bb|0)*x|C(Dd|0)*c)*t)*"
_BYTES_AT_ONCE, _RECORDS_AT_ONCE = 2 << 20, 1000


class Names(NamedTuple):
    entry: np.ndarray
    side: np.ndarray
    kind: np.ndarray
    text: pa.Array

    def take(self, rows: np.ndarray) -> "Names":
        return Names(*(column.take(rows) for column in self))

    def where(self, chosen: np.ndarray) -> "Names":
        return self if chosen.all() else self.take(np.flatnonzero(chosen))

    def counts(self, entries: int) -> np.ndarray:
        """For each side, and each of so many entries."""
        return np.bincount(self.side * entries + self.entry, minlength=2 * entries).reshape(2, entries)


class Entries(NamedTuple):
    lines: np.ndarray
    names: Names


def read_entries(
    source: Source, tags: tuple[str, str], kinds: Sequence[int], progress: Progress | None = None
) -> Iterator[Entries]:
    """With their texts of these kinds. From where the file is not plain, a parser takes over, at half the speed."""
    sides, count = {tag.lower(): side for side, tag in enumerate(tags)}, 0
    for entries in _plain_entries(source, sides, kinds, progress):
        if entries is None:
            yield from _parsed_entries(source, sides, kinds, progress, skipped=count)
            return
        count += len(entries.lines)
        yield entries


def _plain_entries(
    source: Source, sides: dict[str, int], kinds: Sequence[int], progress: Progress | None
) -> Iterator[Entries | None]:
    """None for the first piece that is not plain."""
    blocks = source.blocks(progress=progress)
    if not (head := _HEAD.match(data := next(blocks, b""))):
        yield None
        return
    held, line = [data[head.end() :]], 1 + head[0].count(b"\n")
    for block in chain(blocks, [b""]):
        held.append(block)
        if block and sum(map(len, held)) < _BYTES_AT_ONCE:
            continue
        whole, end, rest = b"".join(held).rpartition(_RECORD_END)
        if end or block:
            yield _of_plain_records(whole + end, line, sides, kinds) if end else None
        held, line = [rest], line + len(positions_of("\n", whole))
    if held[0].strip(b" \t\r\n") != _TAIL:
        yield None


def _of_plain_records(data: bytes, line: int, sides: dict[str, int], kinds: Sequence[int]) -> Entries | None:
    tags = Tags.of(data, b'<translation id="') if has_plain_characters(data) else None
    if not tags or not tags.follow(_GRAMMAR, _LETTERS):
        return None
    opened = [each.name if each.letter(_LETTERS).isupper() else "" for each in tags.spellings]
    starts, holders = (
        np.flatnonzero(tags.each([name in names for name in opened])) for names in ({"translation"}, _HOLDERS)
    )
    kind = tags.each([_ITEMS.index(name) if name in [_ITEMS[each] for each in kinds] else _NO_KIND for name in opened])
    side = tags.each([sides.get(language_of(each.attributes).lower(), _NO_SIDE) for each in tags.spellings])
    items = np.flatnonzero(kind != _NO_KIND)
    own_holder = holders[np.searchsorted(holders, items, "right") - 1]
    texts = pc.utf8_trim_whitespace(tags.texts(*tags.contents(items)))
    entry, texts = np.searchsorted(starts, items) - 1, as_text(pc.utf8_split_whitespace(texts), " ")
    names = Names(entry, side[own_holder].astype(np.int64), kind[items], texts)
    lines = line + np.searchsorted(positions_of("\n", tags.data), tags.start[starts])
    return Entries(lines, names.where((names.side != _NO_SIDE) & (lengths_of(texts) > 0)))


def _parsed_entries(
    source: Source, sides: dict[str, int], kinds: Sequence[int], progress: Progress | None, skipped: int
) -> Iterator[Entries]:
    wanted, remaining = (
        {_HOLDERS[kind]: kind for kind in kinds},
        islice(records(source, "translation", progress), skipped, None),
    )
    while True:
        lines, places, texts = list[int](), list[tuple[int, int, int]](), list[str]()
        for number, record in enumerate(islice(remaining, _RECORDS_AT_ONCE)):
            lines.append(record.sourceline)
            for holder in (each for each in record if local_name(each) in wanted):
                kind, side = wanted[local_name(holder)], sides.get(language_of(holder.attrib).lower())
                if side is not None:
                    texts += (own := list(filter(None, map(text_of, [holder] if kind == TITLE else holder))))
                    places += [(number, side, kind)] * len(own)
        if not lines:
            return
        entry, own_sides, own_kinds = np.array(places, np.int64).reshape(-1, 3).T
        yield Entries(np.array(lines), Names(entry, own_sides, own_kinds, pa.array(texts, pa.string())))
