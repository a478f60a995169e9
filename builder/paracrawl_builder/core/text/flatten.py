"""The form in which pages are stored: tokens with one space, or one line break, between them.

Whitespace is what `str.split` takes for it. Text that looks like a marker of the published format is replaced.
"""

import re
from collections.abc import Iterator

import numpy as np
import stringzilla

from paracrawl_builder.core.text.characters import joined
from paracrawl_builder.core.text.tokens import starting_with
from paracrawl_builder.names import LINE_BREAK, SEPARATOR

LOOK_ALIKES = {SEPARATOR.strip().encode(): "¦¦¦".encode(), LINE_BREAK.encode(): "‹docline›".encode()}
PIECE = 1 << 20  # a longer page is flattened in pieces, since its words would take many times its size

_SPACE, _LINE_FEED = b" \n"
_ODD_SPACES = [chr(code).encode() for code in range(0x3001) if chr(code).isspace() and chr(code) not in " \n"]
# By the first two bytes of a character. Where a third follows, these also cover some neighbours, such as dashes.
_BEGINS_ODD_SPACE = np.zeros((256, 256), bool)
for _space in _ODD_SPACES:
    _BEGINS_ODD_SPACE[_space[0], _space[1] if len(_space) > 1 else slice(None)] = True
_NO_SPACE = rb"(?:[!-~]|[\xc3-\xe0\xe4-\xf4][\x80-\xbf]+|[\xe1-\xe3][\x82-\x99\x9b-\xbf][\x80-\xbf])"
_INSIDE_WORD = re.compile(_NO_SPACE + b"(?=" + _NO_SPACE + b")")


def without_markers(text: bytes) -> bytes:
    for marker, look_alike in LOOK_ALIKES.items():
        if stringzilla.find(text, marker) >= 0:
            text = text.replace(marker, look_alike)
    return text


def flatten(pages: list[bytes]) -> list[bytes]:
    r"""Of valid UTF-8. b"a \t b\n\n c " becomes b"a b\nc"."""
    if len(pages) == 1 and len(pages[0]) > PIECE:
        return [b"".join(_flattened([piece])[0] for piece in _pieces(without_markers(pages[0])))]
    return _flattened([without_markers(page) for page in pages])


def _pieces(page: bytes) -> Iterator[bytes]:
    """Cut between two characters that are no whitespace, so that each piece can be flattened alone."""
    start = 0
    while found := _INSIDE_WORD.search(page, start + PIECE):
        yield page[start : found.end()]
        start = found.end()
    yield page[start:]


def _flattened(pages: list[bytes]) -> list[bytes]:
    """Most pages are flat as they come. Only the others are taken apart."""
    text, starts = joined(pages)
    _make_spaces_plain(text)
    is_blank = (text == _SPACE) | (text == _LINE_FEED)
    doubled = np.flatnonzero(is_blank[:-1] & is_blank[1:])
    ends = starts + np.array([len(page) for page in pages], np.int64)
    is_untidy = (text[starts] == _SPACE) | (text[ends - 1] == _SPACE)
    is_untidy[np.searchsorted(starts, doubled, "right") - 1] = True
    plain = (text[start:end].tobytes() for start, end in zip(starts.tolist(), ends.tolist(), strict=True))
    return [_tidied(page) if untidy else page for page, untidy in zip(plain, is_untidy.tolist(), strict=True)]


def _make_spaces_plain(text: np.ndarray) -> None:
    """Overwrites every odd kind of whitespace with as many plain spaces as it has bytes."""
    is_suspect = (text < _SPACE) & (text != _LINE_FEED)
    for lead in (0xC2, 0xE1, 0xE2, 0xE3):
        is_suspect |= text == lead
    suspects = np.flatnonzero(is_suspect)
    suspects = suspects[_BEGINS_ODD_SPACE[text[suspects], text[suspects + 1]]]
    leads = set(text[suspects].tobytes())
    for space in (space for space in _ODD_SPACES if space[0] in leads):
        starts = starting_with(text, suspects, space)
        for offset in range(len(space)):
            text[starts + offset] = _SPACE


def _tidied(page: bytes) -> bytes:
    lines = [b" ".join(line.split()) for line in page.split(b"\n")]
    first_and_last = (0, len(lines) - 1)
    return b"\n".join(line for number, line in enumerate(lines) if line or number in first_and_last)
