"""JSON Lines whose records hold both URL and page, as warc2text and HPLT write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from paracrawl_builder.files.lines import Bookmark, read_marked_lines
from paracrawl_builder.files.source import COMPRESSION_SUFFIX
from paracrawl_builder.sources.crawl.format import CrawlFile, Page, Scanning, Wanted
from paracrawl_builder.sources.crawl.records import MAX_PAGE_LINE, page_in, urls_in


@dataclass(frozen=True)
class JsonLines(CrawlFile):
    name = "JSON Lines"
    pattern = re.compile(r".+\.jsonl" + COMPRESSION_SUFFIX)

    def pages(self, wanted: Wanted, scanning: Scanning) -> Iterator[Page | Bookmark]:
        for lines in read_marked_lines(self.texts, MAX_PAGE_LINE, *scanning):
            if lines.bookmark:
                yield lines.bookmark
            urls = urls_in(lines)
            for row in wanted.among(lines.first, urls).tolist():
                yield page_in(lines, lines.first + row, urls[row].as_py())
