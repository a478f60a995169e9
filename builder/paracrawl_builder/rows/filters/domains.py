"""The user's list of domains. A listed domain blocks its subdomains too."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128_hexdigest

from paracrawl_builder.core.arrays import hashes_of, numbers_of
from paracrawl_builder.core.groups import is_among, owners_of
from paracrawl_builder.core.options import list_files
from paracrawl_builder.core.text.urls import hosts_of, normal_urls
from paracrawl_builder.files.lines import listed_entries
from paracrawl_builder.files.source import Source
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.stage import Request, Stage

_PARSED_AT_ONCE = 100_000


@dataclass(frozen=True)
class BlockDomains(Stage):
    lists: tuple[Source, ...]
    option = list_files("block_domains", "drop what comes from the domains listed, one to a line")
    spare_columns = ("source_urls", "target_urls")
    reason: ClassVar = "blocked domain"

    @classmethod
    def unfit(cls, columns: pa.Schema) -> str | None:
        has_urls = {"source_url", *cls.spare_columns} & set(columns.names)
        return None if has_urls else "these rows have no URLs; block_words needs none, and a store has the crawl's"

    @classmethod
    def of(cls, value: tuple[str, ...], request: Request) -> Stage:
        return cls(tuple(map(Source.at, value)))

    @property
    def depends_on(self) -> Any:
        return xxh3_128_hexdigest(_domains(self.lists).tobytes())

    def apply(self, rows: Rows) -> Rows:
        if "source_url" in rows:
            return rows.without(self.hides(rows["source_url"]) | self.hides(rows["target_url"]), self.reason)
        return rows.without_contexts(lambda side, contexts: self.hides(contexts.companions["urls"]), self.reason)

    def hides(self, names: pa.Array) -> np.ndarray:
        hosts = hosts_of(normal_urls(names)).dictionary_encode()
        labels = [_ascii_host(host).split(".") for host in hosts.dictionary.to_pylist()]
        suffixes = pa.array([".".join(host[first:]) for host in labels for first in range(len(host))], pa.string())
        owners = owners_of(np.array([len(host) for host in labels], np.int64))
        return np.isin(numbers_of(hosts.indices), owners[is_among(hashes_of(suffixes), _domains(self.lists))])


def _ascii_host(host: str) -> str:
    with suppress(UnicodeError):
        host = host if host.isascii() else host.encode("idna").decode()
    return host.strip("*.")


@lru_cache(maxsize=2)
def _domains(lists: tuple[Source, ...]) -> np.ndarray:
    """As sorted hashes, since the usual lists have millions. An entry may be a URL, or a line of a hosts file."""
    entries = (entry.partition(" #")[0].split()[-1] for entry in listed_entries(lists))
    keys = [np.zeros(0, np.int64)]
    while some := list(islice(entries, _PARSED_AT_ONCE)):
        hosts = hosts_of(normal_urls(pa.array(some))).to_pylist()
        keys.append(hashes_of(pa.array([host for host in map(_ascii_host, hosts) if host], pa.string())))
    return np.unique(np.concatenate(keys))
