"""ParaCrawl's and Bitextor's two files: a URL on each line of one, and its page on that line of the other."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import regrouped
from paracrawl_builder.errors import InputError
from paracrawl_builder.files.lines import Bookmark, read_lines, read_marked_lines
from paracrawl_builder.files.source import COMPRESSION_SUFFIX, Source
from paracrawl_builder.sources.crawl.format import CrawlFile, Page, Scanning, Wanted
from paracrawl_builder.sources.crawl.json_lines import JsonLines
from paracrawl_builder.sources.crawl.records import MAX_PAGE_LINE, page_in, urls_in

_URLS = re.compile(r"(url|metadata)(\.jsonl)?" + COMPRESSION_SUFFIX)
_URLS_AT_ONCE = 2 << 20  # bytes


def is_half_of_pair(name: str) -> bool:
    return bool(_URLS.fullmatch(name) or ParallelFiles.pattern.fullmatch(name))


@dataclass(frozen=True)
class ParallelFiles(CrawlFile):
    """Either file may hold JSON records."""

    name = "url and text"
    pattern = re.compile(r"(text|plain_text)(\.jsonl)?" + COMPRESSION_SUFFIX)
    url_file: Source

    @classmethod
    def find(cls, collection: str, names: list[str], source: Callable[[str], Source]) -> Sequence[CrawlFile]:
        # Of a file that is there both packed and unpacked, the packed one is taken.
        urls, texts = (max(filter(pattern.fullmatch, names), default="") for pattern in (_URLS, cls.pattern))
        if urls and texts:
            return [cls(collection, source(texts), source(urls))]
        if urls or (texts and not JsonLines.pattern.fullmatch(texts)):
            folder = os.path.dirname(source(urls or texts).location)
            raise InputError(f"{folder} has {urls or texts} but no {'text' if urls else 'url'}.gz. Download it again.")
        return []

    @property
    def url_source(self) -> Source | None:
        return self.url_file

    def pages(self, wanted: Wanted, scanning: Scanning) -> Iterator[Page | Bookmark]:
        read, has_more_pages = scanning.start.line if scanning.start else 0, False
        chosen = self._chosen(wanted, read)
        coming = next(chosen, None)
        for lines in read_marked_lines(self.texts, MAX_PAGE_LINE, *scanning):
            if lines.bookmark and not has_more_pages:
                yield lines.bookmark
            read = lines.first + len(lines)
            while coming and coming[0] < read:
                yield page_in(lines, *coming)
                coming = next(chosen, None)
            if (surplus := read - wanted.count.records) > 0:
                has_more_pages |= lines.too_long or any(lines.split()[-surplus:])
        deque(chosen, maxlen=0)  # so that all URLs are counted
        if has_more_pages or read < wanted.count.filled:
            raise InputError(
                f"{self.url_file.location} has {wanted.count.records:,} lines but {self.texts.location} "
                f"has {read:,}, so pages cannot be paired with their URLs. Download both again."
            )

    def _chosen(self, wanted: Wanted, first: int) -> Iterator[tuple[int, str]]:
        """The numbers and URLs of the wanted records, from this one on."""
        blocks = (lines for lines in read_lines(self.url_file, MAX_PAGE_LINE) if lines.first + len(lines) > first)
        batches = (
            pa.record_batch({"line": lines.first + np.arange(len(lines)), "url": urls_in(lines)}) for lines in blocks
        )
        for batch in regrouped(batches, _URLS_AT_ONCE):
            numbers = batch["line"].to_numpy()
            rows = wanted.among(int(numbers[0]), batch["url"])
            rows = rows[numbers[rows] >= first]
            yield from zip(numbers[rows].tolist(), batch["url"].take(rows).to_pylist(), strict=True)
