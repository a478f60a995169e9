"""Masking e-mail addresses and phone numbers. By pattern, so it reduces personal data and does not remove it."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.files.batches import bytes_of, lists_of, strings_from
from paracrawl_builder.files.tokens import Spaces

EMAIL, PHONE = "<email>", "<phone>"
_REACH = 8  # tokens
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


def masked(texts: pa.Array) -> pa.Array:
    data, bounds = bytes_of(texts)
    text = np.frombuffer(data, np.uint8)
    digits = np.flatnonzero(text - np.uint8(48) < 10)
    # Only the tokens around an @, or around seven digits close together, are searched.
    signs, crowded = np.flatnonzero(text == ord("@")), np.flatnonzero(digits[6:] - digits[:-6] < 16)
    first, last = np.sort(np.append(signs, digits[crowded])), np.sort(np.append(signs, digits[crowded + 6]))
    if not len(first):
        return texts
    spaces = Spaces(data)
    start, end = spaces.at(spaces.before(first) - _REACH) + 1, spaces.at(spaces.before(last) + _REACH)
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
    return found[0] if _NO_PHONE.match(found[0]) or sum(map(str.isdigit, found[0])) < 8 else PHONE
