"""XML as programs write it, read without Python touching any one element.

It is UTF-8 with elements and text alone. Apart from ids, its tags are of a few spellings, and each is parsed once.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import stringzilla
from lxml import etree

from paracrawl_builder.core.arrays import bytes_of, is_utf8, matching, positions_of, slices_of, values_of
from paracrawl_builder.core.text.tokens import starting_with

_ENTITIES = {"lt": "<", "gt": ">", "quot": '"', "apos": "'", "amp": "&"}  # amp must be last
_CONTROLS = bytes(code for code in range(32) if code not in b"\t\n\r")
_FORBIDDEN = (b"]]>", "\ufffe".encode(), "\uffff".encode())


def has_plain_characters(data: bytes) -> bool:
    """If so, and if its tags are in order, it is well-formed. Otherwise that takes a parser to tell."""
    if stringzilla.find_first_of(data, _CONTROLS) >= 0 or any(stringzilla.contains(data, each) for each in _FORBIDDEN):
        return False
    ampersands, text = positions_of("&", data), np.frombuffer(data, np.uint8)
    entities = sum(len(starting_with(text, ampersands, f"&{name};".encode())) for name in _ENTITIES)
    return entities == len(ampersands) and is_utf8(data)


class Spelling(NamedTuple):
    text: bytes  # with an empty id
    name: str  # empty if it is no well-formed tag
    attributes: dict[str, str]

    def letter(self, letters: dict[str, str]) -> str:
        """That of its name: as a capital if it opens an element, or `0` for an empty element."""
        if self.name not in letters:
            return "?"
        if self.text.startswith(b"</"):
            return letters[self.name]
        return "0" if self.text.endswith(b"/>") else letters[self.name].upper()


@lru_cache(maxsize=1024)
def _spelling(tag: bytes) -> Spelling:
    if closing := re.fullmatch(rb"</(\w+)>", tag):
        return Spelling(tag, closing[1].decode(), {})
    try:
        element = etree.fromstring(tag if tag.endswith(b"/>") else tag[:-1] + b"/>")
    except etree.XMLSyntaxError:
        return Spelling(tag, "", {})
    return Spelling(tag, element.tag, dict(element.attrib))


@dataclass(frozen=True)
class Tags:
    """All of them, in their order."""

    data: bytes
    start: np.ndarray
    end: np.ndarray
    spellings: list[Spelling]
    numbers: np.ndarray  # of each one's spelling
    with_id: np.ndarray  # the numbers of those that have one
    ids: tuple[np.ndarray, np.ndarray]  # where those start and end

    @classmethod
    def of(cls, data: bytes, before_id: bytes) -> "Tags | None":
        """None if they cannot be told apart. `before_id` is how a tag with an id begins, such as `<tu tuid="`."""
        if stringzilla.contains(data, b"\r"):
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        text, start = np.frombuffer(data, np.uint8), positions_of("<", data)
        if (end := _tag_ends(data, start)) is None:
            return None
        name_is_as_long = text.take(start + before_id.index(b" "), mode="clip") == ord(" ")
        with_id = np.searchsorted(start, starting_with(text, start.compress(name_is_as_long), before_id))
        id_start, spelt_from = start[with_id] + len(before_id), start.copy()
        id_end = id_start + pc.find_substring(slices_of(data, id_start, end[with_id]), '"').to_numpy()
        if (id_end < id_start).any():
            return None
        spelt_from[with_id] = id_end
        distinct = slices_of(data, spelt_from, end).dictionary_encode()
        whole = (before_id + each if each.startswith(b'"') else each for each in values_of(distinct.dictionary))
        return cls(
            data, start, end, list(map(_spelling, whole)), distinct.indices.to_numpy(), with_id, (id_start, id_end)
        )

    def each(self, of_spellings: Sequence[int]) -> np.ndarray:
        """For each tag, the small number that is given for its spelling."""
        return np.array(of_spellings, np.int8).take(self.numbers)

    def follow(self, grammar: str, letters: dict[str, str]) -> bool:
        """Whether their letters do. With {"a": "x", "b": "y"}, `<a><b/></a>` is `X0x`."""
        spelt = self.each([ord(each.letter(letters)) for each in self.spellings])
        return bool(matching(pa.array([spelt.tobytes()]), f"^(?:{grammar})$")[0])

    def contents(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the text after each of these tags starts and ends."""
        return self.end.take(numbers), self.start.take(numbers + 1, mode="clip")

    def texts(self, start: np.ndarray, end: np.ndarray) -> pa.Array:
        """Their entities must be legal."""
        return _unescaped(slices_of(self.data, start, end))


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
