"""ParaCrawl's and Bitextor's two files: a URL on each line of one, and its page on that line of the other."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.source import COMPRESSION_SUFFIX, Source
from paracrawl_builder.sources.crawl.format import CrawlFile
from paracrawl_builder.sources.crawl.json_lines import JsonLines

_URLS = re.compile(r"(url|metadata)(\.jsonl)?" + COMPRESSION_SUFFIX)


@dataclass(frozen=True)
class ParallelFiles(JsonLines):
    """Either file may hold JSON records, so they are read as those are."""

    name = "url and text"
    pattern = re.compile(r"(text|plain_text)(\.jsonl)?" + COMPRESSION_SUFFIX)
    url_file: Source | None = None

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
