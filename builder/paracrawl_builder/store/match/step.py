"""Matching one bundle of the stored pages."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import bytes_of, numbers_in, numbers_of, positions_of, values_of
from paracrawl_builder.core.text.flatten import without_markers
from paracrawl_builder.engine import Job, KeyRange, Runs, Step
from paracrawl_builder.engine.shuffle import Cursor
from paracrawl_builder.files.arrow import batch_writer
from paracrawl_builder.store.match.bundles import Bundle
from paracrawl_builder.store.match.locate import Located, locate
from paracrawl_builder.store.match.search import Wanted
from paracrawl_builder.store.pages import (
    MATCH_SCHEMA,
    MATCHES_FILE,
    POSITIONS,
    RIVAL_SCHEMA,
    RIVALS_FILE,
    Doubt,
    Found,
    as_matched,
)

MATCHES = "matches"  # the ledger, with the language
_OUTCOMES = ("page damaged", "sentence not on the page", "kept: verbatim", "kept: normalized")  # by `Found`


@dataclass(frozen=True)
class MatchPart(Step[int]):
    """Its result is the number of matches."""

    bundle: Bundle
    wanted: Runs
    language: str
    method: str

    @property
    def weight(self) -> float:
        return self.bundle.size

    def run(self, job: Job) -> int:
        with (
            batch_writer(job.folder / MATCHES_FILE, MATCH_SCHEMA) as all_matches,
            batch_writer(job.folder / RIVALS_FILE, RIVAL_SCHEMA) as all_rivals,
        ):
            for rows in self._matched(job.limit // 2):
                rank, doubt = numbers_in(rows, "rank", "doubt")
                matches = rows.filter(rank == 0).drop_columns("rank")
                all_matches.write_batch(matches)
                all_rivals.write_batch(rows.filter(doubt != Doubt.NONE))
                job.tally.count_each((MATCHES, self.language), _OUTCOMES, matches["found"].to_numpy())
        return job.tally[MATCHES, self.language].total()

    def _matched(self, limit: int) -> Iterator[pa.RecordBatch]:
        """Walks pages and sentences, both in the order of their addresses."""
        parts = self.bundle.parts
        sentences = Cursor(self.wanted.read(KeyRange(parts[0].addresses.start, parts[-1].addresses.end), limit))
        for number, pages in enumerate(as_matched([part.read("text") for part in parts])):
            own = pages["address"].to_numpy()
            while some := sentences.take(min(int(own[-1]) + 1, sentences.reach)):
                page_of = np.searchsorted(own, some["key"].to_numpy())
                yield _occurrences(number, pages["text"], page_of, some, self.method)


def _occurrences(batch: int, texts: pa.Array, page_of: np.ndarray, some: pa.RecordBatch, method: str) -> pa.RecordBatch:
    """In `RIVAL_SCHEMA`, in the order of the pages: every occurrence that stays, and a row for a sentence without."""
    wanted = Wanted(values_of(texts), page_of, _needles(some["sentence"]))
    located = locate(wanted, method)
    missing = np.flatnonzero(np.bincount(located.sentence, minlength=len(page_of)) == 0)
    why = np.where(numbers_of(texts.is_null())[page_of[missing]], Found.PAGE_DAMAGED, Found.NOT_ON_PAGE)
    nowhere = np.full(len(missing), -1)
    unlocated = Located(missing, nowhere, nowhere, why, rank=np.zeros_like(missing))
    sentence, start, end, found, rank = map(np.append, located, unlocated)
    order = np.argsort((page_of[sentence] << 32) + start, kind="stable")  # quicker than sorting by two columns
    sentence, start, end, found, rank = (column.take(order) for column in (sentence, start, end, found, rank))
    page = page_of[sentence]
    columns = {
        "batch": np.full(len(page), batch),
        "page": page,
        "unit": some["unit"].to_numpy()[sentence],
        "start": start,
        "end": end,
        "found": found,
        "position": _positions(texts, page, start),
        "doubt": _doubts(wanted, located.sentence[located.rank == 1])[sentence],
        "rank": rank,
    }
    return pa.RecordBatch.from_pydict(columns, RIVAL_SCHEMA)


def _doubts(wanted: Wanted, with_rivals: np.ndarray) -> np.ndarray:
    places = [(wanted.page_of[row], wanted.sentences[row]) for row in with_rivals.tolist()]
    units_at = Counter(places)
    doubts = np.zeros(len(wanted.sentences), np.int8)
    doubts[with_rivals] = np.where([units_at[place] > 1 for place in places], Doubt.TWIN, Doubt.REPEATED)
    return doubts


def _positions(texts: pa.Array, page: np.ndarray, start: np.ndarray) -> np.ndarray:
    """By lines and by bytes alike: a translation keeps about the same place in both."""
    data, bounds = bytes_of(texts)
    breaks, start = positions_of("\n", data), np.maximum(start, 0)
    first_line = np.searchsorted(breaks, bounds)
    by_lines = (np.searchsorted(breaks, bounds[page] + start) - first_line[page]) / (np.diff(first_line)[page] + 1)
    by_bytes = start / (np.diff(bounds)[page] + 1)
    return ((by_lines + by_bytes) * (POSITIONS / 2)).astype(np.uint16)


def _needles(sentences: pa.Array) -> list[bytes]:
    """Markers in a sentence are replaced as they were on its page."""
    data = bytes(bytes_of(sentences)[0])
    has_markers = without_markers(data) != data
    return [without_markers(each) for each in values_of(sentences)] if has_markers else values_of(sentences)
