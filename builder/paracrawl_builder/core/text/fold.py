"""Folding away what ParaCrawl's cleaning changed, while remembering where everything stood.

Two texts fold to the same bytes if they differ only in entities, mojibake, tags, invisible characters, the form
of quotes, dashes and look-alike letters, and whitespace that separates no words. Words, numbers, case and all
other punctuation stay.
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from paracrawl_builder.core.text.characters import (
    EDGE,
    FILLER,
    MARGIN,
    Kind,
    decode_at,
    folded_character,
    is_continuation,
    is_wordlike,
    joined,
    kinds_at,
    replacements,
)
from paracrawl_builder.core.text.tokens import unescaped

_ENTITY = re.compile(rb"&(?:amp;)*#?\w{1,31};")
# `x < 5 and y > 3` holds no tag.
_TAG = re.compile(rb"<(?:[^\s\d<>=\xff-][^<>\n\xff]{0,200})?>")
_WORD_END = re.compile(rb"[^ \n\xff]{0,64}")
_MOJIBAKE_TAILS = np.zeros(0x2200, bool)
_MOJIBAKE_TAILS[[*range(0x80, 0xC0), *map(ord, bytes(range(0x80, 0xA0)).decode("cp1252", "ignore"))]] = True
_NUMBER_MARKS = np.frombuffer(b".,:", np.uint8)
_SPACE, _LINE_FEED, _DELETE = b" \n\x7f"
_FIRST_LEAD, _LAST_LEAD = 0xC2, 0xF4  # the bytes with which a character outside ASCII can begin
_LOWER_CASE = 0x20  # the bit that makes an ASCII letter so
_KANA_ACCENTS = (0x3099, 0x309A)


@dataclass(frozen=True)
class Folded:
    text: np.ndarray  # as `joined` makes it
    starts: np.ndarray  # of each text
    _removals: tuple[np.ndarray, ...]  # for each pass, where in its result something was taken out

    def texts(self) -> list[bytes]:
        return self.text[MARGIN:-MARGIN].tobytes().split(bytes([EDGE]))

    def original(self, positions: np.ndarray) -> np.ndarray:
        """Where these bytes stood in `joined(texts)`."""
        for removals in reversed(self._removals):
            positions = positions + np.searchsorted(removals, positions, "right")
        return positions

    def original_end(self, ends: np.ndarray) -> np.ndarray:
        """As `original`, for the ends of stretches: a replaced character ends after its filler."""
        filler, spaces = self._removals
        ends = ends + np.searchsorted(spaces, ends - 1, "right")
        return ends + np.searchsorted(filler, ends, "right")


def fold(texts: list[bytes], caseless: bool = False) -> Folded:
    text, starts = joined(texts)
    _repair(text, caseless)
    if caseless:
        text[_is_ascii_letter(text)] |= _LOWER_CASE
    text[text == _LINE_FEED] = _SPACE
    text, starts, filler = _without(text, starts, np.flatnonzero(text == FILLER))
    text, starts, spaces = _without(text, starts, _idle_spaces(text))
    return Folded(text, starts, (filler, spaces))


def _without(text: np.ndarray, starts: np.ndarray, removed: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return np.delete(text, removed), starts - np.searchsorted(removed, starts), removed - np.arange(len(removed))


def _repair(text: np.ndarray, caseless: bool) -> None:
    """Overwrites in place, with filler where a replacement is shorter."""
    original = text.tobytes()
    leads = np.flatnonzero((text >= _FIRST_LEAD) & (text <= _LAST_LEAD))
    codes, lengths = decode_at(text, leads)
    changed, new = replacements(codes, caseless)
    for byte in range(4):
        has = lengths[changed] > byte
        text[leads[changed[has]] + byte] = new[has, byte]
    controls = np.flatnonzero((text < _SPACE) & (text != _LINE_FEED) | (text == _DELETE))
    text[controls] = np.where(kinds_at(text, controls) == Kind.SPACE, _SPACE, FILLER)
    text[(text == ord('"')) | (text == ord("`"))] = ord("'")

    end = 0
    suspects = [found.start() for found in _ENTITY.finditer(original)]
    for position in sorted(suspects + _odd_characters(text, leads, codes, lengths).tolist()):
        if position >= end:
            start, end = _word_around(original, position, end)
            new_word = _repaired(original[start:end], caseless)
            if len(new_word) <= end - start:
                text[start:end] = np.frombuffer(new_word.ljust(end - start, bytes([FILLER])), np.uint8)
    for tag in _TAG.finditer(text.tobytes()):
        text[tag.start() : tag.end()] = _SPACE


def _odd_characters(text: np.ndarray, leads: np.ndarray, codes: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Positions of combining accents, and of what may be UTF-8 that was read as Windows-1252."""
    odd = (codes >= 0x300) & (codes < 0x370) | np.isin(codes, _KANA_ACCENTS)
    heads = np.flatnonzero((codes[:-1] >= _FIRST_LEAD) & (codes[:-1] <= _LAST_LEAD))
    heads = heads[leads[heads + 1] == leads[heads] + lengths[heads]]
    odd[heads[_MOJIBAKE_TAILS[np.minimum(codes[heads + 1], len(_MOJIBAKE_TAILS) - 1)]]] = True
    # The second half of à and of a no-break space has become a plain space.
    halves = np.flatnonzero((codes == 0xC2) | (codes == 0xC3))
    odd[halves[np.isin(text[leads[halves] + 2], (_LINE_FEED, _SPACE, EDGE))]] = True
    return leads[odd]


def _word_around(text: bytes, position: int, lowest: int) -> tuple[int, int]:
    start = position
    while start > max(lowest, position - 64) and text[start - 1] not in b" \n\xff":
        start -= 1
    while is_continuation(text[start]):
        start += 1
    end = _WORD_END.match(text, position).end()  # type: ignore[union-attr]
    while is_continuation(text[end]):
        end += 1
    return start, end


@lru_cache(maxsize=1 << 14)
def _repaired(word: bytes, caseless: bool) -> bytes:
    text = word.decode()
    for _ in range(3):
        text = unescaped(text)
    if re.search("[Â-ô]([^\0-\x7f]|$)", text):
        import ftfy  # slow to import, and seldom needed

        text = ftfy.fix_encoding(text + " ").removesuffix(" ").removesuffix("Â")
    return "".join(folded_character(each, caseless) for each in unicodedata.normalize("NFC", text)).encode(
        errors="ignore"
    )


def _idle_spaces(text: np.ndarray) -> np.ndarray:
    """All spaces but one between two words, and one in `1, 5`, which is not `1,5`."""
    spaces = np.flatnonzero(text == _SPACE)
    spaces = spaces[~(_is_ascii_letter(text[spaces - 1]) & _is_ascii_letter(text[spaces + 1]))]  # nearly all go here
    firsts, lasts = np.flatnonzero(text[spaces - 1] != _SPACE), np.flatnonzero(text[spaces + 1] != _SPACE)
    left = spaces[firsts] - 1
    before, after = kinds_at(text, left), kinds_at(text, spaces[lasts] + 1)
    needed = is_wordlike(before) & is_wordlike(after)
    numbers = np.flatnonzero((after == Kind.DIGIT) & np.isin(text[left], _NUMBER_MARKS))
    marked = left[numbers] - 1 - (text[left[numbers] - 1] == _SPACE)
    needed[numbers[kinds_at(text, marked) == Kind.DIGIT]] = True
    return np.delete(spaces, lasts[needed])


def _is_ascii_letter(byte: np.ndarray) -> np.ndarray:
    lower_case = byte | _LOWER_CASE
    return (lower_case >= ord("a")) & (lower_case <= ord("z"))
