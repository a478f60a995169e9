"""The formats of crawl files. A folder is taken to be in the first one that finds something in it."""

from paracrawl_builder.core.registry import Registry
from paracrawl_builder.sources.crawl.format import CrawlFile
from paracrawl_builder.sources.crawl.json_lines import JsonLines
from paracrawl_builder.sources.crawl.parallel_files import ParallelFiles

CRAWL_FORMATS: Registry[type[CrawlFile]] = Registry(ParallelFiles, JsonLines)
