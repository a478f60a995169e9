"""What matching needs to know about a character: its kind, and what it folds to. Looked up for whole arrays."""

import unicodedata
from typing import Any, NamedTuple

import numpy as np

EDGE = 0xFF  # stands between texts in one buffer; like FILLER, it is never part of UTF-8
FILLER = 0xFE  # pads a replacement to the length of what it replaces, so that offsets hold


class Kind:
    """Plain numbers: NumPy compares with an enum's members ten times as slowly."""

    BREAK = 1  # of a line, or the edge of a text
    SPACE = 2
    LETTER = 3
    DIGIT = 4
    UNSPACED = 5  # a letter of a script that puts no spaces between words
    INVISIBLE = 6
    STOP = 7  # can end a sentence
    CLOSER = 8  # can follow the stop
    OTHER = 9


_QUOTES = "\"'`´‘’‚‛“”„‟«»‹›′″ʼ＂＇"
_DASHES = "‐‑‒–—―−"
_LOOK_ALIKES = dict(
    zip("аеорсухіјѕАВЕКМНОРСТУХІЈЅοΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "aeopcyxijsABEKMHOPCTYXIJSoABEZHIKMNOPTYX", strict=True)
)
_UNSPACED_SCRIPTS = (
    "CJK",
    "HIRAGANA",
    "KATAKANA",
    "HALFWIDTH KATA",
    "IDEOGRAPHIC",
    "THAI",
    "LAO",
    "KHMER",
    "MYANMAR",
    "TIBETAN",
)
_UNCHANGED = 1


def kind_of(character: str) -> int:
    category = unicodedata.category(character)
    if character.isspace():
        return Kind.BREAK if character == "\n" else Kind.SPACE
    if category in ("Cc", "Cf") or character in "\ufe0e\ufe0f\ufffd":
        return Kind.INVISIBLE
    if character in _QUOTES or category == "Pe":
        return Kind.CLOSER
    if category[0] in "LM":
        return Kind.UNSPACED if unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS) else Kind.LETTER
    if category[0] == "N":
        return Kind.DIGIT
    return Kind.STOP if character in ".!?:;…。！？．｡।॥؟۔։።។៕။།" else Kind.OTHER


def folded_character(character: str, caseless: bool = False) -> str:
    if caseless:
        return "".join(map(folded_character, character.casefold())).lower()
    if character.isspace():
        return " "
    if kind_of(character) == Kind.INVISIBLE:
        return ""
    if character in _QUOTES or character in _DASHES:
        return "'" if character in _QUOTES else "-"
    if unicodedata.category(character) == "No":  # 10² is not 102
        return character
    return _LOOK_ALIKES.get(character) or unicodedata.normalize("NFKC", character)


def _replacement(character: str, caseless: bool) -> int:
    """The folded bytes, padded and packed in a number; _UNCHANGED if they are the same or would not fit."""
    old, new = (
        character.encode(errors="surrogatepass"),
        folded_character(character, caseless).encode(errors="surrogatepass"),
    )
    return _UNCHANGED if new == old or len(new) > len(old) else int.from_bytes(new.ljust(4, bytes([FILLER])), "little")


# Filled as characters turn up: asking about all of Unicode would cost every worker seconds.
_KINDS, _IS_MARK = np.zeros(0x110000, np.uint8), np.zeros(0x110000, bool)
_REPLACEMENTS = np.zeros((2, 0x110000), np.uint32)  # with case, and without
_BYTE_KINDS = np.zeros(256, np.uint8)  # 0 for the bytes of longer characters
_BYTE_KINDS[:128], _BYTE_KINDS[EDGE] = [kind_of(chr(byte)) for byte in range(128)], Kind.BREAK


def _learn(codes: np.ndarray) -> None:
    for code in set(codes[_KINDS[codes] == 0].tolist()):
        _REPLACEMENTS[:, code] = [_replacement(chr(code), caseless) for caseless in (False, True)]
        _IS_MARK[code] = unicodedata.category(chr(code)).startswith("M")
        _KINDS[code] = kind_of(chr(code))


def decode_at(text: np.ndarray, leads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Code points and byte lengths of the non-ASCII characters that start at `leads`."""
    first = text[leads].astype(np.int32)
    codes, lengths = (first & 0x1F) << 6 | text[leads + 1] & 0x3F, np.full(len(leads), 2)
    longer = np.flatnonzero(first >= 0xE0)
    codes[longer], lengths[longer] = (codes[longer] << 6 | text[leads[longer] + 2] & 0x3F) & 0xFFFF, 3
    longest = longer[first[longer] >= 0xF0]
    codes[longest], lengths[longest] = (codes[longest] << 6 | text[leads[longest] + 3] & 0x3F) & 0x1FFFFF, 4
    return codes, lengths


def replacements(codes: np.ndarray, caseless: bool) -> tuple[np.ndarray, np.ndarray]:
    """Which of these characters fold to another, and for those a row of four padded bytes."""
    _learn(codes)
    new = _REPLACEMENTS[int(caseless)][codes]
    changed = np.flatnonzero(new != _UNCHANGED)
    return changed, new[changed].astype("<u4").view(np.uint8).reshape(-1, 4)


def is_continuation(byte: Any) -> Any:
    """Whether a byte, or each of an array, is not the first of its character."""
    return (byte & 0xC0) == 0x80


def start_of_character(text: np.ndarray, positions: np.ndarray) -> np.ndarray:
    positions = positions.copy()
    inside = np.flatnonzero(is_continuation(text[positions]))
    while len(inside):
        positions[inside] -= 1
        inside = inside[is_continuation(text[positions[inside]])]
    return positions


def kinds_at(text: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The kind of the character to which the byte at each position belongs."""
    kinds = _BYTE_KINDS.take(text.take(positions))
    if len(wide := np.flatnonzero(kinds == 0)):
        codes, _ = decode_at(text, start_of_character(text, positions[wide]))
        _learn(codes)
        kinds[wide] = _KINDS[codes]
    return kinds


class Letters(NamedTuple):
    start: np.ndarray
    end: np.ndarray
    code: np.ndarray
    is_mark: np.ndarray  # such as a Thai vowel sign, which belongs to the letter before it


def unspaced_letters(text: np.ndarray) -> Letters:
    """Those of scripts that put no spaces between words. The text may be cut off within a character."""
    leads = np.flatnonzero(text >= 0xE0)
    leads = leads[leads + 3 + (text[leads] >= 0xF0) <= len(text)]
    codes, lengths = decode_at(text, leads)
    _learn(codes)
    own = _KINDS[codes] == Kind.UNSPACED
    return Letters(leads[own], (leads + lengths)[own], codes[own], _IS_MARK[codes[own]])


def is_wordlike(kinds: np.ndarray) -> np.ndarray:
    return (kinds == Kind.LETTER) | (kinds == Kind.DIGIT)


MARGIN = 8  # edges around a buffer, so that a look at the neighbours of any position stays inside


def joined(texts: list[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """One writable buffer with edges around every text, and where each text starts."""
    edge = bytes([EDGE])
    buffer = bytearray(edge).join([edge * (MARGIN - 1), *texts, edge * (MARGIN - 1)])
    lengths = np.fromiter(map(len, texts), np.int64, len(texts)) + 1
    return np.frombuffer(buffer, np.uint8), MARGIN + np.cumsum(lengths) - lengths
