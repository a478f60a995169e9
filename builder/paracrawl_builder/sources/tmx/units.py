"""From a TMX's elements to units: the two sides, chosen by language, with their URLs."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import lengths_of, lists_of, numbers_of, take_or_null
from paracrawl_builder.core.groups import Groups, expand, owners_of, run_bounds
from paracrawl_builder.core.text.urls import NO_URL, hosts_of, keys_of, normal_urls
from paracrawl_builder.engine import KEPT, Tally
from paracrawl_builder.errors import logger
from paracrawl_builder.languages import base_code, distance, language_code, refuse_mixing, side_of
from paracrawl_builder.names import SIDES, Pair
from paracrawl_builder.sources.tmx.chunks import Chunk, Envelope
from paracrawl_builder.sources.tmx.elements import MAX_URLS, ElementReader
from paracrawl_builder.sources.tmx.plain import Element

UNITS = ("units",)  # the ledger
LANGUAGES = ("TMX languages",)
ILL_FORMED, ONE_SIDED, EMPTY = "not well-formed XML", "a language is missing", "a segment is empty"
LONG_SEGMENT, MANY_URLS = "a segment is too long", "too many URLs"
DAMAGE = (ILL_FORMED, LONG_SEGMENT, MANY_URLS)
MAX_SEGMENT = 1 << 16  # bytes
MAX_FAN_OUT = 1 << 32  # a segment's bytes times its URLs: the scratch space that it needs

UNIT_SCHEMA = pa.schema(
    [("id", pa.string()), ("collection", pa.string()), ("score", pa.float32())]
    + [(side, pa.string()) for side in SIDES]
    + [(f"{side}_urls", pa.list_(pa.int64())) for side in SIDES]  # distinct keys, ascending
    + [(f"{side}_host", pa.string()) for side in SIDES]  # of the first URL; null without one
)

_NUMBER = r"^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"


class _Elements:
    """Of whole units, in the document's order. A unit or a variant is followed by what it holds."""

    def __init__(self, batch: pa.RecordBatch) -> None:
        self._kinds, self.texts = batch["kind"].to_numpy(), batch["text"]
        self.units, self.variants, self.urls = map(self._rows_of, (Element.UNIT, Element.VARIANT, Element.URL))
        self.unit_ends = self._next(self.units, self.units + 1)
        self.variant_ends = self._next(np.flatnonzero(self._kinds <= Element.VARIANT), self.variants + 1)

    def _rows_of(self, kind: int) -> np.ndarray:
        return np.flatnonzero(self._kinds == kind)

    def _next(self, rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """For each start, the first of these rows from there on, or the end."""
        return np.append(rows, len(self._kinds))[np.searchsorted(rows, starts)]

    def first_of(self, rows: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The first of these rows in each range, or -1."""
        first = self._next(rows, starts)
        return np.where(first < ends, first, -1)

    def first_text(self, kind: int, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
        return take_or_null(self.texts, self.first_of(self._rows_of(kind), starts, ends))


class UnitParser:
    def __init__(self, envelope: Envelope, pair: Pair, label: str, tally: Tally) -> None:
        self._reader = ElementReader(envelope, label, partial(tally.damaged, UNITS, ILL_FORMED))
        self._pair, self._label, self._tally = pair, label, tally

    def batches(self, chunks: Iterable[Chunk], size: int = 4 << 20) -> Iterator[pa.RecordBatch]:
        """The units that have both languages, in `UNIT_SCHEMA`, a batch for about `size` bytes of XML."""
        held: list[Chunk] = []
        chunks = iter(chunks)
        for chunk in chunks:
            if not chunk.ends_unit or sum(len(each.data) for each in held) >= size:
                yield from self._of_whole_units(held)
                held = []
            if chunk.ends_unit:
                held.append(chunk)
            elif long := self._reader.read_long(chunk, chunks):
                yield self._units(long.elements, long.more_urls, chunk.line)
        yield from self._of_whole_units(held)

    def _of_whole_units(self, chunks: list[Chunk]) -> Iterator[pa.RecordBatch]:
        if chunks and (parts := list(self._reader.read(b"".join(each.data for each in chunks), chunks[0].line))):
            yield self._units(parts[0] if len(parts) == 1 else pa.concat_batches(parts), {}, chunks[0].line)

    def _units(self, batch: pa.RecordBatch, more_urls: dict[int, np.ndarray], line: int) -> pa.RecordBatch:
        elements = _Elements(batch)
        segments = elements.first_text(Element.SEGMENT, elements.variants, elements.variant_ends)
        segments = pc.utf8_trim_whitespace(segments.fill_null(""))
        first_url = np.searchsorted(elements.urls, elements.variants)
        url_counts = np.searchsorted(elements.urls, elements.variant_ends) - first_url
        all_url_counts = url_counts.copy()
        for variant, keys in more_urls.items():
            all_url_counts[variant] += len(keys)
        chosen, ids = self._chosen_variants(elements), elements.texts.take(elements.units)
        kept = self._usable(ids, line, chosen, lengths_of(segments), all_url_counts)
        unit_ranges = elements.units[kept], elements.unit_ends[kept]
        columns = {
            "id": pc.if_else(pc.equal(ids, ""), None, ids).take(kept),
            "collection": elements.first_text(Element.COLLECTION, *unit_ranges),
            "score": _floats(elements.first_text(Element.SCORE, *unit_ranges)),
        }
        for side, variants in zip(SIDES, chosen[:, kept], strict=True):
            urls = normal_urls(elements.texts.take(elements.urls[expand(first_url[variants], url_counts[variants])]))
            keys, owners = keys_of(urls), owners_of(url_counts[variants])
            real = np.flatnonzero(keys != NO_URL)
            first_real = np.full(len(kept), -1)
            first_real[owners[real[::-1]]] = real[::-1]  # the last assignment stays
            lists = _distinct_lists(keys[real], owners[real], len(kept))
            if more_urls and len(kept):  # then the batch is that one unit
                merged = np.unique(np.append(lists.flatten(), more_urls[variants[0]]))
                lists = pa.array([merged[merged != NO_URL]])
            columns |= {side: segments.take(variants), f"{side}_urls": lists}
            columns[f"{side}_host"] = hosts_of(take_or_null(urls, first_real))
        return pa.RecordBatch.from_pydict(columns, UNIT_SCHEMA)

    def _chosen_variants(self, elements: _Elements) -> np.ndarray:
        """For each side and unit, the number of its variant that is closest to that language, or -1."""
        tags = elements.texts.take(elements.variants).dictionary_encode()
        codes = [language_code(tag) or "unknown" for tag in tags.dictionary.to_pylist()]
        self._tally.count_each(LANGUAGES, codes, numbers_of(tags.indices))
        chosen = np.full((len(SIDES), len(elements.units)), -1)
        for side, language in enumerate(self._pair.languages):
            distances = [
                distance(language, code) if side_of(code, self._pair.languages) == side else None for code in codes
            ]
            for each in sorted({each for each in distances if each is not None}, reverse=True):
                fits = np.array([own == each for own in distances])[numbers_of(tags.indices)]
                rows = elements.first_of(elements.variants[fits], elements.units, elements.unit_ends)
                chosen[side] = np.where(rows >= 0, np.searchsorted(elements.variants, rows), chosen[side])
        return chosen

    def _usable(
        self, ids: pa.Array, line: int, variants: np.ndarray, sizes: np.ndarray, url_counts: np.ndarray
    ) -> np.ndarray:
        """The numbers of the units that are kept. The others are counted."""
        sizes, url_counts = np.append(sizes, 0)[variants], np.append(url_counts, 0)[variants]
        faults = {
            ONE_SIDED: variants < 0,
            EMPTY: sizes == 0,
            LONG_SEGMENT: sizes > MAX_SEGMENT,
            MANY_URLS: (url_counts > MAX_URLS) | (url_counts * sizes > MAX_FAN_OUT),
        }
        kept = np.ones(len(ids), bool)
        for reason, faulty in faults.items():
            lost = np.flatnonzero(kept & faulty.any(axis=0))
            kept[lost] = False
            if reason not in DAMAGE:
                self._tally.count(UNITS, reason, len(lost))
                continue
            for unit in lost:
                self._tally.damaged(UNITS, reason, f"{self._label}, tuid {ids[unit].as_py()[:40]}, after line {line:,}")
        self._tally.count(UNITS, KEPT, kept.sum())
        return np.flatnonzero(kept)


def check_languages(tally: Tally, pair: Pair, where: str) -> bool:
    """Once a TMX has been read: whether it has both languages. It is refused if it has mixed scripts for one."""
    found = [[each for each in sorted(tally[LANGUAGES]) if side_of(each, pair.languages) == side] for side in (0, 1)]
    for language, variants in zip(pair.languages, found, strict=True):
        refuse_mixing(language, variants, where)
        if len({each for each in variants if each != base_code(each)}) > 1:
            logger.warning(f"{where}: {' and '.join(variants)} are all read as {language}. The pair can name one.")
    return all(found)


def _floats(texts: pa.Array) -> pa.Array:
    try:
        return pc.cast(texts, pa.float32())
    except pa.ArrowInvalid:
        numbers = pc.if_else(pc.match_substring_regex(texts, _NUMBER), pc.utf8_trim_whitespace(texts), None)
        return pc.cast(numbers, pa.float32())


def _distinct_lists(keys: np.ndarray, owners: np.ndarray, count: int) -> pa.ListArray:
    """For each of `count` owners its distinct keys, ascending. Most have one, and need no sorting."""
    several = np.flatnonzero(np.bincount(owners, minlength=count)[owners] > 1)
    keys[several] = keys[several[Groups(owners[several], by=[keys[several]]).order]]
    distinct = run_bounds(owners, keys)[:-1]
    return lists_of(pa.array(keys[distinct]), np.bincount(owners[distinct], minlength=count))
