"""A crawl format from outside the package: one JSON object, from URLs to pages."""

import json
import re

import pyarrow as pa

from paracrawl_builder.sources.crawl.format import CrawlFile, Page
from paracrawl_builder.sources.crawl.registry import CRAWL_FORMATS


class OneObject(CrawlFile):
    name = "one object"
    pattern = re.compile(r".+\.pages")

    def _pages(self):
        return json.loads(b"".join(self.texts.blocks()))

    def urls(self, progress):
        yield pa.array(list(self._pages()))

    def pages(self, wanted, count, scanning):
        texts = list(self._pages().values())
        return (Page(number, texts[number].encode()) for number in wanted)


CRAWL_FORMATS.add(OneObject)
