"""WARC files of answers in HTML, as wget and Heritrix write them, and Common Crawl's WET files of text."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.lines import Bookmark
from paracrawl_builder.files.source import COMPRESSION_SUFFIX
from paracrawl_builder.sources.crawl.format import CrawlFile, Page, Scanning, Wanted
from paracrawl_builder.sources.crawl.records import MAX_PAGE, checked_page
from paracrawl_builder.sources.crawl.web_pages import TEXT_TYPES, is_page, text_of_answer, text_of_body

BAD_ANSWER = "the server's answer cannot be decoded"
_HEADERS = ("WARC-Type", "Content-Type", "WARC-Target-URI")
_AT_ONCE = 2 << 20  # bytes of records


class _Record(NamedTuple):
    url: str
    kind: str
    content_type: str
    content: bytes

    def page(self, number: int) -> Page:
        if self.kind == "conversion" or len(self.content) > MAX_PAGE:
            return checked_page(number, self.url, self.content)
        if self.kind == "resource":
            return checked_page(number, self.url, text_of_body(self.content, self.content_type))
        return checked_page(number, self.url, text_of_answer(self.content), BAD_ANSWER)


@dataclass(frozen=True)
class Warc(CrawlFile):
    """Only its records of pages are numbered."""

    name = "WARC"
    pattern = re.compile(r"(?i).+\.(warc|wet)" + COMPRESSION_SUFFIX)

    def pages(self, wanted: Wanted, scanning: Scanning) -> Iterator[Page | Bookmark]:
        first = 0
        for records in _in_batches(self._records(scanning)):
            for row in wanted.among(first, pa.array([record.url for record in records])).tolist():
                yield records[row].page(first + row)
            first += len(records)

    def _records(self, scanning: Scanning) -> Iterator[_Record]:
        from fastwarc.warc import ArchiveIterator  # here, since few builds need it

        stream, count = _Stream(self.texts.blocks(scanning.threads, scanning.progress)), 0
        try:
            for record in ArchiveIterator(stream, parse_http=False):
                size, content = record.content_length, record.reader.read(MAX_PAGE + 1)
                if len(content) < min(size, MAX_PAGE):
                    raise EOFError("its last record is incomplete")
                kind, content_type, url = (record.headers.get(name) or "" for name in _HEADERS)
                is_text = kind in ("conversion", "resource") and content_type.partition(";")[0] in TEXT_TYPES
                if is_text or (kind == "response" and is_page(content)):
                    yield _Record(url.strip("<>"), kind, content_type, content)
                count += 1
            if not count or stream.read(_AT_ONCE).strip():
                raise EOFError("what follows is no record")
        except (EOFError, OSError) as error:
            if stream.failure:
                raise stream.failure from None
            raise InputError(
                f"{self.texts.location} is cut off, or no WARC file, after {count:,} records ({error}). Copy it again."
            ) from error


class _Stream(io.RawIOBase):
    """Blocks as a file. It remembers why they have failed, which the parser would not pass on as it is."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._held, self._position = blocks, memoryview(b""), 0
        self.failure: Exception | None = None

    def readinto(self, buffer: Any) -> int:
        try:
            self._held = self._held or memoryview(next(self._blocks, b""))
        except Exception as error:
            self.failure = error
            raise EOFError from error
        size = min(len(buffer), len(self._held))
        buffer[:size], self._held, self._position = self._held[:size], self._held[size:], self._position + size
        return size

    def tell(self) -> int:
        return self._position


def _in_batches(records: Iterator[_Record]) -> Iterator[list[_Record]]:
    held, size = [], 0
    for record in records:
        held.append(record)
        if (size := size + len(record.content) + len(record.url)) > _AT_ONCE:
            yield held
            held, size = [], 0
    if held:
        yield held
