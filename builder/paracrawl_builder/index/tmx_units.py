"""Parsing chunks of a TMX into columns. A unit that is not well-formed costs only itself."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from lxml import etree

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.batches import bounds_of, expand, numbers_of
from paracrawl_builder.index.tmx_chunks import Chunk, Envelope, holds_document_end, unit_starts
from paracrawl_builder.index.urls import NO_URL, hosts_of, keys_of, normalized, url_keys
from paracrawl_builder.names import Pair, language_code
from paracrawl_builder.tasks.tally import KEPT, Tally

UNITS = ("units",)  # the ledger
LANGUAGES = ("TMX languages",)
ILL_FORMED, ONE_SIDED, EMPTY = "not well-formed XML", "a language is missing", "a segment is empty"
LONG_SEGMENT, MANY_URLS = "a segment is too long", "too many URLs"
DAMAGE = (ILL_FORMED, LONG_SEGMENT, MANY_URLS)
MAX_SEGMENT = 1 << 16  # bytes
MAX_URLS = 5_000_000  # for one side
MAX_FAN_OUT = 1 << 32  # a segment's bytes times its URLs: the scratch space that it needs

SIDES = ("source", "target")
UNIT_SCHEMA = pa.schema(
    [("id", pa.string()), ("collection", pa.string()), ("score", pa.float32())]
    + [(side, pa.string()) for side in SIDES]
    + [(f"{side}_urls", pa.list_(pa.int64())) for side in SIDES]  # distinct keys, ascending
    + [(f"{side}_host", pa.string()) for side in SIDES]  # of the first URL
)

_XML_LANG = b"{http://www.w3.org/XML/1998/namespace}lang"
_SCORES = ("score-bicleaner", "score-bicleaner-ai", "bicleaner")
_NUMBER = r"^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"
_INLINE_CODES = ("bpt", "ept", "it", "ph", "ut")  # hold markup of the original file, not text


@dataclass
class _Found:
    """The elements of some units, as flat lists: Python touches each element once and NumPy does the rest."""

    ids: list[str | None] = field(default_factory=list)
    collections: list[str | None] = field(default_factory=list)
    scores: list[str | None] = field(default_factory=list)
    first_variants: list[int] = field(default_factory=list)
    languages: list[str | None] = field(default_factory=list)
    segments: list[str | None] = field(default_factory=list)
    first_urls: list[int] = field(default_factory=list)
    urls: list[str | None] = field(default_factory=list)
    more_urls: dict[int, list[np.ndarray]] = field(default_factory=dict)  # keys, by variant, of a very long unit
    chunks: list[tuple[int, int]] = field(default_factory=list)  # first unit and first line of each


class UnitParser:
    def __init__(self, envelope: Envelope, pair: Pair, label: str, tally: Tally) -> None:
        self._envelope, self._pair, self._label, self._tally = envelope, pair, label, tally
        self._parser = etree.XMLParser(**envelope.parser_options())
        # Dropping the indentation is quicker, but would drop a space between two inline elements too.
        self._quick_parser = etree.XMLParser(remove_blank_text=True, **envelope.parser_options())
        self._tags = tuple(envelope.namespace + name for name in ("tu", "tuv", "prop", "seg"))

    def batches(self, chunks: Iterable[Chunk], size: int = 4 << 20) -> Iterator[pa.RecordBatch]:
        """The units that have both languages, in `UNIT_SCHEMA`, a batch for about `size` bytes of XML."""
        found, held, chunks = _Found(), 0, iter(chunks)
        for chunk in chunks:
            found.chunks.append((len(found.ids), chunk.line))
            if chunk.ends_unit:
                self._parse(chunk.data, chunk.line, found)
            else:
                self._parse_long(chunk, chunks, found)
            held += len(chunk.data) if chunk.ends_unit else size
            if held >= size:
                yield self._columns(found)
                found, held = _Found(), 0
        if found.ids:
            yield self._columns(found)

    def _parse(self, data: bytes, line: int, found: _Found) -> None:
        document = b"".join((self._envelope.head, data, self._envelope.tail))
        try:
            body = etree.fromstring(document, self._quick_parser)[-1]
        except etree.XMLSyntaxError as error:
            self._parse_halves(data, line, found, error)
            return
        first = len(found.segments)
        if mixed := self._collect(body, found):
            variants = list(etree.fromstring(document, self._parser)[-1].iter(self._tags[1]))
            for number in mixed:
                found.segments[number] = self._mixed_text(variants[number - first])

    def _parse_halves(self, data: bytes, line: int, found: _Found, error: etree.XMLSyntaxError) -> None:
        starts = unit_starts(data)
        if len(starts) > 1:
            cuts = [0, *starts[1 :: max(len(starts) // 8, 1)], len(data)]
            for start, end in pairwise(cuts):
                self._parse(data[start:end], line, found)
                line += data.count(b"\n", start, end)
        elif holds_document_end(data):
            raise InputError(f"{self._label}, line {line:,}: a second document begins. Give one TMX file at a time.")
        else:
            self._ill_formed(line, error)

    def _ill_formed(self, line: int, error: etree.XMLSyntaxError) -> None:
        line += max((error.lineno or 0) - 1 - self._envelope.head.count(b"\n"), 0)
        cause = re.sub(r",? line \d+(, column \d+)?", "", str(error.msg)).strip()[:100]
        self._tally.damaged(UNITS, ILL_FORMED, f"{self._label}, line {line:,} ({cause})")

    def _parse_long(self, first: Chunk, later: Iterator[Chunk], found: _Found) -> None:
        """A unit with millions of URLs: after each piece, its URLs are hashed and taken out of the tree."""
        parser = etree.XMLPullParser(("start",), tag=self._tags[1], **self._envelope.parser_options())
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
                    taken = keys.setdefault(len(found.segments) + number, [])
                    if sum(map(len, taken)) <= MAX_URLS:
                        taken.append(url_keys(pa.array([prop.text for prop in props], pa.string())))
                    for prop in props:
                        variant.remove(prop)
                if len(variants) > 1000 or sum(map(len, variants)) > 100_000:
                    raise InputError(
                        f"{self._label}, line {first.line:,}: a unit of over 100,000 parts that are no URLs"
                    )
                if chunk.ends_unit:
                    break
            parser.feed(self._envelope.tail)
            body = parser.close()[-1]
        except etree.XMLSyntaxError as error:
            self._ill_formed(first.line, error)
            while not chunk.ends_unit:
                chunk = next(later)
            return
        found.more_urls.update(keys)
        first_variant = len(found.segments)
        for number in self._collect(body, found):
            found.segments[number] = self._mixed_text(variants[number - first_variant])

    def _collect(self, body: etree._Element, found: _Found) -> list[int]:
        """The hot loop. Returns the variants whose segment holds inline elements."""
        tu, tuv, prop, seg = self._tags
        ids, collections, scores, first_variants = found.ids, found.collections, found.scores, found.first_variants
        languages, segments, first_urls, urls = found.languages, found.segments, found.first_urls, found.urls
        mixed, in_unit, in_variant = [], False, False
        for element in body.iter():
            tag = element.tag
            if tag == prop:
                kind = element.get(b"type")
                if in_variant:
                    if kind == "source-document":
                        urls.append(element.text)
                elif kind == "collection" and in_unit:
                    collections[-1] = element.text
                elif kind in _SCORES and in_unit:
                    scores[-1] = element.text
            elif tag == tuv:
                in_variant = True
                languages.append(element.get(_XML_LANG) or element.get(b"lang"))
                segments.append(None)
                first_urls.append(len(urls))
            elif tag == seg and in_variant:
                segments[-1] = element.text
                if len(element):
                    mixed.append(len(segments) - 1)
            elif tag == tu:
                in_unit, in_variant = True, False
                ids.append(element.get(b"tuid"))
                collections.append(None)
                scores.append(None)
                first_variants.append(len(segments))
        return mixed

    def _mixed_text(self, variant: etree._Element) -> str:
        for segment in variant.iter(self._tags[3]):
            etree.strip_elements(segment, *(self._envelope.namespace + code for code in _INLINE_CODES), with_tail=False)
            return "".join(segment.itertext())
        return ""

    def _columns(self, found: _Found) -> pa.RecordBatch:
        segments = pc.utf8_trim_whitespace(pc.fill_null(pa.array(found.segments, pa.string()), ""))
        urls = normalized(pa.array(found.urls, pa.string()))
        keys, url_bounds = keys_of(urls), np.array([*found.first_urls, len(urls)])
        url_counts = np.diff(url_bounds)
        for variant, more in found.more_urls.items():
            url_counts[variant] += sum(map(len, more))
        variants = self._choose_variants(found)
        kept = self._usable(found, variants, numbers_of(pc.binary_length(segments)).astype(np.int64), url_counts)
        scores = pa.array(found.scores, pa.string())
        columns = {
            "id": pa.array(found.ids, pa.string()).take(kept),
            "collection": pa.array(found.collections, pa.string()).take(kept),
            "score": _floats(scores).take(kept),
        }
        for side, chosen in zip(SIDES, variants[:, kept], strict=True):
            columns[side] = segments.take(chosen)
            columns[f"{side}_urls"], first = _url_lists(keys, url_bounds, chosen, found.more_urls)
            columns[f"{side}_host"] = hosts_of(pc.fill_null(urls.take(pa.array(first, mask=first < 0)), ""))
        return pa.RecordBatch.from_pydict(columns, UNIT_SCHEMA)

    def _choose_variants(self, found: _Found) -> np.ndarray:
        """For each side and unit, the first variant in that language, or -1."""
        tags = pa.array(found.languages, pa.string()).dictionary_encode(null_encoding="encode")
        numbers = numbers_of(tags.indices)
        codes = np.array([language_code(tag or "") or "unknown" for tag in tags.dictionary.to_pylist()], str)
        for code, count in zip(codes.tolist(), np.bincount(numbers), strict=True):
            self._tally.count(LANGUAGES, code, count)
        bounds = np.array([*found.first_variants, len(numbers)])
        chosen = np.empty((2, len(found.ids)), np.int64)
        for side, language in enumerate(self._pair.languages):
            fitting = np.append(np.flatnonzero((codes == language)[numbers]), len(numbers))
            first = fitting[np.searchsorted(fitting, bounds[:-1])]
            chosen[side] = np.where(first < bounds[1:], first, -1)
        return chosen

    def _usable(self, found: _Found, variants: np.ndarray, sizes: np.ndarray, url_counts: np.ndarray) -> np.ndarray:
        sizes, url_counts = np.append(sizes, 0)[variants], np.append(url_counts, 0)[variants]
        kept = np.ones(len(found.ids), bool)
        for reason, faulty in (
            (ONE_SIDED, variants < 0),
            (EMPTY, sizes == 0),
            (LONG_SEGMENT, sizes > MAX_SEGMENT),
            (MANY_URLS, (url_counts > MAX_URLS) | (url_counts * sizes > MAX_FAN_OUT)),
        ):
            lost = np.flatnonzero(kept & faulty.any(axis=0))
            kept[lost] = False
            if reason not in DAMAGE:
                self._tally.count(UNITS, reason, len(lost))
                continue
            for unit in lost:
                line = max(line for first, line in found.chunks if first <= unit)
                self._tally.damaged(UNITS, reason, f"{self._label}, tuid {found.ids[unit]}, from line {line:,} on")
        self._tally.count(UNITS, KEPT, kept.sum())
        return np.flatnonzero(kept)


def _floats(texts: pa.Array) -> pa.Array:
    try:
        return pc.cast(texts, pa.float32())
    except pa.ArrowInvalid:
        numbers = pc.if_else(pc.match_substring_regex(texts, _NUMBER), pc.utf8_trim_whitespace(texts), None)
        return pc.cast(numbers, pa.float32())


def _url_lists(
    keys: np.ndarray, bounds: np.ndarray, variants: np.ndarray, more: dict[int, list[np.ndarray]]
) -> tuple[pa.Array, np.ndarray]:
    """The distinct URL keys of each variant, and the number of its first real URL or -1."""
    counts = bounds[variants + 1] - bounds[variants]
    numbers, rows = expand(bounds[variants], counts), np.repeat(np.arange(len(variants), dtype=np.int32), counts)
    real = keys[numbers] != NO_URL
    numbers, rows = numbers[real], rows[real]
    first = np.full(len(variants), -1)
    first[rows[::-1]] = numbers[::-1]
    values = keys[numbers]
    order = np.lexsort((values, rows))
    values, rows = values[order], rows[order]
    distinct = np.ones(len(values), bool)
    distinct[1:] = (values[1:] != values[:-1]) | (rows[1:] != rows[:-1])
    values, counts = values[distinct], np.bincount(rows[distinct], minlength=len(variants))
    for row in np.flatnonzero(np.isin(variants, list(more))) if more else ():
        start, end = bounds_of(counts)[row : row + 2]
        merged = np.sort(np.concatenate([[NO_URL], values[start:end], *more[variants[row]]]))
        merged = merged[1:][merged[1:] != merged[:-1]]
        values, counts[row] = np.concatenate([values[:start], merged, values[end:]]), len(merged)
    return pa.ListArray.from_arrays(bounds_of(counts).astype(np.int32), values), first
