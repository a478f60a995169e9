"""Slicing elements out of the *plain form* of TMX, without Python touching any one of them.

It is what Bitextor writes: UTF-8, with `<tu tuid="…">`, `<tuv xml:lang="…">`, `<prop type="…">text</prop>` and
`<seg>text</seg>`, and nothing else. Apart from their ids, its tags are of a dozen spellings, and each is read once.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import stringzilla
from lxml import etree

from paracrawl_builder.core.arrays import bytes_of, is_utf8, matching, positions_of, slices_of, values_of
from paracrawl_builder.core.text.tokens import starting_with


class Element:
    """The kinds. The text of a unit is its id, and that of a variant its language."""

    IGNORED, UNIT, VARIANT, SEGMENT, URL, COLLECTION, SCORE = range(7)


_PROPS = {b"source-document": Element.URL, b"collection": Element.COLLECTION}
_PROPS |= dict.fromkeys([b"score-bicleaner", b"score-bicleaner-ai", b"bicleaner"], Element.SCORE)
_BEFORE_ID, _BEFORE_LANGUAGE = b'<tu tuid="', b'<tuv xml:lang="'
# Each tag stands for a letter: a capital if it opens, and a digit if it is an empty unit or variant.
_CLOSING_LETTERS = {b"</tu>": "u", b"</tuv>": "v", b"</prop>": "p", b"</seg>": "s"}
_NESTING = "^(1|U(Pp|2|V(Pp|Ss)*v)*u)*$"
_ENTITIES = {"lt": "<", "gt": ">", "quot": '"', "apos": "'", "amp": "&"}  # amp must be last
_CONTROLS = bytes(code for code in range(32) if code not in b"\t\n\r")
_FORBIDDEN = (b"]]>", "\ufffe".encode(), "\uffff".encode())


def has_plain_characters(data: bytes) -> bool:
    """If so, and if it is in the plain form, it is well-formed. Otherwise that takes a parser to tell."""
    if stringzilla.find_first_of(data, _CONTROLS) >= 0 or any(stringzilla.contains(data, each) for each in _FORBIDDEN):
        return False
    ampersands, text = positions_of("&", data), np.frombuffer(data, np.uint8)
    entities = sum(len(starting_with(text, ampersands, f"&{name};".encode())) for name in _ENTITIES)
    return entities == len(ampersands) and is_utf8(data)


class _Tag(NamedTuple):
    letter: int  # in `_NESTING`
    kind: int = Element.IGNORED
    language_size: int = 0


@lru_cache(maxsize=1024)
def _read_tag(tag: bytes) -> _Tag:
    """That of a unit with an id comes without its beginning, up to the quote that ends the id."""
    if tag in _CLOSING_LETTERS:
        return _Tag(ord(_CLOSING_LETTERS[tag]))
    whole, is_empty = _BEFORE_ID + tag if tag.startswith(b'"') else tag, tag.endswith(b"/>")
    try:
        etree.fromstring(whole if is_empty else whole[:-1] + b"/>")
    except etree.XMLSyntaxError:
        return _Tag(ord("?"))
    if tag.startswith(b'"') or tag in (b"<tu>", b"<tu/>"):
        return _Tag(ord("1" if is_empty else "U"), Element.UNIT)
    if tag.startswith(_BEFORE_LANGUAGE):
        return _Tag(ord("2" if is_empty else "V"), Element.VARIANT, tag.removeprefix(_BEFORE_LANGUAGE).index(b'"'))
    if prop := re.fullmatch(rb'<prop type="([^"]*)">', tag):
        return _Tag(ord("P"), _PROPS.get(prop[1], Element.IGNORED))
    return _Tag(ord("S"), Element.SEGMENT) if tag == b"<seg>" else _Tag(ord("?"))


def plain_elements(data: bytes) -> pa.RecordBatch | None:
    """Rows of (kind, text), or None unless the data is in the plain form. Its characters and entities must be legal.

    <tu tuid="7"><tuv xml:lang="en"><seg>A &amp; B</seg></tuv></tu>
    gives (UNIT, "7"), (VARIANT, "en") and (SEGMENT, "A & B").
    """
    if stringzilla.contains(data, b"\r"):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    text, tag_start = np.frombuffer(data, np.uint8), positions_of("<", data)
    tag_end = _tag_ends(data, tag_start)
    if tag_end is None:
        return None
    short_names = tag_start[np.flatnonzero(text.take(tag_start + len("<tu"), mode="clip") == ord(" "))]
    with_id = np.searchsorted(tag_start, starting_with(text, short_names, _BEFORE_ID))
    id_start, spelt_from = tag_start[with_id] + len(_BEFORE_ID), tag_start.copy()

    id_end = id_start + pc.find_substring(slices_of(data, id_start, tag_end[with_id]), '"').to_numpy()
    if (id_end < id_start).any():
        return None
    spelt_from[with_id] = id_end

    spellings = slices_of(data, spelt_from, tag_end).dictionary_encode()
    tags = np.array([_read_tag(each) for each in values_of(spellings.dictionary)], np.int64).reshape(-1, 3)
    (letters, kinds, language_sizes), spelling = tags.T, spellings.indices.to_numpy()
    if not matching(pa.array([letters.astype(np.uint8).take(spelling).tobytes()]), _NESTING)[0]:
        return None

    kinds = kinds.astype(np.int8).take(spelling)
    rows = np.flatnonzero(kinds != Element.IGNORED)
    kinds, start, end = kinds.take(rows), tag_end.take(rows), tag_start.take(rows + 1, mode="clip")
    units, variants = np.flatnonzero(kinds == Element.UNIT), np.flatnonzero(kinds == Element.VARIANT)
    end[units] = start[units]
    with_id = np.searchsorted(rows, with_id)
    start[with_id], end[with_id] = id_start, id_end
    start[variants] = tag_start[rows[variants]] + len(_BEFORE_LANGUAGE)
    end[variants] = start[variants] + language_sizes[spelling[rows[variants]]]
    return pa.record_batch({"kind": kinds, "text": _unescaped(slices_of(data, start, end))})


def _tag_ends(data: bytes, starts: np.ndarray) -> np.ndarray | None:
    """None if a tag begins before the last has ended."""
    ends = positions_of(">", data) + 1
    if len(ends) > len(starts):  # a text may hold that sign as it is
        ends = ends.take(np.searchsorted(ends, starts, "right"), mode="clip")
    are_apart = len(ends) == len(starts) and (starts < ends).all() and (ends[:-1] <= starts[1:]).all()
    return ends if are_apart else None


def _unescaped(texts: pa.Array) -> pa.Array:
    data, bounds = bytes_of(texts)
    escaped = np.unique(np.searchsorted(bounds, positions_of("&", data), "right") - 1)
    if not len(escaped):
        return texts
    some = texts.take(escaped)
    if pc.match_substring(some, "&#").true_count:
        some = pa.array([re.sub(r"&(#?\w+);", _character, text) for text in some.to_pylist()])
    else:
        for name, character in _ENTITIES.items():
            some = pc.replace_substring(some, f"&{name};", character)
    rows = np.arange(len(texts))
    rows[escaped] = len(texts) + np.arange(len(escaped))
    return pa.concat_arrays([texts, some]).take(rows)


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    if name.startswith("#"):
        return chr(int(name[2:], 16) if name.startswith("#x") else int(name[1:]))
    return _ENTITIES[name]
