"""Slicing elements out of the *plain form* of TMX, without Python touching any one of them.

It is what Bitextor writes: UTF-8, with `<tu tuid="…">`, `<tuv xml:lang="…">`, `<prop type="…">text</prop>` and
`<seg>text</seg>`, and nothing else.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import stringzilla

from paracrawl_builder.core.arrays import bytes_of, positions_of, slices_of


class Element:
    """The kinds. The text of a unit is its id, and that of a variant its language."""

    IGNORED, UNIT, VARIANT, SEGMENT, URL, COLLECTION, SCORE = range(7)


_PROP = b'<prop type="'
_WITHOUT_TEXT = {b"<tu>": Element.UNIT, b"<tu/>": Element.UNIT}
_TEXT_IN_QUOTES = {b'<tu tuid="': Element.UNIT, b'<tuv xml:lang="': Element.VARIANT}
_TEXT_AS_CONTENT = {  # each of these must go on with ">"
    b"<seg": Element.SEGMENT,
    _PROP + b'source-document"': Element.URL,
    _PROP + b'collection"': Element.COLLECTION,
    _PROP + b'score-bicleaner"': Element.SCORE,
    _PROP + b'score-bicleaner-ai"': Element.SCORE,
    _PROP + b'bicleaner"': Element.SCORE,
}
_WORD, _LONGEST_PREFIX = 8, 32  # bytes
_ENTITIES = {"lt": "<", "gt": ">", "quot": '"', "apos": "'", "amp": "&"}  # amp must be last


class _OpeningTags:
    def __init__(self, data: bytes) -> None:
        self.data = data + b"</" + b" " * _LONGEST_PREFIX  # so that every tag has a next one, and room to compare
        self.text = np.frombuffer(self.data, np.uint8)
        every_tag = positions_of("<", self.data)
        is_closing = self.text[every_tag + 1] == ord("/")
        opening = np.flatnonzero(~is_closing)
        self.start, self.next_tag = every_tag[opening], every_tag[opening + 1]
        self.has_no_children = is_closing[opening + 1]
        # Tags are compared eight bytes at a time, as numbers.
        word_at = np.ndarray(len(self.data) - _WORD + 1, "<u8", self.data, strides=1)
        self._words = [word_at[self.start + offset] for offset in range(0, _LONGEST_PREFIX, _WORD)]

    def beginning_with(self, prefix: bytes) -> np.ndarray:
        fits = np.ones(len(self.start), bool)
        for words, offset in zip(self._words, range(0, len(prefix), _WORD), strict=False):
            part = prefix[offset : offset + _WORD]
            mask, wanted = (np.uint64(int.from_bytes(each, "little")) for each in (b"\xff" * len(part), part))
            fits &= (words & mask) == wanted
        return np.flatnonzero(fits)

    def next_quote(self, positions: np.ndarray) -> np.ndarray:
        positions, searching = positions.copy(), np.arange(len(positions))
        while len(searching := searching[self.text[positions[searching]] != ord('"')]):
            positions[searching] += 1
        return positions


def plain_elements(data: bytes) -> pa.RecordBatch | None:
    """Rows of (kind, text), or None unless the data, which must be well-formed, is in the plain form.

    <tu tuid="7"><tuv xml:lang="en"><seg>A &amp; B</seg></tuv></tu>
    gives (UNIT, "7"), (VARIANT, "en") and (SEGMENT, "A & B").
    """
    if stringzilla.find(data, b"\r") >= 0:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    tags = _OpeningTags(data)
    kinds, start, end = np.zeros(len(tags.start), np.int8), tags.start.copy(), tags.start.copy()
    for prefix, kind in _WITHOUT_TEXT.items():
        kinds[tags.beginning_with(prefix)] = kind
    for prefix, kind in _TEXT_IN_QUOTES.items():
        rows = tags.beginning_with(prefix)
        kinds[rows], start[rows] = kind, tags.start[rows] + len(prefix)
        end[rows] = tags.next_quote(start[rows])
    for prefix, kind in _TEXT_AS_CONTENT.items():
        rows = tags.beginning_with(prefix)
        tag_end = tags.start[rows] + len(prefix)
        if not (tags.has_no_children[rows] & (tags.text[tag_end] == ord(">"))).all():
            return None
        kinds[rows], start[rows], end[rows] = kind, tag_end + 1, tags.next_tag[rows]
    is_known = kinds != Element.IGNORED
    rows = np.flatnonzero(is_known)
    is_known[tags.beginning_with(_PROP)] = True
    if not is_known.all():
        return None
    return pa.record_batch({"kind": kinds[rows], "text": _unescaped(slices_of(tags.data, start[rows], end[rows]))})


def _unescaped(texts: pa.Array) -> pa.Array:
    data, bounds = bytes_of(texts)
    escaped = np.flatnonzero(np.diff(np.searchsorted(positions_of("&", data), bounds)))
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
