"""The user's lists of domains and of words."""

from contextlib import suppress
from functools import lru_cache
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.files.batches import hashes_of, is_among, numbers_of, values_of
from paracrawl_builder.files.lines import listed_entries
from paracrawl_builder.files.source import Source
from paracrawl_builder.index.urls import hosts_of, normalized
from paracrawl_builder.shape.phrases import Phrases


def blocked_urls(urls: pa.Array, lists: tuple[str, ...]) -> np.ndarray:
    """A listed domain blocks its subdomains too."""
    domains = _domains(tuple(map(Source.at, lists)))
    hosts = hosts_of(normalized(urls)).dictionary_encode()
    labels = [_ascii_host(host).split(".") for host in hosts.dictionary.to_pylist()]
    suffixes = pa.array([".".join(host[n:]) for host in labels for n in range(len(host))], pa.string())
    owners = np.repeat(np.arange(len(labels)), [len(host) for host in labels])
    return np.isin(numbers_of(hosts.indices), owners[is_among(hashes_of(suffixes), domains)])


def blocked_texts(texts: pa.Array, lists: tuple[str, ...]) -> np.ndarray:
    """Whole words and phrases, in any case."""
    return _words(tuple(map(Source.at, lists))).occur_in(values_of(pc.utf8_lower(texts)))


def _ascii_host(host: str) -> str:
    with suppress(UnicodeError):
        host = host if host.isascii() else host.encode("idna").decode()
    return host.strip("*.")


@lru_cache(maxsize=2)
def _domains(lists: tuple[Source, ...]) -> np.ndarray:
    """As sorted hashes, since the usual lists have millions. An entry may be a URL, or a line of a hosts file."""
    entries = (entry.partition(" #")[0].split()[-1] for entry in listed_entries(each.location for each in lists))
    keys = [np.zeros(0, np.int64)]
    while some := list(islice(entries, 100_000)):
        hosts = hosts_of(normalized(pa.array(some))).to_pylist()
        keys.append(hashes_of(pa.array([host for host in map(_ascii_host, hosts) if host], pa.string())))
    return np.sort(np.concatenate(keys))


@lru_cache(maxsize=2)
def _words(lists: tuple[Source, ...]) -> Phrases:
    entries = [" ".join(entry.split()) for entry in listed_entries(each.location for each in lists)]
    return Phrases(values_of(pc.utf8_lower(pa.array(entries, pa.string()))))
