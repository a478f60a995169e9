"""A crawl format from outside the package: one JSON object, from URLs to pages."""

import json
import re

import pyarrow as pa

from paracrawl_builder.sources.crawl.format import CrawlFile, Page
from paracrawl_builder.sources.crawl.registry import CRAWL_FORMATS


class OneObject(CrawlFile):
    name = "one object"
    pattern = re.compile(r".+\.pages")

    def pages(self, wanted, scanning):
        pages = list(json.loads(b"".join(self.texts.blocks())).items())
        for number in wanted.among(0, pa.array([url for url, _ in pages])):
            yield Page(number, pages[number][0], pages[number][1].encode())


CRAWL_FORMATS.add(OneObject)
