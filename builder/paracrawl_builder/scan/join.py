"""Which line of which crawl file each sentence is wanted on: a join by URL key, out of core.

Its result is runs of (key, unit, sentence), where the key is a *place*: a file's number and a line.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.files.batches import batch_writer, expand, numbers_of, read_batches, regrouped, stretches
from paracrawl_builder.files.lines import MAX_LINE, read_lines
from paracrawl_builder.index.tmx_units import SIDES
from paracrawl_builder.index.urls import NO_URL, url_keys
from paracrawl_builder.scan.layout import CrawlFile
from paracrawl_builder.scan.records import MAX_PAGE_LINE, urls_in
from paracrawl_builder.store.pages import PagePart
from paracrawl_builder.store.units import UnitRange
from paracrawl_builder.tasks.shuffle import Runs, RunWriter
from paracrawl_builder.tasks.task import Job

LINE_BITS = 40
URLS_FILE = "urls.arrow"
_URL_SCHEMA = pa.schema([("url", pa.string())])
_SLICE = 4 << 20  # bytes of sentences that are copied at once


def place(file: int, line: int) -> int:
    return (file << LINE_BITS) + line


def list_urls(job: Job, file: CrawlFile, number: int, limit: int) -> dict[str, int]:
    """Runs of (URL key, place), and a copy of the URLs so that the scan need not read their file again."""
    lines = last = unreadable = 0
    source, longest = (file.urls, MAX_LINE) if file.urls else (file.texts, MAX_PAGE_LINE)
    with RunWriter(job.folder, limit) as runs, batch_writer(job.folder / URLS_FILE, _URL_SCHEMA) as copy:
        blocks = read_lines(source, longest, progress=job.progress)
        for batch in regrouped((pa.record_batch([urls_in(each)], schema=_URL_SCHEMA) for each in blocks), 1 << 19):
            urls = batch["url"]
            keys = url_keys(urls)
            real = np.flatnonzero(keys != NO_URL)
            runs.add(pa.record_batch({"key": keys[real], "place": place(number, lines) + real}))
            copy.write_batch(batch)
            filled = np.flatnonzero(numbers_of(pc.binary_length(urls).fill_null(1)))
            last = lines + int(filled[-1]) + 1 if len(filled) else last
            lines, unreadable = lines + len(urls), unreadable + urls.null_count
    return {"lines": lines, "filled": last, "unreadable": unreadable}


def list_stored_urls(job: Job, parts: list[PagePart], number: int, limit: int) -> None:
    """The same runs from pages that are in the store already, without touching the crawl."""
    with RunWriter(job.folder, limit) as runs:
        for part in parts:
            for pages in read_batches(part.path, columns=["line", "key"]):
                runs.add(pa.record_batch({"key": pages["key"], "place": place(number, 0) + pages["line"].to_numpy()}))


def route_sentences(job: Job, units: UnitRange, side: int, limit: int) -> None:
    """Runs of (URL key, unit, sentence)."""
    name = SIDES[side]
    with RunWriter(job.folder, limit) as runs:
        for first, batch in units.read([name, f"{name}_urls"]):
            urls = batch[f"{name}_urls"]
            keys, rows = urls.flatten(), numbers_of(pc.list_parent_indices(urls))
            for part in stretches(numbers_of(pc.binary_length(batch[name]))[rows] + 20, _SLICE):
                columns = {"key": keys[part], "unit": first + rows[part], "sentence": batch[name].take(rows[part])}
                runs.add(pa.record_batch(columns))


def join(job: Job, sentences: Runs, urls: Runs, start: int, end: int, limit: int) -> None:
    with RunWriter(job.folder, limit) as runs:
        for wanted in sentences.read(start, end, limit, ordered=False):
            keys = wanted["key"].to_numpy()
            order = np.argsort(keys)
            keys, sizes = keys[order], numbers_of(pc.binary_length(wanted["sentence"]))[order] + 20
            for crawl in urls.read(int(keys[0]), int(keys[-1]) + 1, limit):
                present, places = crawl["key"].to_numpy(), crawl["place"].to_numpy()
                first = np.searchsorted(present, keys)
                counts = np.searchsorted(present, keys, "right") - first
                for part in stretches(counts * sizes, _SLICE):
                    rows = np.repeat(order[part], counts[part])
                    found = wanted.take(rows).set_column(0, "key", pa.array(places[expand(first[part], counts[part])]))
                    runs.add(found)


def saved_urls(folder: Path) -> Iterator[pa.Array]:
    return (batch["url"] for batch in read_batches(folder / URLS_FILE))
