"""Finding the TMX of a pair and the crawl files of a language, in the layouts that users bring."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.files.keys import digest
from paracrawl_builder.files.source import COMPRESSION_SUFFIX, Source, is_remote
from paracrawl_builder.names import Pair, language_code
from paracrawl_builder.options.sources import Sources

_TMX = re.compile(r"(?i)(?:.*[._])??([a-z]{2,3})-([a-z]{2,3})(?:\..*)?\.tmx" + COMPRESSION_SUFFIX)
_URLS = re.compile(r"(url|metadata)(\.jsonl)?" + COMPRESSION_SUFFIX)
_TEXTS = re.compile(r"(text|plain_text)(\.jsonl)?" + COMPRESSION_SUFFIX)
_JSON_LINES = re.compile(r"(.+)\.jsonl" + COMPRESSION_SUFFIX)
_MAX_DEPTH = 6  # of shard folders; a link may lead in a circle


@dataclass(frozen=True)
class CrawlFile:
    """Pages, one to a line, and their URLs: on the same lines of a second file, or in the pages' own records."""

    collection: str
    texts: Source
    urls: Source | None

    @property
    def key(self) -> str:
        return digest(self.texts.label, self.texts.identity, self.urls and self.urls.identity)


def find_tmx(sources: Sources, pair: Pair) -> Source:
    where = sources.tmx or sources.raw_dir
    if not where:
        raise OptionError("name the TMX with --tmx, or its folder with --raw")
    if sources.tmx and not (children_of(where) if is_remote(where) and ".tmx" not in where else os.path.isdir(where)):
        return Source.at(where)
    children = children_of(where, guesses=[f"{pair}.tmx.gz"])
    named = {name: found.groups() for name in children if (found := _TMX.fullmatch(name))}
    for order in (pair.languages, pair.languages[::-1]):
        fitting = sorted(name for name, tags in named.items() if tuple(map(language_code, tags)) == order)
        # One file both packed and unpacked is no ambiguity.
        if len({re.sub(COMPRESSION_SUFFIX + "$", "", name) for name in fitting}) > 1:
            raise InputError(f"{where} holds {' and '.join(fitting)}: choose one with --tmx")
        if fitting:
            return Source.at(f"{where}/{max(fitting, key=lambda name: _modified(f'{where}/{name}'))}")
    present = f" (it has {', '.join(sorted(named))})" if named else ""
    cause = f"has no {pair}.tmx.gz{present}" if children or os.path.isdir(where) else "is not a folder"
    raise InputError(f"{where} {cause}. Name the TMX with --tmx, or fetch it with `paracrawl-context download`.")


def crawl_roots(sources: Sources) -> tuple[str, ...]:
    if not sources.crawl and not sources.raw_dir:
        raise OptionError("name the crawl with --crawl, or its parent folder with --raw")
    return sources.crawl or (f"{sources.raw_dir}/crawl",)


def find_crawl(sources: Sources, language: str) -> list[CrawlFile]:
    """In the order of their labels, so that it is the same on every machine."""
    collections = [each for root in crawl_roots(sources) for each in _collections(root, sources.collections, language)]
    if missing := set(sources.collections) - {name for name, _ in collections}:
        present = ", ".join(sorted(name for name, _ in collections)) or "none"
        raise InputError(f"The crawl has no collection {', '.join(sorted(missing))}. Its collections: {present}")
    files = [
        file
        for name, folder in collections
        if name in sources.collections or not sources.collections
        for file in _language_files(name, folder, language)
    ]
    return sorted({file.key: file for file in files}.values(), key=lambda file: file.texts.label)


def _collections(root: str, chosen: tuple[str, ...], language: str) -> list[tuple[str, str]]:
    """Names and folders. A root that holds language folders itself is one collection."""
    children = children_of(root)
    if not children and is_remote(root):
        if not chosen:
            raise InputError(f"{root} cannot be listed, or is empty. Name its collections with --collections.")
        return [(name, f"{root}/{name}") for name in chosen]
    if any(_language_of(name) == language for name in children):
        return [(root.rpartition("/")[2], root)]
    return [(name, f"{root}/{name}") for name, is_folder in children.items() if is_folder]


def _language_of(name: str) -> str | None:
    found = _JSON_LINES.fullmatch(name)
    tag = found[1] if found else name
    # Not `eng.old` or `eng-backup`.
    return language_code(tag) if re.fullmatch(r"[A-Za-z]{2,3}([-_]([A-Z][a-z]{3}|[A-Z]{2}))?", tag) else None


def _language_files(collection: str, folder: str, language: str) -> Iterator[CrawlFile]:
    children = children_of(folder)
    for name, is_folder in (children or ({language: True} if is_remote(folder) else {})).items():
        if _language_of(name) == language and is_folder:
            yield from _shards(collection, f"{folder}/{name}", f"{collection}/{name}")
        elif _language_of(name) == language and _JSON_LINES.fullmatch(name):
            yield CrawlFile(collection, Source.at(f"{folder}/{name}", f"{collection}/{name}"), None)


def _shards(collection: str, folder: str, label: str) -> Iterator[CrawlFile]:
    children = children_of(folder, guesses=["url.gz", "text.gz"])
    files = sorted((name for name, is_folder in children.items() if not is_folder), reverse=True)
    urls, texts = [name for name in files if _URLS.fullmatch(name)], [name for name in files if _TEXTS.fullmatch(name)]

    def source(name: str) -> Source:
        return Source.at(f"{folder}/{name}", f"{label}/{name}")

    if urls and texts:
        yield CrawlFile(collection, source(texts[0]), source(urls[0]))
    elif urls or (texts and not _JSON_LINES.fullmatch(texts[0])):
        raise InputError(f"{folder} has {(urls + texts)[0]} but no {'text' if urls else 'url'}.gz. Download it again.")
    else:
        yield from (CrawlFile(collection, source(name), None) for name in files if _JSON_LINES.fullmatch(name))
    for name, is_folder in children.items():
        if is_folder and label.count("/") <= _MAX_DEPTH:
            yield from _shards(collection, f"{folder}/{name}", f"{label}/{name}")


def _modified(location: str) -> float:
    return 0 if is_remote(location) else os.stat(location).st_mtime


def children_of(folder: str, guesses: list[str] | None = None) -> dict[str, bool]:
    """Whether each visible entry is a folder. A server that lists nothing is asked for the files in `guesses`."""
    if not is_remote(folder):
        if not os.path.isdir(folder):
            return {}
        with os.scandir(folder) as entries:
            return {entry.name: entry.is_dir() for entry in entries if not entry.name.startswith(".")}
    from paracrawl_builder.files.remote import exists, listing

    listed = {unquote(name): is_folder for name, is_folder in listing(folder).items() if name[:1] not in ".?"}
    return listed or {name: False for name in guesses or () if exists(f"{folder}/{name}")}
