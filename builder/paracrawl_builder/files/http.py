"""Byte ranges over HTTP."""

import os
from collections.abc import Callable, Mapping
from functools import cache

import requests
from requests.adapters import HTTPAdapter

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.patience import may_pass, patiently

TIMEOUT = 60  # seconds of silence
_CONNECTIONS = 64  # to one host; a shuffled stream reads ten places at once
_BLOCK_AFTER_A_FAILURE = 64 << 10

Request = Callable[[Mapping[str, str]], requests.Response]  # makes a GET with these further headers


def get(url: str, headers: Mapping[str, str]) -> requests.Response:
    """Honours the proxy variables. The body is still to be read."""
    response = session().get(url, headers={"Accept-Encoding": "identity", **headers}, stream=True, timeout=TIMEOUT)
    if not response.ok:
        response.close()
        response.raise_for_status()
    return response


def session() -> requests.Session:
    return _session_of(os.getpid())  # a forked worker must not use its parent's connections


@cache
def _session_of(process: int) -> requests.Session:
    made = requests.Session()
    for scheme in ("http://", "https://"):
        made.mount(scheme, HTTPAdapter(pool_maxsize=_CONNECTIONS))
    return made


def read_range(name: str, request: Request, start: int, end: int, is_brief: bool = False) -> bytes:
    """What has arrived is kept when a connection drops, and the time to give up counts from the last byte."""
    blocks: list[bytes] = []
    position, attempts = start, 0

    def read_more() -> None:
        nonlocal position, attempts
        first, attempts = position, attempts + 1
        # In one block it needs no copying, but a connection that is reset takes its last block with it.
        block_size = end - start if attempts == 1 else _BLOCK_AFTER_A_FAILURE
        try:
            with request({"Range": f"bytes={first}-{end - 1}"}) as response:
                if first and not response.headers.get("Content-Range", "").startswith(f"bytes {first}-"):
                    raise InputError(f"{name}: the server does not send parts of a file. Download it.")
                while position < end:
                    if not (block := response.raw.read(min(end - position, block_size), decode_content=False)):
                        raise ConnectionError("the server sent too little")
                    blocks.append(block)
                    position += len(block)
        except Exception as error:
            if position == first or not may_pass(error):
                raise

    while position < end:
        patiently(f"Reading {name}", read_more, is_brief)
    return b"".join(blocks)
