"""The elements of a chunk of TMX. lxml judges whatever is unusual, and rewrites what is not in the plain form."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from lxml import etree

from paracrawl_builder.core.text.urls import url_keys
from paracrawl_builder.errors import InputError
from paracrawl_builder.files.plain_xml import has_plain_characters
from paracrawl_builder.sources.tmx.chunks import Chunk, Envelope, holds_document_end, unit_starts
from paracrawl_builder.sources.tmx.plain import plain_elements

MAX_URLS = 5_000_000  # for one side
_MOST_VARIANTS, _MOST_OTHER_PARTS = 1000, 100_000  # of a very long unit
_PARTS_AT_ONCE = 8  # into which a chunk with an error is cut, to find the unit that has it

# bpt, ept, it, ph and ut hold markup of the original file, not text. One that stands for a break leaves a space.
_TO_PLAIN = rb"""
<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform" xmlns:re="http://exslt.org/regular-expressions">
  <variable name="code" select="'^(bpt|ept|it|ph|ut)$'"/>
  <variable name="break-type" select="'^(x-)?(lb|pb|cb|br|tab|nbsp|(line|page|column|para)?-?break|(soft-?)?return)$'"/>
  <variable name="break-code" select="concat(
    '^\s+$|&lt;/?(\w+:)?(br|lb|cr|hr|p|div|li|tr|td|th|h[1-6]|tab|line-?break)[\s/>]',
    '|&amp;(nbsp|#160|#x?0*(9|10|13|a|d|a0));|\\(n|r|t|par|line|tab|page)\b')"/>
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
      <variable name="seg" select="*[local-name() = 'seg'][1]"/>
      <variable name="text"><apply-templates select="$seg"/></variable>
      <variable name="breaks"><apply-templates select="$seg//*[re:test(local-name(), $code)]"/></variable>
      <if test="string($text)">
        <element name="seg" namespace="">
          <choose>
            <when test="string($breaks)"><value-of select="normalize-space($text)"/></when>
            <otherwise><value-of select="$text"/></otherwise>
          </choose>
        </element>
      </if>
    </element>
  </template>
  <template match="*" mode="prop">
    <element name="prop" namespace="">
      <attribute name="type"><value-of select="@type"/></attribute><value-of select="."/>
    </element>
  </template>
  <template match="*[contains(' bpt ept it ph ut ', concat(' ', local-name(), ' '))]">
    <if test="re:test(string(@type), $break-type, 'i') or re:test(string(), $break-code, 'i')"><text> </text></if>
  </template>
</stylesheet>
"""


class LongUnit(NamedTuple):
    """A unit with millions of URLs. Most are hashed as they come, and are not among its elements."""

    elements: pa.RecordBatch
    more_urls: dict[int, np.ndarray]  # their keys, by the number of the variant


class _Nothing:
    """With this target, lxml checks a document and builds no tree."""

    def close(self) -> None:
        pass


class ElementReader:
    """Gives batches as `plain_elements` does. `ill_formed` is told where each unit is that had to be skipped."""

    def __init__(self, envelope: Envelope, label: str, ill_formed: Callable[[str], None]) -> None:
        self._envelope, self._label, self._ill_formed = envelope, label, ill_formed
        self._checker = etree.XMLParser(target=_Nothing(), **envelope.parser_options())
        self._parser = etree.XMLParser(**envelope.parser_options())
        self._to_plain = etree.XSLT(etree.XML(_TO_PLAIN), access_control=etree.XSLTAccessControl.DENY_ALL)

    def read(self, data: bytes, line: int) -> Iterator[pa.RecordBatch]:
        try:
            elements = self._of_plain_form(data) if self._envelope.is_plain else None
            if elements is None:
                elements = self._of_tree(self._parsed(data, self._parser))
        except etree.XMLSyntaxError as error:
            yield from self._read_in_parts(data, line, error)
        else:
            yield elements

    def _of_plain_form(self, data: bytes) -> pa.RecordBatch | None:
        if not has_plain_characters(data):
            self._parsed(data, self._checker)
        return plain_elements(data)

    def _parsed(self, data: bytes, parser: etree.XMLParser) -> etree._Element:
        return etree.fromstring(b"".join((self._envelope.head, data, self._envelope.tail)), parser)

    def _of_tree(self, tree: etree._Element) -> pa.RecordBatch:
        return plain_elements(bytes(self._to_plain(tree)))

    def _read_in_parts(self, data: bytes, line: int, error: etree.XMLSyntaxError) -> Iterator[pa.RecordBatch]:
        """So that a unit that is not well-formed costs only itself."""
        starts = unit_starts(data)
        if len(starts) > 1:
            cuts = starts[1 :: max(len(starts) // _PARTS_AT_ONCE, 1)]
            for start, end in pairwise([0, *cuts, len(data)]):
                yield from self.read(data[start:end], line)
                line += data.count(b"\n", start, end)
        elif holds_document_end(data):
            raise InputError(f"{self._label}, line {line:,}: a second document begins. Give one TMX file at a time.")
        else:
            self._note(line, error)

    def _note(self, line: int, error: etree.XMLSyntaxError) -> None:
        line += max((error.lineno or 0) - 1 - self._envelope.head.count(b"\n"), 0)
        cause = re.sub(r",? line \d+(, column \d+)?", "", str(error.msg)).strip()[:100]
        self._ill_formed(f"{self._label}, line {line:,} ({cause})")

    def read_long(self, first: Chunk, later: Iterator[Chunk]) -> LongUnit | None:
        """Takes the rest of the unit's pieces from `later`, even if it is not well-formed."""
        pieces = _until_unit_ends(chain([first], later))
        parser = etree.XMLPullParser(("start",), tag="{*}tuv", **self._envelope.parser_options())
        variants: list[etree._Element] = []
        keys: dict[int, list[np.ndarray]] = defaultdict(list)
        try:
            parser.feed(self._envelope.head)
            for piece in pieces:
                parser.feed(piece)
                variants += [variant for _, variant in parser.read_events()]
                for number, variant in enumerate(variants):
                    urls = _taken_urls(variant)
                    if sum(map(len, keys[number])) <= MAX_URLS:
                        keys[number].append(url_keys(urls))
                if not 0 < len(variants) <= _MOST_VARIANTS or sum(map(len, variants)) > _MOST_OTHER_PARTS:
                    raise etree.XMLSyntaxError("megabytes of elements that are no URLs", None, 0, 0)
            parser.feed(self._envelope.tail)
            return LongUnit(self._of_tree(parser.close()), {n: np.concatenate(each) for n, each in keys.items()})
        except etree.XMLSyntaxError as error:
            self._note(first.line, error)
            for _ in pieces:
                pass
            return None


def _until_unit_ends(chunks: Iterator[Chunk]) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk.data
        if chunk.ends_unit:
            return


def _taken_urls(variant: etree._Element) -> pa.Array:
    """Removes them from the tree. The first child stays to name the host, and the last may be unfinished."""
    props = [prop for prop in variant[1:-1] if prop.get(b"type") == "source-document"]
    urls = pa.array([prop.text for prop in props], pa.string())
    for prop in props:
        variant.remove(prop)
    return urls
