"""Masking e-mail addresses and phone numbers. By pattern, so it reduces personal data and does not remove it."""

import re
import string
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import bytes_of, lists_of, numbers_of, positions_of, strings_from
from paracrawl_builder.core.options import switch
from paracrawl_builder.core.text.characters import Kind, kinds_at
from paracrawl_builder.core.text.tokens import Spaces, starting_with
from paracrawl_builder.names import SIDES
from paracrawl_builder.rows.rows import Contexts, Rows
from paracrawl_builder.rows.stage import Stage

EMAIL, PHONE = "<email>", "<phone>"
_REACH = 8  # tokens that are searched on either side of an @, or of several digits close together
_SEVERAL_DIGITS, _CLOSE_TOGETHER = 7, 16  # characters
_FEWEST_DIGITS = 8  # of a number without a label
# An address is in one kind of script. Other text that touches it, as Chinese or a Korean particle does, stays.
_ALPHABETS = r"A-Za-z\d_\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f\u1e00-\u1eff"
_ARABIC_AND_INDIC = r"\u0620-\u0669\u0900-\u0963\u0966-\u0dff"
# This and `_PHONE` are compiled on first use, since they would slow the start of every command.
_EMAIL = "|".join(
    rf"(?<![{each}.%+-])[{each}.%+-]{{1,64}}@(?:[{each}{_ALPHABETS}-]{{1,63}}\.){{1,8}}(?:(?![\d_])[{top}]){{2,24}}"
    for each, top in ((_ALPHABETS, _ALPHABETS), (_ARABIC_AND_INDIC, _ARABIC_AND_INDIC + _ALPHABETS))
)
# Patterns are matched on a copy of the same length, with plain digits and with full-width forms made narrow.
_ZEROS = "٠۰०০๐"
_NARROW = {ord(zero) + digit: str(digit) for zero in _ZEROS for digit in range(10)} | {
    ord(each) + 0xFEE0: each for each in string.ascii_letters + string.digits + "@.-_+():"
}
_WIDE_AT, _DIGIT_LEADS = "＠".encode(), [0xD9, 0xDB, 0xE0, 0xEF]
_LABELS = r"电话|電話|手机|手機|传真|傳真|携帯|전화|팩스|โทร|هاتف|جوال|فاكس|फ़?ोन|मोबाइल"
_GAP = r"(?:\ ?[-/.–‐−ー]\ ?|\ )?"
_PHONE = rf"""(?x)(?=[+(\d\u0600-\ud7ff]|(?i:[tfpmт]))(?:
        (?P<label>(?:(?<![{_ALPHABETS}])(?i:tel|tél|тел|phone|fax|mobil)|{_LABELS})[^\W\d]{{0,8}}\.?\ ?:?\ ?)
            \(?\+?\d(?:\)?{_GAP}\(?\d){{6,14}}
      | (?<![A-Za-z\d.,/+-])(?:
            \(?(?:\+\ ?|00)[1-9](?:\)?{_GAP}\(?\d){{7,14}}               # with a country code
          | (?:\(0\d{{1,4}}\)|0\d{{1,4}})(?:{_GAP}\d){{5,10}}            # with a trunk prefix
          | (?:[18][ -])?(?:\(\d{{3}}\)\ ?|\d{{3}}[-.])\d{{3}}[-.\ ]\d\d-?\d\d    # North America, Russia
          | 1[3-9]\d[-\ ]\d{{4}}[-\ ]\d{{4}} | (?<=[\u4e00-\u9fff])1[3-9]\d{{9}}    # Chinese mobiles
        ))(?!\d)"""
# Dates, opening hours, decimal fractions and binary numbers that begin with a zero.
_NO_PHONE = re.compile(r"\d\d?([-./]) ?\d\d?\1 ?\d{2,4}(?![-./]?\d)|\d\d?[.]\d\d ?[-–] ?\d\d?[.]\d\d$|0[.]|[01 ]+$")


@dataclass(frozen=True)
class MaskContacts(Stage):
    is_on: bool
    option = switch("mask_contacts", "replace e-mail addresses and phone numbers by <email> and <phone>")
    rewrites_sentences = keeps_rows = True

    def apply(self, rows: Rows) -> Rows:
        sentences = [
            lists_of(masked(each), rows.pair_counts) if rows.are_lists else masked(each) for each in rows.pairs
        ]
        return rows.with_columns(**dict(zip(SIDES, sentences, strict=True))).rewritten_contexts(_masked_contexts)

    def hides(self, names: pa.Array) -> np.ndarray:
        return numbers_of(pc.not_equal(masked(names), names))


def _masked_contexts(contexts: Contexts) -> Contexts:
    companions = {name: each if name == "urls" else masked(each) for name, each in contexts.companions.items()}
    return replace(contexts, texts=masked(contexts.texts), companions=companions)


def masked(texts: pa.Array) -> pa.Array:
    data, bounds = bytes_of(texts)
    text = np.frombuffer(data, np.uint8)
    is_digit, signs = (text >= ord("0")) & (text <= ord("9")), positions_of("@", data)
    if len(text) and text.max() >= _DIGIT_LEADS[0]:
        leads = np.flatnonzero(text >= _DIGIT_LEADS[0])
        leads = leads[np.isin(text[leads], _DIGIT_LEADS)]
        is_digit[leads] = kinds_at(text, leads) == Kind.DIGIT
        signs = np.append(signs, starting_with(text, leads, _WIDE_AT))
    digits = np.flatnonzero(is_digit)
    first_digit, last_digit = digits[: 1 - _SEVERAL_DIGITS], digits[_SEVERAL_DIGITS - 1 :]
    text_end = bounds[np.searchsorted(bounds, first_digit, "right")]
    most_bytes = _CLOSE_TOGETHER * np.where(text[first_digit] < 0x80, 1, 3)
    are_close = last_digit < np.minimum(first_digit + most_bytes, text_end)
    first, last = np.sort(np.append(signs, first_digit[are_close])), np.sort(np.append(signs, last_digit[are_close]))
    if not len(first):
        return texts
    spaces = Spaces(data)
    start, end = spaces.at(spaces.before(first) - _REACH) + 1, spaces.at(spaces.before(last) + _REACH)
    owner = np.searchsorted(bounds, first, "right") - 1  # what is done to a text must not depend on its neighbours
    start, end = np.maximum(start, bounds[owner]), np.minimum(end, bounds[owner + 1])
    opens = np.append(True, start[1:] > end[:-1])
    start, end = start[opens], end[np.roll(opens, -1)]
    cuts = np.union1d(np.concatenate([start, end]), bounds)
    pieces = strings_from(data, cuts)
    near = np.searchsorted(start, cuts[:-1], "right") > np.searchsorted(end, cuts[:-1], "right")
    pieces = pc.replace_with_mask(pieces, pa.array(near), pa.array(map(_masked, pieces.filter(near).to_pylist())))
    return pc.binary_join(lists_of(pieces, np.diff(np.searchsorted(cuts, bounds))), "")


def _masked(text: str) -> str:
    narrow = text if text.isascii() else text.translate(_NARROW)
    spans = [(*found.span(), EMAIL) for found in re.finditer(_EMAIL, narrow)] if "@" in narrow else []
    narrow = _with_spans(narrow, [(start, end, "@" * (end - start)) for start, end, _ in spans])
    numbers = (found for found in re.finditer(_PHONE, narrow) if found["label"] or _is_phone(found[0]))
    spans += [(max(found.start(), found.end("label")), found.end(), PHONE) for found in numbers]
    return _with_spans(text, sorted(spans))


def _is_phone(number: str) -> bool:
    return not _NO_PHONE.match(number) and sum(map(str.isdigit, number)) >= _FEWEST_DIGITS


def _with_spans(text: str, spans: list[tuple[int, int, str]]) -> str:
    """These ascending ranges replaced."""
    pieces, done = [], 0
    for start, end, replacement in spans:
        pieces += [text[done:start], replacement]
        done = end
    return "".join([*pieces, text[done:]])
