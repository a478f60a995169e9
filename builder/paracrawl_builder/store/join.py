"""Which stored page each sentence is wanted on: a join by the URL's key, out of core.

Its result is runs of (key, unit, sentence), where the key is an *address*: a file's number and a record's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import lengths_of, with_columns
from paracrawl_builder.core.groups import equal_pairs, owners_of, stretches
from paracrawl_builder.engine import Job, KeyRange, Runs, Step
from paracrawl_builder.files.arrow import read_batches
from paracrawl_builder.store.pages import PagePart
from paracrawl_builder.store.units import ROUTING_OVERHEAD, UnitRange

_RECORD_BITS = 40
_COPIED_AT_ONCE = 4 << 20  # bytes


def addresses(file: int, start: int = 0, end: int = 1 << _RECORD_BITS) -> KeyRange:
    """Of these records of a file, or of all."""
    return KeyRange((file << _RECORD_BITS) + start, (file << _RECORD_BITS) + end)


class StoredPart(NamedTuple):
    scan: Path
    file: int  # the number of the crawl file that it comes from
    part: PagePart

    @property
    def pages(self) -> Path:
        return self.scan / self.part.name

    @property
    def addresses(self) -> KeyRange:
        return addresses(self.file, self.part.start, self.part.end)

    def read(self, column: str) -> Iterator[pa.RecordBatch]:
        """With the address of each page beside that column."""
        for pages in read_batches(self.pages, columns=["line", column]):
            yield pa.record_batch(
                {"address": addresses(self.file).start + pages["line"].to_numpy(), column: pages[column]}
            )


@dataclass(frozen=True)
class ListUrls(Step[None]):
    """Runs of (URL key, address)."""

    parts: Sequence[StoredPart]

    def run(self, job: Job) -> None:
        with job.runs() as runs:
            for part in self.parts:
                for pages in part.read("key"):
                    runs.add(pages)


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
