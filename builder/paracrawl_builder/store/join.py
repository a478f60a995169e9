"""Which record of which crawl file each sentence is wanted on: a join by the URL's key, out of core.

Its result is runs of (key, unit, sentence), where the key is an *address*: a file's number and a record's.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import lengths_of, regrouped, with_columns
from paracrawl_builder.core.groups import equal_pairs, owners_of, stretches
from paracrawl_builder.core.text.urls import NO_URL, url_keys
from paracrawl_builder.engine import Done, Job, KeyRange, Runs, Step
from paracrawl_builder.files.arrow import batch_writer, read_batches
from paracrawl_builder.sources.crawl.format import CrawlFile, UrlCount
from paracrawl_builder.store.index import ROUTING_OVERHEAD
from paracrawl_builder.store.pages import Scan
from paracrawl_builder.store.units import UnitRange

URLS_FILE = "urls.arrow"
_RECORD_BITS = 40
_URL_SCHEMA = pa.schema([("url", pa.string())])
_URL_BATCH, _COPIED_AT_ONCE = 1 << 19, 4 << 20  # bytes


def addresses(file: int, start: int = 0, end: int = 1 << _RECORD_BITS) -> KeyRange:
    """Of these records of a file, or of all."""
    return KeyRange((file << _RECORD_BITS) + start, (file << _RECORD_BITS) + end)


@dataclass(frozen=True)
class ListUrls(Step[UrlCount]):
    """Runs of (URL key, address), and a copy of the URLs so that the scan need not read their file again."""

    file: CrawlFile
    number: int

    @property
    def weight(self) -> float:
        return (self.file.url_source or self.file.texts).size

    def run(self, job: Job) -> UrlCount:
        records = filled = unreadable = 0
        batches = (pa.record_batch([urls], schema=_URL_SCHEMA) for urls in self.file.urls(job.progress))
        with job.runs() as runs, batch_writer(job.folder / URLS_FILE, _URL_SCHEMA) as saved:
            for batch in regrouped(batches, _URL_BATCH):
                urls = batch["url"]
                keys = url_keys(urls)
                real = np.flatnonzero(keys != NO_URL)
                runs.add({"key": keys[real], "address": addresses(self.number).start + records + real})
                saved.write_batch(batch)
                if len(not_empty := np.flatnonzero(lengths_of(urls.fill_null("?")))):
                    filled = records + int(not_empty[-1]) + 1
                records, unreadable = records + len(urls), unreadable + urls.null_count
        return UrlCount(records, filled, unreadable)


@dataclass(frozen=True)
class ListStoredUrls(Step[None]):
    """The same runs from pages that are in the store already, without touching the crawl."""

    scan: Done[Scan]
    number: int

    def run(self, job: Job) -> None:
        with job.runs() as runs:
            for part in self.scan.value.parts:
                for pages in read_batches(self.scan.folder / part.name, columns=["line", "key"]):
                    runs.add({"key": pages["key"], "address": addresses(self.number).start + pages["line"].to_numpy()})


@dataclass(frozen=True)
class RouteSentences(Step[None]):
    """Runs of (URL key, unit, sentence)."""

    units: UnitRange
    side: str

    @property
    def weight(self) -> float:
        return self.units.count

    def run(self, job: Job) -> None:
        with job.runs() as runs:
            for first, batch in self.units.read([self.side, f"{self.side}_urls"]):
                sentences, urls = batch[self.side], batch[f"{self.side}_urls"]
                keys, rows = urls.flatten(), owners_of(lengths_of(urls))
                for part in stretches(lengths_of(sentences)[rows] + ROUTING_OVERHEAD, _COPIED_AT_ONCE):
                    runs.add({"key": keys[part], "unit": first + rows[part], "sentence": sentences.take(rows[part])})


@dataclass(frozen=True)
class JoinUrls(Step[None]):
    sentences: Runs
    urls: Runs
    keys: KeyRange

    def run(self, job: Job) -> None:
        with job.runs() as runs:
            for wanted in self.sentences.read(self.keys, job.limit, ordered=False):
                order = np.argsort(wanted["key"].to_numpy())
                keys, sizes = wanted["key"].to_numpy()[order], lengths_of(wanted["sentence"])[order] + ROUTING_OVERHEAD
                for crawl in self.urls.read(KeyRange.around(keys), job.limit):
                    for own, found in equal_pairs(keys, crawl["key"].to_numpy(), _COPIED_AT_ONCE, sizes):
                        runs.add(with_columns(wanted.take(order[own]), key=crawl["address"].take(found)))
