"""The form in which pages are stored: tokens with one space, or one line break, between them.

Whitespace is what `str.split` takes for it. Text that looks like a marker of the published format is replaced.
"""

import re

import numpy as np
import stringzilla

from paracrawl_builder.files.batches import bounds_of
from paracrawl_builder.names import LINE_BREAK, SEPARATOR

LOOK_ALIKES = {SEPARATOR.strip().encode(): "¦¦¦".encode(), LINE_BREAK.encode(): "‹docline›".encode()}
PIECE = 1 << 20

_SPACES = [chr(code).encode() for code in range(0x3001) if chr(code).isspace()]
_ODD_ASCII = np.zeros(32, bool)
_ODD_ASCII[[space[0] for space in _SPACES if space < b" " and space != b"\n"]] = True
_WIDE = [space for space in _SPACES if len(space) > 1]
_WIDE_CODES = np.array([int.from_bytes(space.ljust(3, b"\0"), "big") for space in _WIDE])
# A character that is no whitespace, before another.
_SOLID = rb"(?:[!-~]|[\xc3-\xe0\xe4-\xf4][\x80-\xbf]+|[\xe1-\xe3][\x82-\x99\x9b-\xbf][\x80-\xbf])"
_INSIDE_WORD = re.compile(_SOLID + b"(?=" + _SOLID + b")")
_EDGE = 0xFF  # stands between pages; it is never part of UTF-8


def without_markers(text: bytes) -> bytes:
    for marker, look_alike in LOOK_ALIKES.items():
        if stringzilla.find(text, marker) >= 0:
            text = text.replace(marker, look_alike)
    return text


def flatten(pages: list[bytes]) -> tuple[bytes, np.ndarray]:
    """Pages of valid UTF-8, flattened, as one buffer and their bounds in it."""
    if len(pages) == 1 and len(pages[0]) > PIECE:
        text = b"".join(_collapsed(piece)[0] for piece in _pieces(without_markers(pages[0])))
        return text, np.array([0, len(text)])
    return _collapsed(*(without_markers(page) for page in pages))


def _pieces(page: bytes) -> list[memoryview]:
    """Cut between two characters that are no whitespace, so that each piece can be flattened alone."""
    cuts = [0]
    while found := _INSIDE_WORD.search(page, cuts[-1] + PIECE):
        cuts.append(found.end())
    return [memoryview(page)[start:end] for start, end in zip(cuts, [*cuts[1:], len(page)], strict=True)]


def _collapsed(*pages: bytes | memoryview) -> tuple[bytes, np.ndarray]:
    edge = bytes([_EDGE])
    text = np.frombuffer(bytearray(edge).join([b"", *pages, edge]), np.uint8)
    edges = bounds_of(np.array([len(page) + 1 for page in pages]))
    _make_spaces_plain(text)
    blank = (text == 32) | (text == 10)
    # All but the last byte of each run go. The last becomes a line break if any of them was one.
    extra = np.flatnonzero(blank[:-1] & blank[1:])
    last = extra[np.diff(extra, append=-1) != 1] + 1
    text[last[np.searchsorted(last, extra[text[extra] == 10])]] = 10
    keep = np.ones(len(text), bool)
    keep[extra] = keep[edges] = keep[-1] = False
    # So does a space at either end of a page.
    after = edges[:-1] + 1
    in_run = ~keep[after] & blank[after]
    after[in_run] = last[np.searchsorted(last, after[in_run])]
    ends = np.concatenate([after, edges[1:] - 1])
    ends = np.unique(ends[text[ends] == 32])
    keep[ends] = False
    removed_before = np.searchsorted(extra, edges) + np.searchsorted(ends, edges) + np.arange(len(edges))
    return text[keep].tobytes(), edges - removed_before


def _make_spaces_plain(text: np.ndarray) -> None:
    """Overwrites every other kind of whitespace with as many plain spaces as it has bytes."""
    controls = np.flatnonzero(text < 32)
    text[controls[_ODD_ASCII[text[controls]]]] = 32
    leads = np.flatnonzero((text == 0xC2) | (text - np.uint8(0xE1) < 3))
    is_long = text[leads] != 0xC2
    codes = text[leads].astype(np.int64) << 16 | text[leads + 1].astype(np.int64) << 8 | text[leads + 2] * is_long
    spaces = np.isin(codes, _WIDE_CODES)
    text[leads[spaces]] = text[leads[spaces] + 1] = text[leads[spaces & is_long] + 2] = 32
