"""The pass over one crawl file, which keeps the pages that units name."""

import codecs
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import is_utf8, lengths_of, strings_from, take_or_null
from paracrawl_builder.core.groups import bounds_of
from paracrawl_builder.core.text.flatten import flatten
from paracrawl_builder.core.text.urls import url_keys
from paracrawl_builder.engine import KEPT, Done, Job, Step, Tally
from paracrawl_builder.files.arrow import batch_writer
from paracrawl_builder.files.checksums import checksum_of
from paracrawl_builder.files.lines import Bookmark
from paracrawl_builder.sources.crawl.format import CrawlFile, Page, Scanning, UrlCount
from paracrawl_builder.store.checkpoint import Checkpoint
from paracrawl_builder.store.pages import PAGE_SCHEMA, PagePart, Scan
from paracrawl_builder.store.wanted import WantedUrls

PAGES, CRAWL_LINES = "pages", "crawl lines"  # ledgers, with the crawl file's collection and language
REPAIRED = "kept without its invalid UTF-8"
NOT_WANTED, NO_RECORD = "named by no unit", "no readable URL"
_BATCH, PAGE_OVERHEAD = 3 << 20, 200  # bytes


def part_size(number: int) -> int:
    return (8 << 20) * 2 ** min(number // 16, 6)


@dataclass(frozen=True)
class ScanFile(Step[Scan]):
    file: CrawlFile
    language: str
    wanted: Path  # see `ListWanted`
    serves: list[str]
    threads: int

    @property
    def weight(self) -> float:
        return self.file.texts.size

    @property
    def cores(self) -> int:
        return self.threads

    def run(self, job: Job) -> Scan:
        before = Checkpoint.restore(job.folder, job.saved)
        parts, checksums, taken = (before.parts, before.checksums, before.pages) if before else ([], [], 0)
        start = before.bookmark if before else None
        if before:
            job.tally.add(Tally.from_json(before.tally))
        wanted = WantedUrls(self.wanted, before.urls if before else UrlCount())
        with closing(wanted), closing(_PartWriter(job.folder, parts)) as writer:
            for some in _in_batches(self.file.pages(wanted, Scanning(self.threads, job.progress, start))):
                if isinstance(some, Bookmark):
                    writer.close()
                    checksums += [checksum_of(job.folder / part.name) for part in parts[len(checksums) :]]
                    Checkpoint(some, parts, checksums, taken, wanted.count, job.tally.to_json()).save(
                        job.folder, job.saved
                    )
                    continue
                records, texts = np.array([page.number for page in some]), self._texts(some, job.tally)
                urls = pa.array([page.url for page in some], pa.string())
                some.clear()  # a huge page is not held twice
                writer.write(records, urls, texts)
                taken += len(records)
                del texts
        ledger, count = (CRAWL_LINES, self.file.collection, self.language), wanted.count
        job.tally.count(ledger, KEPT, taken)
        job.tally.count(ledger, NO_RECORD, count.unreadable)
        job.tally.count(ledger, NOT_WANTED, count.filled - taken - count.unreadable)
        return Scan(parts, self.serves, self.file.texts.label)

    def _texts(self, pages: list[Page], tally: Tally) -> pa.Array:
        """Flattened, and null for a damaged page."""
        ledger, texts = (PAGES, self.file.collection, self.language), [page.text or b"" for page in pages]
        all_valid, faults = is_utf8(b"\n".join(texts)), {}
        for row, page in enumerate(pages):
            if page.text is None:
                faults[page.number] = page.damage
            elif not all_valid and not is_utf8(page.text):
                faults[page.number], texts[row] = REPAIRED, _valid_part(page.text)
        for number, fault in faults.items():
            tally.damaged(ledger, fault, f"{self.file.texts.label}, line {number + 1:,}")
        tally.count(ledger, KEPT, len(pages) - len(faults))
        texts = flatten(texts)
        flat = strings_from(b"".join(texts), bounds_of(np.array([len(text) for text in texts])))
        rows = np.array([-1 if page.text is None else row for row, page in enumerate(pages)])
        return take_or_null(flat, rows) if faults else flat


def check_scan(scan: Done[Scan], file: CrawlFile, max_damaged: float) -> None:
    for ledger, counts in scan.tally.ledgers.items():
        faults = counts.keys() - {KEPT, REPAIRED, NOT_WANTED}
        scan.tally.check_damage(ledger, faults, max_damaged, file.texts.location)


class _PartWriter:
    """Adds to the list of parts. After `close`, the next pages begin a new one."""

    def __init__(self, folder: Path, parts: list[PagePart]) -> None:
        self._folder, self._parts = folder, parts
        self._writer: pa.ipc.RecordBatchFileWriter | None = None

    def write(self, records: np.ndarray, urls: pa.Array, texts: pa.Array) -> None:
        parts = self._parts
        if self._writer is None or parts[-1].size >= part_size(len(parts)):
            self.close()
            parts.append(PagePart(f"{len(parts):05}.arrow", int(records[0]), 0, 0))
            self._writer = batch_writer(self._folder / parts[-1].name, PAGE_SCHEMA)
        self._writer.write_batch(pa.record_batch([records, url_keys(urls), urls, texts], schema=PAGE_SCHEMA))
        parts[-1] = parts[-1]._replace(end=int(records[-1]) + 1, size=parts[-1].size + int(lengths_of(texts).sum()))

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer is not None:
            writer.close()


def _in_batches(pages: Iterator[Page | Bookmark]) -> Iterator[list[Page] | Bookmark]:
    held: list[Page] = []
    total = 0
    for page in pages:
        if isinstance(page, Bookmark):
            if held:
                yield held
            yield page
            held, total = [], 0
            continue
        size = len(page.text or b"") + PAGE_OVERHEAD
        if held and total + size > _BATCH:
            yield held
            held, total = [], 0
        held.append(page)
        total += size
        del page
        if total > _BATCH:  # a huge page goes before the next is read
            yield held
            held, total = [], 0
    if held:
        yield held


def _valid_part(page: bytes) -> bytes:
    """In pieces: decoded whole, a huge page could take four times its size."""
    pieces = (page[start : start + _BATCH] for start in range(0, len(page), _BATCH))
    return b"".join(text.encode() for text in codecs.iterdecode(pieces, "utf-8", "ignore"))
