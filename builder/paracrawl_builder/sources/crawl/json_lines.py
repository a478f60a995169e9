"""JSON Lines whose records hold both URL and page, as warc2text and HPLT write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.lines import Bookmark, read_lines, read_marked_lines
from paracrawl_builder.files.source import COMPRESSION_SUFFIX, Progress
from paracrawl_builder.sources.crawl.format import CrawlFile, Page, Scanning, UrlCount
from paracrawl_builder.sources.crawl.records import MAX_PAGE_LINE, page_in, urls_in


@dataclass(frozen=True)
class JsonLines(CrawlFile):
    name = "JSON Lines"
    pattern = re.compile(r".+\.jsonl" + COMPRESSION_SUFFIX)

    def urls(self, progress: Progress) -> Iterator[pa.Array]:
        return map(urls_in, read_lines(self.url_source or self.texts, MAX_PAGE_LINE, progress=progress))

    def pages(self, wanted: Iterator[int], count: UrlCount, scanning: Scanning) -> Iterator[Page | Bookmark]:
        number, read, has_more_pages = next(wanted, None), scanning.start.line if scanning.start else 0, False
        for lines in read_marked_lines(self.texts, MAX_PAGE_LINE, *scanning):
            if lines.bookmark and lines.first <= count.records:
                yield lines.bookmark
            read = lines.first + len(lines)
            if read > count.records:
                has_more_pages |= lines.too_long or any(lines.split()[count.records - read :])
            while number is not None and number < read:
                page = page_in(lines, number)
                if len(lines) == 1 and isinstance(lines.data, bytearray):
                    lines.data.clear()  # a huge page is not held twice
                yield page
                number = next(wanted, None)
                del page
        if has_more_pages or read < count.filled:
            raise InputError(
                f"{(self.url_source or self.texts).location} has {count.records:,} lines but {self.texts.location} "
                f"has {read:,}, so pages cannot be paired with their URLs. Download both again."
            )
