"""Finding the crawl files of a language: COLLECTION/LANGUAGE/ with any folders of shards below, or files of any."""

import os
import re
from collections.abc import Sequence

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.source import Source, children_of, is_remote, stem_and_suffix
from paracrawl_builder.languages import base_code, language_code, main_code, refuse_mixing, variants_among
from paracrawl_builder.sources.crawl.format import CrawlFile
from paracrawl_builder.sources.crawl.parallel_files import is_half_of_pair
from paracrawl_builder.sources.crawl.registry import CRAWL_FORMATS
from paracrawl_builder.sources.crawl.warc import Warc

_MAX_DEPTH = 6  # of shard folders; a link may lead in a circle
_LANGUAGE_TAG = re.compile(r"(?i)[a-z]{2,3}([-_][a-z]{4})?([-_]([a-z]{2}|\d{3}))?")  # not `eng.old` or `eng-backup`


def find_crawl(roots: Sequence[str], chosen: Sequence[str], language: str, other: str) -> list[CrawlFile]:
    """Of the chosen collections, or of all. In the order of their labels, so that it is the same on every machine."""
    collections = [each for root in roots for each in _collections(root, chosen, language)]
    if missing := set(chosen) - {name for name, _ in collections}:
        present = ", ".join(sorted(name for name, _ in collections)) or "none"
        raise InputError(f"The crawl has no collection {', '.join(sorted(missing))}. Its collections: {present}")
    wanted = [(name, folder) for name, folder in collections if name in chosen or not chosen]
    files: dict[str, CrawlFile] = {}
    variants = set()
    for name, folder in wanted:
        if of_any_language := _of_any_language(name, folder, language):
            files |= {file.key: file for file in of_any_language}
            continue
        children = children_of(folder) or dict.fromkeys([language, base_code(language)] * is_remote(folder), True)
        own = variants_among(language, map(_language_of, children), other)
        if base_code(language) in map(base_code, own):  # then `arz` beside `ara` is another language
            own = [each for each in own if main_code(each) == main_code(language)]
        for child, is_folder in children.items():
            if _language_of(child) in own and (found := _files_below(name, folder, name, {child: is_folder})):
                files |= {file.key: file for file in found}
                variants.add(_language_of(child) or language)
    # A folder that states no script may hold any, and only the pages that units name are taken from it.
    stated = [each for each in sorted(variants) if each != base_code(language)]
    refuse_mixing(language, stated, "The crawl")
    return sorted(files.values(), key=lambda file: file.texts.label)


def _of_any_language(collection: str, place: str, language: str) -> list[CrawlFile]:
    """A single file, or those of a collection that is not laid out by language."""
    if _is_file(place):
        folder, _, name = place.rpartition("/")
        Source.at(place)  # says so if it does not exist
        beside = [each for each, is_folder in children_of(folder).items() if not is_folder and not is_remote(place)]
        found = _files_below(collection, folder, collection, dict.fromkeys(_with_partner(name, beside), False))
        if not found:
            raise InputError(f"{place} is no crawl file by its name. Formats: {', '.join(CRAWL_FORMATS.names)}")
        return found
    children = children_of(place)
    if not any(_is_crawl_file(name) and not _language_of(name) for name in children) and any(
        map(_language_of, children)
    ):
        return []
    return (
        []
        if variants_among(language, map(_language_of, children))
        else _files_below(collection, place, collection, children)
    )


def _with_partner(name: str, beside: list[str]) -> list[str]:
    """`text.gz` is nothing without `url.gz`."""
    return [name, *filter(is_half_of_pair, beside)] if is_half_of_pair(name) else [name]


def _is_file(place: str) -> bool:
    return os.path.isfile(place) or (_is_crawl_file(place.rpartition("/")[2]) and not os.path.isdir(place))


def _is_crawl_file(name: str) -> bool:
    return any(each.pattern.fullmatch(name) for each in CRAWL_FORMATS)


def _collections(root: str, chosen: Sequence[str], language: str) -> list[tuple[str, str]]:
    """Names and places. A file is one collection, and so is a root that holds language folders or files itself."""
    own = [(root.rpartition("/")[2], root)]
    if _is_file(root):
        return own
    children = children_of(root)
    if not children and is_remote(root):
        if not chosen:
            raise InputError(f"{root} cannot be listed, or is empty. Name its collections with --collections.")
        return [(name, f"{root}/{name}") for name in chosen]
    if variants_among(language, map(_language_of, children)):
        return own
    files = [name for name, is_folder in children.items() if not is_folder and _is_crawl_file(name)]
    folders = [(name, f"{root}/{name}") for name, is_folder in children.items() if is_folder]
    if not folders or any(map(is_half_of_pair, files)):
        return own if files else []
    return folders + [(name, f"{root}/{name}") for name in files if Warc.pattern.fullmatch(name)]


def _language_of(name: str) -> str | None:
    """Of a folder, or of a single file such as `eng.jsonl.gz`."""
    tag = stem_and_suffix(name)[0] if _is_crawl_file(name) else name
    return language_code(tag) if _LANGUAGE_TAG.fullmatch(tag) else None


def _files_below(collection: str, folder: str, label: str, children: dict[str, bool]) -> list[CrawlFile]:
    def source(name: str) -> Source:
        return Source.at(f"{folder}/{name}", f"{label}/{name}")

    names = [name for name, is_folder in children.items() if not is_folder]
    files: list[CrawlFile] = []
    for each in CRAWL_FORMATS:
        files += (found := each.find(collection, names, source))
        if found and found[0].url_source:  # what else lies beside `url.gz` and `text.gz` is about the same pages
            break
    for name, is_folder in children.items():
        if is_folder and label.count("/") <= _MAX_DEPTH:
            below = children_of(f"{folder}/{name}", guesses=["url.gz", "text.gz"])
            files += _files_below(collection, f"{folder}/{name}", f"{label}/{name}", below)
    return files
