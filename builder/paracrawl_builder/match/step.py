"""One task matches one part of the stored pages."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from paracrawl_builder.files.batches import batch_writer, bytes_of, numbers_of, read_batches, values_of
from paracrawl_builder.match.locate import locate
from paracrawl_builder.scan.flatten import without_markers
from paracrawl_builder.scan.join import place
from paracrawl_builder.store.pages import MATCH_SCHEMA, MATCHES_FILE, Found, PagePart
from paracrawl_builder.tasks.shuffle import Runs
from paracrawl_builder.tasks.task import Job

MATCHES = "matches"  # the ledger, with the language


def match_part(job: Job, part: PagePart, file: int, wanted: Runs, language: str, method: str, limit: int) -> int:
    count = 0
    with batch_writer(job.folder / MATCHES_FILE, MATCH_SCHEMA) as writer:
        for number, pages, page_of, sentences in _page_batches(part, file, wanted, limit // 2):
            start, end, found = locate(values_of(pages["text"]), page_of, _needles(sentences["sentence"]), method)
            found[numbers_of(pages["text"].is_null())[page_of]] = Found.PAGE_DAMAGED
            order = np.lexsort((sentences["unit"].to_numpy(), start, page_of))
            columns = [np.full(len(order), number), page_of, sentences["unit"].to_numpy(), start, end, found]
            writer.write_batch(pa.record_batch([column[order] for column in columns], schema=MATCH_SCHEMA))
            for how, times in enumerate(np.bincount(found)):
                job.tally.count((MATCHES, language), Found(how).label, times)
            count += len(order)
    return count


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
