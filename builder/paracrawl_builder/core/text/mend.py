"""The default normalisation. It mends what is certainly broken and leaves everything else as it is."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.text.tokens import unescaped

_SPACE = re.compile("[ \t\n\r\x0b\x0c\x1c-\x1f\x85\u2028\u2029]+")
# Not the joiners, direction marks and zero-width space that Indic, Arabic and Thai text need.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\ufeff]")
_ACCENTED = re.compile(".[\u0300-\u036f]+")
_MOJIBAKE = "[\u00c2-\u00f4][\u0080-\u00bf\u0152-\u02dc\u2013-\u2122]"
_SUSPECT = "[\\x00-\x1f\x7f-\x9f\xad\ufeff\u2028\u2029\u0300-\u036f]|  |&#?\\w+;|" + _MOJIBAKE


def mended(texts: pa.Array) -> pa.Array:
    texts = pc.ascii_trim_whitespace(texts)
    suspect = pc.match_substring_regex(texts, _SUSPECT)
    if suspect.true_count:
        texts = pc.replace_with_mask(texts, suspect, pa.array(map(_mended, texts.filter(suspect).to_pylist())))
    return pc.utf8_trim_whitespace(texts)


def _mended(text: str) -> str:
    text = unescaped(text)
    if re.search(_MOJIBAKE, text):
        import ftfy

        text = ftfy.fix_encoding(text)
    text = _ACCENTED.sub(lambda letter: unicodedata.normalize("NFC", letter[0]), text)
    return _SPACE.sub(" ", _INVISIBLE.sub("", text))
