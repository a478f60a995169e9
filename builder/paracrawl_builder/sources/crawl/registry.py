"""The formats of crawl files. A file is of the first one that takes it."""

from paracrawl_builder.core.registry import Registry
from paracrawl_builder.sources.crawl.format import CrawlFile
from paracrawl_builder.sources.crawl.json_lines import JsonLines
from paracrawl_builder.sources.crawl.parallel_files import ParallelFiles
from paracrawl_builder.sources.crawl.parquet import ParquetPages
from paracrawl_builder.sources.crawl.warc import Warc

CRAWL_FORMATS: Registry[type[CrawlFile]] = Registry(ParallelFiles, JsonLines, Warc, ParquetPages)
