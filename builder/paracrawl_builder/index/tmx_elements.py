"""The elements of a chunk of TMX, as columns, without Python touching any one of them.

lxml decides what is well-formed. The text is then sliced out of the *plain form*, which is what Bitextor writes:
UTF-8, `<tu tuid="…">`, `<tuv xml:lang="…">`, `<prop type="…">text</prop>` and `<seg>text</seg>`, and nothing else.
Any other chunk is first rewritten in that form by lxml.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import stringzilla
from lxml import etree

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.batches import slices_of
from paracrawl_builder.index.tmx_chunks import Chunk, Envelope, holds_document_end, unit_starts
from paracrawl_builder.index.urls import url_keys

UNIT, VARIANT, SEGMENT, URL, COLLECTION, SCORE = range(1, 7)
_TAGS = ((b'<tu tuid="', UNIT), (b"<tu>", UNIT), (b"<tu/>", UNIT), (b'<tuv xml:lang="', VARIANT), (b"<seg>", SEGMENT))
_PROPS = {
    b"source-document": URL,
    b"collection": COLLECTION,
    b"score-bicleaner": SCORE,
    b"score-bicleaner-ai": SCORE,
    b"bicleaner": SCORE,
}
MAX_URLS = 5_000_000  # for one side
_MOST_OTHER_PARTS = 100_000

# bpt, ept, it, ph and ut hold markup of the original file, not text.
_TO_PLAIN = b"""
<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
  <output encoding="utf-8" omit-xml-declaration="yes"/>
  <template match="/"><apply-templates select="*/*[last()]/*[local-name() = 'tu']" mode="unit"/></template>
  <template match="*" mode="unit">
    <element name="tu" namespace="">
      <copy-of select="@tuid"/>
      <apply-templates select="*[local-name() = 'prop'][string()]" mode="prop"/>
      <apply-templates select="*[local-name() = 'tuv']" mode="variant"/>
    </element>
  </template>
  <template match="*" mode="variant">
    <element name="tuv" namespace="">
      <attribute name="xml:lang"><value-of select="@xml:lang | @lang"/></attribute>
      <apply-templates select="*[local-name() = 'prop'][string()]" mode="prop"/>
      <variable name="text"><apply-templates select="*[local-name() = 'seg'][1]"/></variable>
      <if test="string($text)"><element name="seg" namespace=""><value-of select="$text"/></element></if>
    </element>
  </template>
  <template match="*" mode="prop">
    <element name="prop" namespace="">
      <attribute name="type"><value-of select="@type"/></attribute><value-of select="."/>
    </element>
  </template>
  <template match="*[contains(' bpt ept it ph ut ', concat(' ', local-name(), ' '))]"/>
</stylesheet>
"""
_ENTITIES = {"lt": "<", "gt": ">", "quot": '"', "apos": "'", "amp": "&"}


class _Nothing:
    """With this target, lxml checks a document and builds no tree."""

    def close(self) -> None:
        pass


class ElementReader:
    """Gives batches of (kind, text) in document order. A unit's text is its id, and a variant's its language."""

    def __init__(self, envelope: Envelope, label: str) -> None:
        self._envelope, self._label = envelope, label
        self._checker = etree.XMLParser(target=_Nothing(), **envelope.parser_options())
        self._parser = etree.XMLParser(**envelope.parser_options())
        self.ill_formed: list[str] = []  # where; for the caller to take away

    @cached_property
    def _to_plain(self) -> etree.XSLT:
        return etree.XSLT(etree.XML(_TO_PLAIN), access_control=etree.XSLTAccessControl.DENY_ALL)

    def read(self, data: bytes, line: int) -> Iterator[pa.RecordBatch]:
        """A unit that is not well-formed costs only itself."""
        document = b"".join((self._envelope.head, data, self._envelope.tail))
        try:
            etree.fromstring(document, self._checker)
            elements = _sliced(data) if self._envelope.is_plain else None
            elements = self._of_tree(etree.fromstring(document, self._parser)) if elements is None else elements
        except etree.XMLSyntaxError as error:
            yield from self._read_parts(data, line, error)
        else:
            yield elements

    def _of_tree(self, tree: etree._Element) -> pa.RecordBatch:
        return _sliced(bytes(self._to_plain(tree)))

    def _read_parts(self, data: bytes, line: int, error: etree.XMLSyntaxError) -> Iterator[pa.RecordBatch]:
        starts = unit_starts(data)
        if len(starts) > 1:
            for start, end in pairwise([0, *starts[1 :: max(len(starts) // 8, 1)], len(data)]):
                yield from self.read(data[start:end], line)
                line += data.count(b"\n", start, end)
        elif holds_document_end(data):
            raise InputError(f"{self._label}, line {line:,}: a second document begins. Give one TMX file at a time.")
        else:
            self._note(line, error)

    def _note(self, line: int, error: etree.XMLSyntaxError) -> None:
        line += max((error.lineno or 0) - 1 - self._envelope.head.count(b"\n"), 0)
        cause = re.sub(r",? line \d+(, column \d+)?", "", str(error.msg)).strip()[:100]
        self.ill_formed.append(f"{self._label}, line {line:,} ({cause})")

    def read_long(
        self, first: Chunk, later: Iterator[Chunk]
    ) -> tuple[list[pa.RecordBatch], dict[int, list[np.ndarray]]]:
        """A unit with millions of URLs. Most are hashed as they come, and returned apart, by variant."""
        parser = etree.XMLPullParser(("start",), tag="{*}tuv", **self._envelope.parser_options())
        variants: list[etree._Element] = []
        keys: dict[int, list[np.ndarray]] = {}
        chunk = first
        try:
            parser.feed(self._envelope.head)
            for chunk in chain([first], later):
                parser.feed(chunk.data)
                variants += [variant for _, variant in parser.read_events()]
                for number, variant in enumerate(variants):
                    # The first stays to name the host, and the last may be unfinished.
                    props = [prop for prop in variant[1:-1] if prop.get(b"type") == "source-document"]
                    if sum(map(len, keys.setdefault(number, []))) <= MAX_URLS:
                        keys[number].append(url_keys(pa.array([prop.text for prop in props], pa.string())))
                    for prop in props:
                        variant.remove(prop)
                if not variants or len(variants) * 100 + sum(map(len, variants)) > _MOST_OTHER_PARTS:
                    raise etree.XMLSyntaxError("megabytes of elements that are no URLs", None, 0, 0)
                if chunk.ends_unit:
                    break
            parser.feed(self._envelope.tail)
            return [self._of_tree(parser.close())], keys
        except etree.XMLSyntaxError as error:
            self._note(first.line, error)
            while not chunk.ends_unit:
                chunk = next(later)
            return [], {}


def _sliced(data: bytes) -> pa.RecordBatch | None:
    """None unless the data, which must be well-formed, is in the plain form."""
    if stringzilla.find(data, b"\r") >= 0:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    data += b"</" + b" " * 48
    text = np.frombuffer(data, np.uint8)
    words = np.ndarray(len(data) - 7, "<u8", data, strides=1)  # the eight bytes from each position on
    tags = np.flatnonzero(text == ord("<"))
    closes = text[tags + 1] == ord("/")
    opening = np.flatnonzero(~closes)
    starts, heads = tags[opening], words[tags[opening]]

    def fits(found: np.ndarray, part: bytes) -> np.ndarray:
        return found & np.uint64((1 << 8 * len(part)) - 1) == np.uint64(int.from_bytes(part, "little"))

    def narrowed(rows: np.ndarray, rest: bytes, offset: int) -> np.ndarray:
        """Those of the tags that go on with these bytes."""
        for first in range(0, len(rest) if len(rows) else 0, 8):
            rows = rows[fits(words[starts[rows] + (offset + first)], rest[first : first + 8])]
        return rows

    def beginning(prefix: bytes) -> np.ndarray:
        return narrowed(np.flatnonzero(fits(heads, prefix[:8])), prefix[8:], 8)

    kinds, begin = np.zeros(len(starts), np.int8), starts.copy()
    props, named = beginning(b'<prop type="'), 0
    found = [(beginning(tag), kind, len(tag)) for tag, kind in _TAGS]
    initials = text[starts[props] + 12]
    found += [
        (narrowed(props[initials == name[0]], name + b'"', 12), kind, len(name) + 14) for name, kind in _PROPS.items()
    ]
    for number, (rows, kind, length) in enumerate(found):
        kinds[rows], begin[rows] = kind, starts[rows] + length
        named += len(rows) * (number < len(_TAGS))
    has_text = np.flatnonzero(kinds >= SEGMENT)
    if (
        named + len(props) < len(starts)
        or not (closes[opening[has_text] + 1] & (text[begin[has_text] - 1] == ord(">"))).all()
    ):
        return None
    end = np.where(kinds >= SEGMENT, tags[opening + 1], begin)
    quoted = np.flatnonzero((kinds > 0) & (kinds < SEGMENT) & (text[begin - 1] == ord('"')))
    while len(quoted := quoted[text[end[quoted]] != ord('"')]):
        end[quoted] += 1
    rows = np.flatnonzero(kinds)
    texts = _unescaped(slices_of(data, begin[rows], end[rows]))
    return pa.record_batch([kinds[rows], texts], names=["kind", "text"])


def _unescaped(texts: pa.Array) -> pa.Array:
    ampersands = np.flatnonzero(np.frombuffer(texts.buffers()[2] or b"", np.uint8) == ord("&"))
    if not len(ampersands):
        return texts
    bounds = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1)
    rows = np.arange(len(texts))
    escaped = np.flatnonzero(np.diff(np.searchsorted(ampersands, bounds)))
    some = texts.take(escaped)
    if pc.match_substring(some, "&#").true_count:
        some = pa.array([re.sub(r"&(#?\w+);", _character, text) for text in some.to_pylist()])
    else:
        for name, character in _ENTITIES.items():
            some = pc.replace_substring(some, f"&{name};", character)
    rows[escaped] = len(texts) + np.arange(len(escaped))
    return pa.concat_arrays([texts, some]).take(rows)


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    return chr(int(name[2:], 16) if name[:2] == "#x" else int(name[1:])) if name[0] == "#" else _ENTITIES[name]
