"""Masking e-mail addresses and phone numbers. By pattern, so it reduces personal data and does not remove it."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import bytes_of, lists_of, numbers_of, positions_of, strings_from
from paracrawl_builder.core.options import switch
from paracrawl_builder.core.text.tokens import Spaces
from paracrawl_builder.names import SIDES
from paracrawl_builder.rows.rows import Contexts, Rows
from paracrawl_builder.rows.stage import Stage

EMAIL, PHONE = "<email>", "<phone>"
_REACH = 8  # tokens that are searched on either side of an @, or of several digits close together
_SEVERAL_DIGITS, _CLOSE_TOGETHER = 7, 16  # bytes
_FEWEST_DIGITS = 8  # of a number without a label
_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}")
_GAP = r"(?:\ ?[-/.–]\ ?|\ )?"
_PHONE = re.compile(
    rf"""(?=[+(\d]|(?i:[tfpmт]))(?:
        (?P<label>\b(?i:tel|tél|тел|phone|fax|mobil)\w{{0,8}}\.?\ ?:?\ ?)\(?\+?\d(?:\)?{_GAP}\(?\d){{6,14}}
      | (?<![A-Za-z\d.,/+-])(?:
            \(?(?:\+\ ?|00)[1-9](?:\)?{_GAP}\(?\d){{7,14}}               # with a country code
          | (?:\(0\d{{1,4}}\)|0\d{{1,4}})(?:{_GAP}\d){{5,10}}            # with a trunk prefix
          | (?:[18][ -])?(?:\(\d{{3}}\)\ ?|\d{{3}}[-.])\d{{3}}[-.\ ]\d\d-?\d\d    # North America, Russia
        ))(?!\d)""",
    re.X,
)
# Dates, opening hours, decimal fractions and binary numbers that begin with a zero.
_NO_PHONE = re.compile(r"\d\d?([-./]) ?\d\d?\1 ?\d{2,4}(?![-./]?\d)|\d\d?[.]\d\d ?[-–] ?\d\d?[.]\d\d$|0[.]|[01 ]+$")


@dataclass(frozen=True)
class MaskContacts(Stage):
    is_on: bool
    option = switch("mask_contacts", "replace e-mail addresses and phone numbers by <email> and <phone>")
    rewrites_sentences = True

    def apply(self, rows: Rows) -> Rows:
        sentences = [
            lists_of(masked(each), rows.pair_counts) if rows.are_lists else masked(each) for each in rows.pairs
        ]
        return rows.with_columns(**dict(zip(SIDES, sentences, strict=True))).rewritten_contexts(_masked_contexts)

    def hides(self, names: pa.Array) -> np.ndarray:
        return numbers_of(pc.not_equal(masked(names), names))


def _masked_contexts(contexts: Contexts) -> Contexts:
    companions = {name: each if name == "urls" else masked(each) for name, each in contexts.companions.items()}
    return Contexts(contexts.owners, masked(contexts.texts), companions)


def masked(texts: pa.Array) -> pa.Array:
    data, bounds = bytes_of(texts)
    text = np.frombuffer(data, np.uint8)
    digits, signs = np.flatnonzero((text >= ord("0")) & (text <= ord("9"))), positions_of("@", data)
    first_digit, last_digit = digits[: 1 - _SEVERAL_DIGITS], digits[_SEVERAL_DIGITS - 1 :]
    text_end = bounds[np.searchsorted(bounds, first_digit, "right")]
    are_close = last_digit < np.minimum(first_digit + _CLOSE_TOGETHER, text_end)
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
    return _PHONE.sub(_phone, _EMAIL.sub(EMAIL, text) if "@" in text else text)


def _phone(found: re.Match[str]) -> str:
    if found["label"]:
        return found["label"] + PHONE
    return found[0] if _NO_PHONE.match(found[0]) or sum(map(str.isdigit, found[0])) < _FEWEST_DIGITS else PHONE
