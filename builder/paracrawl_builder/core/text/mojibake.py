"""Repairing UTF-8 that was read as Windows-1252, without touching correct text that happens to look like it.

`“MANHÃ”` and `Ø±2` are such text: a letter and a mark whose two bytes would make one other character.
"""

import re

_AFTER_WORDS = "”’“‘»«›‹…–—®™\xa0"
_MARKS = _AFTER_WORDS + "©°±²³¹¼½¾´·†§•"  # that can follow a letter
_CZECH_LETTERS = "ŠŽšž"
_CONTINUATION = "[\x80-\xbfŒœŠšŸŽžƒˆ˜–—‘’‚“”„†‡•…‰‹›€™]"
MAY_BE_MOJIBAKE = f"[Â-ô]{_CONTINUATION}"
# A no-break space in the last place has often become a plain one.
_SEQUENCE = re.compile(f"[Â-ß]{_CONTINUATION}|[à-ï]{_CONTINUATION}(?:{_CONTINUATION}| )|[ð-ô]{_CONTINUATION}{{3}}")
_WITHIN_WORDS = "’–—\xa0šž"


def without_mojibake(text: str) -> str:
    sequences = list(_SEQUENCE.finditer(text))
    plausible = [each for each in sequences if _may_be_correct(each)]
    if len(plausible) == len(sequences):
        return text
    import ftfy  # slow to import, and seldom needed

    # In a text that is garbled throughout, the plausible ones are too.
    is_garbled_throughout = _SEQUENCE.sub("", text).replace("Ã ", "").isascii()
    pieces, done = [], 0
    for each in () if is_garbled_throughout else plausible:
        pieces += [ftfy.fix_encoding(text[done : each.start()]), each[0]]
        done = each.end()
    return "".join([*pieces, ftfy.fix_encoding(text[done:])])


def _may_be_correct(sequence: re.Match[str]) -> bool:
    text, (start, end), lead, rest = sequence.string, sequence.span(), sequence[0][0], sequence[0][1:]
    before, after = text[start - 1 : start] if start else "", text[end : end + 1]
    if lead in "Ââ" or not set(rest) <= set(_MARKS + _CZECH_LETTERS + " ") or _SEQUENCE.match(text, end):
        return False
    if not lead.isupper():  # such as `Fuß”`, `5×½` and `liberté »`
        return True
    if before.islower():
        return False
    if lead == "Ã":  # it ends Portuguese words, and begins most mojibake
        return before.isupper() and rest[0] in _AFTER_WORDS and (not after.isalpha() or rest[0] in "—\xa0")
    if lead in "ÄÅ":
        return rest[0] in _MARKS and not after.islower()
    return not after.islower() or rest[0] in _WITHIN_WORDS
