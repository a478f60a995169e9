"""Parquet with the columns `url` and `text`, as FineWeb and its like have."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.errors import DamagedFile, InputError
from paracrawl_builder.files.lines import Bookmark
from paracrawl_builder.files.parquet import RowGroup, ShardFile
from paracrawl_builder.sources.crawl.format import CrawlFile, Page, Scanning, Wanted
from paracrawl_builder.sources.crawl.records import checked_page

NO_TEXT = "its text is null"


@dataclass(frozen=True)
class ParquetPages(CrawlFile):
    name = "Parquet"
    pattern = re.compile(r"(?i).+\.parquet")

    def pages(self, wanted: Wanted, scanning: Scanning) -> Iterator[Page | Bookmark]:
        try:
            with self.texts.open_raw() as raw:
                yield from self._pages(ShardFile.of(raw, self.texts.location), wanted, scanning)
                self.texts.check_unchanged(raw)
        except DamagedFile as error:
            raise InputError(f"{error.path} is a damaged or cut-off Parquet file ({error.cause})") from error

    def _pages(self, file: ShardFile, wanted: Wanted, scanning: Scanning) -> Iterator[Page]:
        """The text of a row group is read only if some of it is wanted."""
        url, text = (self._column(file.footer.schema, name) for name in ("url", "text"))
        sizes, first = file.footer.group_rows.tolist(), 0
        for group, size in enumerate(sizes):
            chosen, seen = [np.zeros(0, np.int64)], first
            for batch in RowGroup(file, group, [url]).batches():
                chosen.append(seen + wanted.among(seen, batch[url].cast(pa.string())))
                seen += len(batch)
            numbers, seen = np.concatenate(chosen), first
            for batch in RowGroup(file, group, [url, text]).batches() if len(numbers) else ():
                own = numbers[slice(*np.searchsorted(numbers, [seen, seen + len(batch)]))]
                urls, texts = batch[url].take(own - seen), batch[text].take(own - seen)
                pages = urls.cast(pa.string()).to_pylist(), texts.cast(pa.large_binary()).to_pylist()
                yield from (checked_page(*page, NO_TEXT) for page in zip(own.tolist(), *pages, strict=True))
                seen += len(batch)
            first += size
            scanning.progress((group + 1) / len(sizes))

    def _column(self, schema: pa.Schema, wanted: str) -> str:
        for each in schema:
            kind = each.type.value_type if pa.types.is_dictionary(each.type) else each.type
            if each.name.lower() == wanted and re.search("string|binary", str(kind).partition("<")[0]):
                return each.name
        raise InputError(f"{self.texts.location} has no column {wanted} of text. It has {', '.join(schema.names[:12])}")
