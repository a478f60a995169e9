"""The pass over one crawl file: only wanted lines are decoded."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.batches import batch_writer, strings_from
from paracrawl_builder.files.lines import read_lines
from paracrawl_builder.index.urls import url_keys
from paracrawl_builder.scan.flatten import flatten
from paracrawl_builder.scan.join import place, saved_urls
from paracrawl_builder.scan.layout import CrawlFile
from paracrawl_builder.scan.records import MAX_PAGE_LINE, PAGE_DAMAGE, DamagedPage, page_in
from paracrawl_builder.store.pages import PAGE_SCHEMA
from paracrawl_builder.tasks.shuffle import Runs
from paracrawl_builder.tasks.tally import KEPT
from paracrawl_builder.tasks.task import Done, Job

PAGES, CRAWL_LINES = "pages", "crawl lines"  # ledgers, with the crawl file's collection and language
REPAIRED = "kept without its invalid UTF-8"
NOT_WANTED, NO_RECORD = "named by no unit", "no readable URL"
BATCH = 1 << 20
PAGE_OVERHEAD = 200


def part_size(number: int) -> int:
    return 8 << 20 << min(number // 16, 6)


def scan_file(
    job: Job,
    file: CrawlFile,
    language: str,
    number: int,
    listed: Done,
    wanted: Runs,
    serves: list[str],
    limit: int,
    threads: int,
) -> dict[str, Any]:
    lines_wanted = _wanted_lines(wanted, number, limit)
    line = next(lines_wanted, None)
    ledger, count, filled, taken = (PAGES, file.collection, language), 0, 0, 0

    def note(damage: str, line: int) -> None:
        job.tally.damaged(ledger, damage, f"{file.texts.label}, line {line + 1:,}")

    with _PageWriter(job.folder, saved_urls(listed.folder), note) as writer:
        for lines in read_lines(file.texts, MAX_PAGE_LINE, threads, job.progress):
            count = lines.first + len(lines)
            while line is not None and line < count:
                try:
                    page = page_in(lines, line - lines.first)
                except DamagedPage as damage:
                    note(str(damage), line)
                    page = None
                if len(lines) == 1 and isinstance(lines.data, bytearray):
                    lines.data.clear()  # a huge page is not held twice
                writer.add(line, page)
                line, taken, page = next(lines_wanted, None), taken + 1, None
            if count > listed.value["lines"] and (
                lines.too_long or any(lines.split()[listed.value["lines"] - count :])
            ):
                filled = count
    # Editors leave empty lines at the end of either file.
    if count < listed.value["filled"] or filled:
        urls = file.urls or file.texts
        raise InputError(
            f"{urls.location} has {listed.value['lines']:,} lines but {file.texts.location} has {count:,}, "
            "so pages cannot be paired with their URLs. Download both again."
        )
    crawl_ledger, unreadable = (CRAWL_LINES, file.collection, language), listed.value["unreadable"]
    job.tally.count(ledger, KEPT, taken - job.tally[ledger].total())
    job.tally.count(crawl_ledger, KEPT, taken)
    job.tally.count(crawl_ledger, NO_RECORD, unreadable)
    job.tally.count(crawl_ledger, NOT_WANTED, min(count, listed.value["lines"]) - taken - unreadable)
    return {"parts": writer.parts, "serves": serves}


def check_scan(scan: Done, file: CrawlFile, language: str, max_damaged: float) -> None:
    scan.tally.check_damage((CRAWL_LINES, file.collection, language), [NO_RECORD], max_damaged, file.texts.location)
    scan.tally.check_damage((PAGES, file.collection, language), PAGE_DAMAGE, max_damaged, file.texts.location)


def _wanted_lines(wanted: Runs, file: int, limit: int) -> Iterator[int]:
    for batch in wanted.read(place(file, 0), place(file + 1, 0), limit // 4, ["key"], ordered=False):
        places = np.sort(batch["key"].to_numpy())
        yield from map(int, places[np.diff(places, prepend=-1) > 0] - place(file, 0))


def _is_utf8(data: bytes) -> bool:
    try:
        strings_from(data, np.array([0, len(data)])).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _pieces(page: bytes) -> Iterator[bytes]:
    """Decoded whole, a huge page could take four times its size."""
    return (page[start : start + BATCH] for start in range(0, len(page), BATCH))


class _PageWriter(ExitStack):
    """Gathers pages into batches and batches into parts."""

    def __init__(self, folder: Path, urls: Iterator[pa.Array], note: Callable[[str, int], None]) -> None:
        super().__init__()
        self.parts: list[list[Any]] = []  # as `PagePart.all_of` reads them
        self._folder, self._later_urls, self._note = folder, urls, note
        self._urls, self._first_url = pa.array([], pa.string()), 0
        self._lines: list[int] = []
        self._pages: list[bytes | None] = []
        self._held = 0

    def add(self, line: int, page: bytes | None) -> None:
        size = len(page or b"") + PAGE_OVERHEAD
        if self._held + size > BATCH:
            self._flush()
        self._lines.append(line)
        self._pages.append(page)
        self._held += size

    def __exit__(self, kind: Any, *details: Any) -> bool | None:
        if kind is None:
            self._flush()
        return super().__exit__(kind, *details)

    def _flush(self) -> None:
        if not self._lines:
            return
        lines, urls = np.array(self._lines), self._urls_of(np.array(self._lines))
        text, bounds = flatten(self._valid_pages())
        texts = strings_from(text, bounds)
        if None in self._pages:
            texts = texts.take(pa.array(np.arange(len(lines)), mask=np.array([page is None for page in self._pages])))
        self._lines, self._pages, self._held = [], [], 0
        if not self.parts or self.parts[-1][3] >= part_size(len(self.parts)):
            self.close()
            self.parts.append([f"{len(self.parts):05}.arrow", int(lines[0]), 0, 0])
            self._file = self.enter_context(batch_writer(self._folder / self.parts[-1][0], PAGE_SCHEMA))
        self._file.write_batch(pa.record_batch([lines, url_keys(urls), urls, texts], schema=PAGE_SCHEMA))
        self.parts[-1][2:] = int(lines[-1]) + 1, self.parts[-1][3] + len(text)

    def _valid_pages(self) -> list[bytes]:
        pages = [page or b"" for page in self._pages]
        if not _is_utf8(b"\n".join(pages)):
            for number, page in enumerate(pages):
                if not _is_utf8(page):
                    self._note(REPAIRED, self._lines[number])
                    pages[number] = b"".join(
                        text.encode() for text in codecs.iterdecode(_pieces(page), "utf-8", "ignore")
                    )
        return pages

    def _urls_of(self, lines: np.ndarray) -> pa.Array:
        found = []
        while True:
            here = lines < self._first_url + len(self._urls)
            found.append(self._urls.take(lines[here] - self._first_url))
            if not len(lines := lines[~here]):
                return pa.concat_arrays(found)
            self._first_url, self._urls = self._first_url + len(self._urls), next(self._later_urls)
