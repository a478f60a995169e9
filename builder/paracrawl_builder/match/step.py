"""One task matches one part of the stored pages."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from paracrawl_builder.files.batches import batch_writer, bytes_of, numbers_of, read_batches, values_of
from paracrawl_builder.match.locate import locate, twins
from paracrawl_builder.scan.flatten import without_markers
from paracrawl_builder.scan.join import place
from paracrawl_builder.store.pages import (
    MATCH_SCHEMA,
    MATCHES_FILE,
    POSITIONS,
    RIVAL_SCHEMA,
    RIVALS_FILE,
    Doubt,
    Found,
    PagePart,
)
from paracrawl_builder.tasks.shuffle import Runs
from paracrawl_builder.tasks.task import Job

MATCHES = "matches"  # the ledger, with the language
_OUTCOMES = ("page damaged", "sentence not on the page", "kept: verbatim", "kept: normalized")  # by `Found`


def match_part(job: Job, part: PagePart, file: int, wanted: Runs, language: str, method: str, limit: int) -> int:
    count = 0
    with (
        batch_writer(job.folder / MATCHES_FILE, MATCH_SCHEMA) as all_matches,
        batch_writer(job.folder / RIVALS_FILE, RIVAL_SCHEMA) as all_rivals,
    ):
        for number, pages, page_of, sentences in _page_batches(part, file, wanted, limit // 2):
            matches, rivals = _match(number, pages["text"], page_of, sentences, method)
            all_matches.write_batch(matches)
            all_rivals.write_batch(rivals)
            for how, times in enumerate(np.bincount(matches["found"])):
                job.tally.count((MATCHES, language), _OUTCOMES[how], times)
            count += matches.num_rows
    return count


def _match(
    number: int, texts: pa.Array, page_of: np.ndarray, sentences: pa.RecordBatch, method: str
) -> tuple[pa.RecordBatch, pa.RecordBatch]:
    needles = _needles(sentences["sentence"])
    located = locate(values_of(texts), page_of, needles, method)
    doubt = np.zeros(len(needles), np.int8)
    doubtful = located.sentence[located.rank == 1]
    doubt[doubtful] = np.where(twins(page_of, needles, doubtful), Doubt.TWIN, Doubt.REPEATED)
    missing = np.flatnonzero(np.bincount(located.sentence, minlength=len(needles)) == 0)
    why = np.where(numbers_of(texts.is_null())[page_of[missing]], Found.PAGE_DAMAGED, Found.NOT_ON_PAGE)
    nowhere = np.full(len(missing), -1)
    sentence, start, end, found, rank = map(np.append, located, (missing, nowhere, nowhere, why, nowhere + 1))
    page, unit = page_of[sentence], sentences["unit"].to_numpy()[sentence]
    columns = [
        np.full(len(page), number),
        page,
        unit,
        start,
        end,
        found,
        _positions(texts, page, start),
        doubt[sentence],
        rank,
    ]
    order = np.argsort(page << 32 | start + 1, kind="stable")
    rows = pa.record_batch([column[order] for column in columns], schema=RIVAL_SCHEMA)
    return rows.filter(rank[order] == 0).drop_columns("rank"), rows.filter(doubt[sentence[order]] > 0)


def _positions(texts: pa.Array, page: np.ndarray, start: np.ndarray) -> np.ndarray:
    """By lines and by bytes alike: a translation keeps about the same place in both."""
    data, bounds = bytes_of(texts)
    breaks = np.flatnonzero(np.frombuffer(data, np.uint8) == 10)
    lines, start = np.searchsorted(breaks, bounds), np.maximum(start, 0)
    by_lines = (np.searchsorted(breaks, bounds[page] + start) - lines[page]) / (np.diff(lines)[page] + 1)
    return ((by_lines + start / (np.diff(bounds)[page] + 1)) * (POSITIONS / 2)).astype(np.uint16)


def _page_batches(
    part: PagePart, file: int, wanted: Runs, limit: int
) -> Iterator[tuple[int, pa.RecordBatch, np.ndarray, pa.RecordBatch]]:
    """Walks pages and sentences, both in the order of their places."""
    batches = enumerate(read_batches(part.path, columns=["line", "text"]))
    places = np.array([-1])
    for sentences in wanted.read(place(file, part.start), place(file, part.end), limit):
        while sentences.num_rows:
            keys = sentences["key"].to_numpy()
            while places[-1] < keys[0]:
                number, pages = next(batches)
                places = place(file, 0) + pages["line"].to_numpy()
            here = int(np.searchsorted(keys, places[-1], "right"))
            yield number, pages, np.searchsorted(places, keys[:here]), sentences.slice(0, here)
            sentences = sentences.slice(here)


def _needles(sentences: pa.Array) -> list[bytes]:
    """Markers in a sentence are replaced as they were on its page."""
    data = bytes(bytes_of(sentences)[0])
    plain = len(without_markers(data)) == len(data)
    return values_of(sentences) if plain else [without_markers(each) for each in values_of(sentences)]
