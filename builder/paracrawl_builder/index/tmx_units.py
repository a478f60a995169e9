"""From a TMX's elements to units: the two sides, chosen by language, with their URLs."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.files.batches import bounds_of, expand, lists_of, numbers_of, ranks_within
from paracrawl_builder.index.tmx_chunks import Chunk, Envelope
from paracrawl_builder.index.tmx_elements import COLLECTION, MAX_URLS, SCORE, SEGMENT, UNIT, URL, VARIANT, ElementReader
from paracrawl_builder.index.urls import NO_URL, hosts_of, keys_of, normalized
from paracrawl_builder.names import Pair, language_code
from paracrawl_builder.tasks.tally import KEPT, Tally

UNITS = ("units",)  # the ledger
LANGUAGES = ("TMX languages",)
ILL_FORMED, ONE_SIDED, EMPTY = "not well-formed XML", "a language is missing", "a segment is empty"
LONG_SEGMENT, MANY_URLS = "a segment is too long", "too many URLs"
DAMAGE = (ILL_FORMED, LONG_SEGMENT, MANY_URLS)
MAX_SEGMENT = 1 << 16  # bytes
MAX_FAN_OUT = 1 << 32  # a segment's bytes times its URLs: the scratch space that it needs

SIDES = ("source", "target")
UNIT_SCHEMA = pa.schema(
    [("id", pa.string()), ("collection", pa.string()), ("score", pa.float32())]
    + [(side, pa.string()) for side in SIDES]
    + [(f"{side}_urls", pa.list_(pa.int64())) for side in SIDES]  # distinct keys, ascending
    + [(f"{side}_host", pa.string()) for side in SIDES]  # of the first URL; null without one
)

_NUMBER = r"^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"


class UnitParser:
    def __init__(self, envelope: Envelope, pair: Pair, label: str, tally: Tally) -> None:
        self._reader, self._pair, self._label, self._tally = ElementReader(envelope, label), pair, label, tally

    def batches(self, chunks: Iterable[Chunk], size: int = 4 << 20) -> Iterator[pa.RecordBatch]:
        """The units that have both languages, in `UNIT_SCHEMA`, a batch for about `size` bytes of XML."""
        held: list[pa.RecordBatch] = []
        total, line, chunks = 0, 0, iter(chunks)
        for chunk in chunks:
            if held and (total >= size or not chunk.ends_unit):
                yield self._columns(held, {}, line)
                held, total = [], 0
            line = line if held else chunk.line
            if chunk.ends_unit:
                held += self._reader.read(chunk.data, chunk.line)
                total += len(chunk.data)
            elif (long := self._reader.read_long(chunk, chunks))[0]:
                yield self._columns(*long, line)
            while self._reader.ill_formed:
                self._tally.damaged(UNITS, ILL_FORMED, self._reader.ill_formed.pop(0))
        if held:
            yield self._columns(held, {}, line)

    def _columns(
        self, parts: list[pa.RecordBatch], more_urls: dict[int, list[np.ndarray]], line: int
    ) -> pa.RecordBatch:
        elements = pa.concat_batches(parts)
        kinds, texts = elements["kind"].to_numpy(), elements["text"]
        units, variants, urls = (np.flatnonzero(kinds == kind) for kind in (UNIT, VARIANT, URL))

        def first_of(kind: int, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
            rows = np.append(np.flatnonzero(kinds == kind), len(kinds))
            first = rows[np.searchsorted(rows, starts)]
            return texts.take(pa.array(first, mask=first >= ends))

        edges = np.append(np.flatnonzero(kinds <= VARIANT), len(kinds))
        variant_ends, unit_ends = (
            edges[np.searchsorted(edges, variants, "right")],
            np.append(units[1:], len(kinds))[: len(units)],
        )
        segments = pc.utf8_trim_whitespace(first_of(SEGMENT, variants, variant_ends).fill_null(""))
        first_urls = np.searchsorted(urls, variants)
        counts = np.searchsorted(urls, variant_ends) - first_urls
        all_counts = counts.copy()
        for variant, keys in more_urls.items():
            all_counts[variant] += sum(map(len, keys))
        chosen = self._choose_variants(texts.take(variants), np.searchsorted(variants, np.append(units, len(kinds))))
        ids = texts.take(units)
        kept = self._usable(ids, line, chosen, numbers_of(pc.binary_length(segments)).astype(np.int64), all_counts)
        columns = {
            "id": pc.if_else(pc.equal(ids, ""), None, ids).take(kept),
            "collection": first_of(COLLECTION, units[kept], unit_ends[kept]),
            "score": _floats(first_of(SCORE, units[kept], unit_ends[kept])),
        }
        for side, rows in zip(SIDES, chosen[:, kept], strict=True):
            columns[side] = segments.take(rows)
            own = normalized(texts.take(urls[expand(first_urls[rows], counts[rows])]))
            more = (
                {row: more_urls[variant] for row, variant in enumerate(rows) if variant in more_urls}
                if more_urls
                else {}
            )
            columns[f"{side}_urls"], first = _url_lists(keys_of(own), counts[rows], more)
            columns[f"{side}_host"] = hosts_of(own.take(pa.array(first, mask=first < 0)))
        return pa.RecordBatch.from_pydict(columns, UNIT_SCHEMA)

    def _choose_variants(self, languages: pa.Array, bounds: np.ndarray) -> np.ndarray:
        """For each side and unit, the first variant in that language, or -1."""
        tags = languages.dictionary_encode()
        numbers = numbers_of(tags.indices)
        codes = np.array([language_code(tag) or "unknown" for tag in tags.dictionary.to_pylist()], str)
        for code, count in zip(codes.tolist(), np.bincount(numbers), strict=True):
            self._tally.count(LANGUAGES, code, count)
        chosen = np.empty((2, len(bounds) - 1), np.int64)
        for side, language in enumerate(self._pair.languages):
            fitting = np.append(np.flatnonzero((codes == language)[numbers]), len(numbers))
            first = fitting[np.searchsorted(fitting, bounds[:-1])]
            chosen[side] = np.where(first < bounds[1:], first, -1)
        return chosen

    def _usable(
        self, ids: pa.Array, line: int, variants: np.ndarray, sizes: np.ndarray, url_counts: np.ndarray
    ) -> np.ndarray:
        sizes, url_counts = np.append(sizes, 0)[variants], np.append(url_counts, 0)[variants]
        kept = np.ones(len(ids), bool)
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
                self._tally.damaged(UNITS, reason, f"{self._label}, tuid {ids[unit].as_py()[:40]}, after line {line:,}")
        self._tally.count(UNITS, KEPT, kept.sum())
        return np.flatnonzero(kept)


def _floats(texts: pa.Array) -> pa.Array:
    try:
        return pc.cast(texts, pa.float32())
    except pa.ArrowInvalid:
        numbers = pc.if_else(pc.match_substring_regex(texts, _NUMBER), pc.utf8_trim_whitespace(texts), None)
        return pc.cast(numbers, pa.float32())


def _url_lists(keys: np.ndarray, counts: np.ndarray, more: dict[int, list[np.ndarray]]) -> tuple[pa.Array, np.ndarray]:
    """The distinct keys of each row, and the number of its first real URL or -1."""
    numbers = np.flatnonzero(keys != NO_URL)
    rows, values = np.repeat(np.arange(len(counts)), counts)[numbers], keys[numbers]
    first = np.full(len(counts), -1)
    first[rows[::-1]] = numbers[::-1]
    several = np.flatnonzero(counts[rows] > 1)
    values[several] = values[several[np.lexsort((values[several], rows[several]))]]
    distinct = ranks_within(rows, values) == 0
    values, counts = values[distinct], np.bincount(rows[distinct], minlength=len(counts))
    for row, others in more.items():
        start, end = bounds_of(counts)[row : row + 2]
        merged = np.concatenate([[NO_URL], values[start:end], *others])
        merged.sort()
        merged = merged[1:][merged[1:] != merged[:-1]]
        values, counts[row] = np.concatenate([values[:start], merged, values[end:]]), len(merged)
    return lists_of(pa.array(values), counts), first
