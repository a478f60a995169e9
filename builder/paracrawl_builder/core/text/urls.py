"""The one way in which URLs are compared, on both sides of the join."""

from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from paracrawl_builder.core.arrays import hashes_of

NO_URL = -1
_UNKNOWN = np.array([xxh3_64_intdigest(url) >> 1 for url in (b"", b"unknown", b"unknown_url", b"unknown?=")])


def normal_urls(urls: pa.Array) -> pa.Array:
    """Without case, surrounding space, scheme and trailing slashes."""
    urls = pc.fill_null(urls, "")
    data = urls.buffers()[2]
    plain = not data or not data.size or np.frombuffer(data, np.uint8).max() < 128
    urls = pc.utf8_trim_whitespace(pc.ascii_lower(urls) if plain else pc.utf8_lower(urls)).view(pa.binary())
    for scheme in (b"https://", b"http://"):
        has_scheme = pc.starts_with(urls, scheme)
        if has_scheme.true_count:
            rest = pc.binary_replace_slice(urls, 0, len(scheme), b"")
            urls = rest if has_scheme.false_count == 0 else pc.if_else(has_scheme, rest, urls)
    return pc.ascii_rtrim(urls.view(pa.string()), "/")


def keys_of(normal: pa.Array) -> np.ndarray:
    """A 63-bit hash for each normalized URL; NO_URL for ParaCrawl's placeholders.

    Two URLs that share a hash do no harm unless the wrong page holds the very sentence.
    """
    keys = hashes_of(normal)
    keys[(keys == _UNKNOWN[:, None]).any(axis=0)] = NO_URL
    return keys


def url_keys(urls: pa.Array) -> np.ndarray:
    return keys_of(normal_urls(urls))


def hosts_of(normal: pa.Array) -> pa.Array:
    """The host of each normalized URL, without user, port and a leading `www.`."""
    heads = pc.list_element(pc.split_pattern(normal, "/", max_splits=1), 0).dictionary_encode()
    hosts = pc.replace_substring_regex(heads.dictionary, r"(?s)^(?:[^?#]*@)?(?:www\.)?([^:?#]*).*$", r"\1")
    return hosts.take(heads.indices)


def sites_of(normal: pa.Array) -> pa.Array:
    """A site is a registered domain: de.example.org and en.example.org are one."""
    hosts = hosts_of(normal).dictionary_encode()
    sites = [_suffixes().privatesuffix(host) or host for host in hosts.dictionary.to_pylist()]
    return pa.array(sites, pa.string()).take(hosts.indices)


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
