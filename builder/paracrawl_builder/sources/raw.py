"""The raw files of a pair, found and identified before any of them is read."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from paracrawl_builder.core.options import AnyOptions, Option, Options, choice, location, locations, name_list, whole
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.files.records import read_memo
from paracrawl_builder.files.source import COMPRESSION_SUFFIX, Source, children_of, is_remote, stem_and_suffix
from paracrawl_builder.languages import PAIR_IN_NAME, pairs_in_name
from paracrawl_builder.names import Pair
from paracrawl_builder.sources.bitext.placed import BITEXT, BITEXT_COLUMNS, PlacedBitext
from paracrawl_builder.sources.crawl.format import CrawlFile
from paracrawl_builder.sources.crawl.layout import find_crawl

PARACRAWL = "https://web-language-models.s3.amazonaws.com/paracrawl/"
DOWNLOAD_RECORD = "downloads.json"  # in RAW: where each file came from

RAW = Option(
    "raw_dir", location, None, "folder or URL with PAIR.tmx.gz and crawl/COLLECTION/LANGUAGE/", "RAW", "--raw", False
)
TMX = Option("tmx", location, None, "the TMX, or a folder of them, if not in RAW", "PATH", keyed=False)
CRAWL: Option[tuple[str, ...]] = Option(
    "crawl", locations, (), "a folder or a file of the crawl, if not in RAW; may be repeated", "PATH", keyed=False
)
COLLECTIONS: Option[tuple[str, ...]] = Option(
    "collections", name_list, (), "only these collections of the crawl", "A,B", keyed=False
)
FIRST_UNITS = Option("first_units", whole(1, 2**62), None, "read only the first N units of the TMX")
MATCH = choice("match", ["tolerant", "exact"], "tolerant", "how a sentence is found; exact is the paper's method")
RAW_PLACES: AnyOptions = (RAW, TMX, CRAWL, BITEXT)
CORPUS_OPTIONS: AnyOptions = (*RAW_PLACES, BITEXT_COLUMNS, COLLECTIONS, FIRST_UNITS, MATCH, MAX_DAMAGED)

_TMX_NAME = re.compile(rf"(?i).*\.tmx{COMPRESSION_SUFFIX}")
_PLAIN_NAME = re.compile(rf"(?i)(?:.*[._])?{PAIR_IN_NAME}\..*")  # taken before one such as `en-uk-v1.tmx`


@dataclass(frozen=True)
class RawPair:
    pair: Pair
    tmx: Source | PlacedBitext
    crawl: tuple[list[CrawlFile], ...]  # for each side
    licence: str | None

    @classmethod
    def find(cls, pair: Pair, options: Options, bitext: PlacedBitext | None, needed_sides: Sequence[int]) -> "RawPair":
        if bitext:
            options.refuse([TMX], pair, "bitext takes its place")
        tmx = bitext or _find_tmx(options, pair)
        if not options[CRAWL] and not options[RAW]:
            raise OptionError("name the crawl with --crawl, or its parent folder with --raw")
        roots = options[CRAWL] or (f"{options[RAW]}/crawl",)
        crawl = tuple(
            find_crawl(roots, options[COLLECTIONS], own, other) for own, other in permutations(pair.languages)
        )
        for language in (pair.languages[side] for side in needed_sides if not crawl[side]):
            raise InputError(
                f"{', '.join(roots)} has no pages in {language}: expected COLLECTION/{language}/url.gz and text.gz, "
                "or WARC, WET, Parquet or JSON Lines files. "
                "Name the crawl with --crawl, or download it. To render from a store alone, give --store without --raw."
            )
        everything = [tmx, *(file.texts for files in crawl for file in files)]
        is_paracrawl = all(isinstance(each, Source) and _is_paracrawl(each, options[RAW]) for each in everything)
        return cls(pair, tmx, crawl, "cc0-1.0" if is_paracrawl else None)


def has_tmx(options: Options, pair: Pair) -> bool:
    """Whether RAW has one."""
    names = children_of(folder) if (folder := options[RAW]) else ()
    return any(_TMX_NAME.fullmatch(name) and pair.order_in(name) for name in names)


def _find_tmx(options: Options, pair: Pair) -> Source:
    where = options[TMX] or options[RAW]
    if not where:
        raise OptionError("name the TMX with --tmx, or its folder with --raw")
    is_folder = bool(children_of(where)) if is_remote(where) and ".tmx" not in where else os.path.isdir(where)
    if options[TMX] and not is_folder:
        return Source.at(where)
    children = children_of(where, guesses=[f"{pair}.tmx.gz"])
    named = [name for name in children if _TMX_NAME.fullmatch(name)]
    for order in (1, -1):
        fitting = _closest(sorted(name for name in named if pair.order_in(name) == order), pair)
        # One file both packed and unpacked is no ambiguity: the newer is taken.
        if len(set(map(stem_and_suffix, fitting))) > 1:
            raise InputError(f"{where} holds {' and '.join(fitting)}: choose one with --tmx")
        if fitting:
            paths = [f"{where}/{name}" for name in fitting]
            return Source.at(paths[0] if is_remote(where) else max(paths, key=os.path.getmtime))
    present = f" (it has {', '.join(sorted(named))})" if named else ""
    cause = f"has no {pair}.tmx.gz{present}" if children or is_folder else "is not a folder"
    raise InputError(f"{where} {cause}. Name the TMX with --tmx, or fetch it with `paracrawl-context download`.")


def _closest(names: list[str], pair: Pair) -> list[str]:
    def rank(name: str) -> tuple[bool, bool]:
        is_exact = any(set(stated) == set(pair.languages) for stated in pairs_in_name(name))
        return is_exact, bool(_PLAIN_NAME.fullmatch(name))

    best = max(map(rank, names), default=None)
    return [name for name in names if rank(name) == best]


def _is_paracrawl(source: Source, raw: str | None) -> bool:
    """Only if it is read from ParaCrawl's address, or `download` fetched it from there."""
    if is_remote(source.location) or not raw or is_remote(raw):
        return source.location.startswith(PARACRAWL)
    record = read_memo(Path(raw) / DOWNLOAD_RECORD) or {}
    entry = record.get(source.location.removeprefix(f"{raw}/"), {})
    return entry.get("url", "").startswith(PARACRAWL) and entry.get("size") == source.size
