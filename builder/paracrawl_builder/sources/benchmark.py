"""Finding the paracrawl-benchmark files of a pair in RAW."""

import re
from dataclasses import dataclass

from paracrawl_builder.core.options import Options
from paracrawl_builder.errors import InputError
from paracrawl_builder.files.source import COMPRESSION_SUFFIX, Source, children_of
from paracrawl_builder.languages import PAIR_IN_NAME
from paracrawl_builder.names import Pair
from paracrawl_builder.sources.bitext.placed import BITEXT
from paracrawl_builder.sources.raw import CRAWL, RAW, TMX

_NAME = re.compile(rf"(?i)(?:(?:.*[._])?{PAIR_IN_NAME}|.*)\.(aligned-docs|vecalign){COMPRESSION_SUFFIX}")


@dataclass(frozen=True)
class BenchmarkFiles:
    pages: list[Source]
    alignments: list[Source]  # without any, the pages are aligned here
    named_target_first: bool
    licence: None = None


def find_benchmark_files(options: Options, pair: Pair) -> BenchmarkFiles | None:
    """Those named for the pair, or for no pair. None if there are none, or a TMX or a crawl was named."""
    folder = options[RAW]
    if not folder or options.only([TMX, CRAWL, BITEXT]).given:
        return None
    files: dict[str, dict[str, str]] = {"aligned-docs": {}, "vecalign": {}}
    target_first = False
    for name in sorted(children_of(folder), reverse=True):
        found = _NAME.fullmatch(name)
        if found and (not found[1] or pair.order_in(name)):
            files[found[3].lower()][name[: found.end(3)]] = name  # once, if it is there both packed and unpacked
            target_first = pair.order_in(name) == -1
    if not any(files.values()):
        return None
    if not files["aligned-docs"]:
        raise InputError(f"{folder} has no *.aligned-docs for {pair}, with the pages of the sentences in *.vecalign")
    pages, alignments = ([Source.at(f"{folder}/{name}") for name in sorted(each.values())] for each in files.values())
    return BenchmarkFiles(pages, alignments, target_first)
