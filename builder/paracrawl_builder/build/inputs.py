"""The raw files of a pair, found and identified before any of them is read."""

from dataclasses import dataclass
from pathlib import Path

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.commit import read_json
from paracrawl_builder.files.keys import digest
from paracrawl_builder.files.source import Source, is_remote
from paracrawl_builder.names import DOWNLOAD_RECORD, PARACRAWL, Pair
from paracrawl_builder.options.sources import Sources
from paracrawl_builder.scan.layout import CrawlFile, crawl_roots, find_crawl, find_tmx


@dataclass(frozen=True)
class RawPair:
    pair: Pair
    tmx: Source
    crawl: tuple[list[CrawlFile], ...]  # for each side
    licence: str | None

    @classmethod
    def find(cls, pair: Pair, sources: Sources) -> "RawPair":
        tmx = find_tmx(sources, pair)
        crawl = tuple(find_crawl(sources, language) for language in pair.languages)
        everything = [tmx, *(file.texts for files in crawl for file in files)]
        return cls(pair, tmx, crawl, "cc0-1.0" if all(_is_paracrawl(each, sources) for each in everything) else None)

    def require(self, sides: tuple[int, ...], sources: Sources) -> None:
        for language in (self.pair.languages[side] for side in sides if not self.crawl[side]):
            raise InputError(
                f"{', '.join(crawl_roots(sources))} has no pages in {language}: expected "
                f"COLLECTION/{language}/url.gz and text.gz. Name the crawl with --crawl, or download it. "
                "To render from a store alone, give --store without --raw."
            )

    @property
    def key(self) -> str:
        return digest(self.tmx.identity, [[file.key for file in files] for files in self.crawl], self.licence)


def _is_paracrawl(source: Source, sources: Sources) -> bool:
    """Only if it is read from ParaCrawl's address, or `download` fetched it from there."""
    if is_remote(source.location) or not sources.raw_dir or is_remote(sources.raw_dir):
        return source.location.startswith(PARACRAWL)
    record = read_json(Path(sources.raw_dir) / DOWNLOAD_RECORD) or {}
    entry = record.get(source.location.removeprefix(f"{sources.raw_dir}/"), {})
    return entry.get("url", "").startswith(PARACRAWL) and entry.get("size") == source.size
