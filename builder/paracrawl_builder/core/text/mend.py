"""The default normalisation. It mends what is certainly broken and leaves everything else as it is."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.text.markup import MAY_BE_TAG, without_markup
from paracrawl_builder.core.text.mojibake import MAY_BE_MOJIBAKE, without_mojibake
from paracrawl_builder.core.text.tokens import unescaped

_SPACE = re.compile("[ \t\n\r\x0b\x0c\x1c-\x1f\x85\u2028\u2029]+")
# Not the joiners, direction marks and zero-width space that Indic, Arabic and Thai text need.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\ufeff]")
_ACCENTED = re.compile(".[\u0300-\u036f]+")
_SUSPECT = f"[\\x00-\x1f\x7f-\x9f\xad\ufeff\u2028\u2029\u0300-\u036f]|  |&#?\\w+;|{MAY_BE_MOJIBAKE}|{MAY_BE_TAG}"


def _composed(text: str) -> str:
    return _ACCENTED.sub(lambda letter: unicodedata.normalize("NFC", letter[0]), text)


_MENDS: dict[str, Callable[[str], str]] = {
    "markup": without_markup,
    "entities": unescaped,
    "mojibake": without_mojibake,
    "split accents": _composed,
    "control characters": partial(_INVISIBLE.sub, ""),
    "spaces": partial(_SPACE.sub, " "),
}


def mended(texts: pa.Array, changes: Counter[str]) -> pa.Array:
    """Counts each text that it changes, other than by trimming, under the first thing that was mended in it."""
    texts = pc.ascii_trim_whitespace(texts)
    suspect = pc.match_substring_regex(texts, _SUSPECT)
    if suspect.true_count:
        better = pa.array([_mended(text, changes) for text in texts.filter(suspect).to_pylist()])
        texts = pc.replace_with_mask(texts, suspect, better)
    return pc.utf8_trim_whitespace(texts)


def _mended(text: str, changes: Counter[str]) -> str:
    first_change = None
    for name, mend in _MENDS.items():
        if (better := mend(text)) != text:
            text, first_change = better, first_change or name
    if first_change:
        changes[first_change] += 1
    return text
