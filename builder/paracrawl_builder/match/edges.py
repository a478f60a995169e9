"""What the characters around a hit say about it."""

import numpy as np

from paracrawl_builder.match.characters import Kind, is_wordlike, kinds_at, start_of_character

STARTS_SENTENCE, ENDS_SENTENCE, STARTS_LINE, ENDS_LINE = 1, 2, 4, 8
WHOLE_SENTENCE, WHOLE_LINE = STARTS_SENTENCE | ENDS_SENTENCE, STARTS_LINE | ENDS_LINE

_WORD_JOINERS = [each.encode() for each in "-'’‐‑_"]
_NUMBER_JOINERS = [each.encode() for each in ".,:/"]
_SIGNS = [each.encode() for each in "-−"]


def rate(text: np.ndarray, start: np.ndarray, end: np.ndarray, folded: bool) -> tuple[np.ndarray, np.ndarray]:
    """For hits in a `joined` buffer: the flags above, and whether the hit begins or ends inside a word."""
    before, after = kinds_at(text, start - 1), kinds_at(text, end)
    rating = (before == Kind.BREAK) * (STARTS_SENTENCE | STARTS_LINE) | (after == Kind.BREAK) * (
        ENDS_SENTENCE | ENDS_LINE
    )
    split = np.zeros(len(start), bool)
    for position, neighbour, flag in ((start, before, STARTS_SENTENCE), (end, after, ENDS_SENTENCE)):
        rows = np.flatnonzero(neighbour != Kind.BREAK)
        last = position[rows] - 1
        rating[rows[_ends_sentence(text, last - (text[last] == 32))]] |= flag
        if len(rows := rows[neighbour[rows] != Kind.SPACE]):
            split[rows] |= splits_word(text, position[rows], direct=False)
            if not folded:
                # An entity, mojibake or an invisible character may hide a letter here: only folding can tell.
                byte = text[position[rows] - (flag == STARTS_SENTENCE)]
                split[rows] |= np.isin(byte, (ord("&"), ord(";"))) | (neighbour[rows] == Kind.INVISIBLE)
                split[rows] |= (byte > 127) & (neighbour[rows] != Kind.UNSPACED) & (neighbour[rows] != Kind.STOP)
    return rating, split


def _ends_sentence(text: np.ndarray, last: np.ndarray) -> np.ndarray:
    kinds = kinds_at(text, last)
    closed = np.flatnonzero(kinds == Kind.CLOSER)
    kinds[closed] = kinds_at(text, start_of_character(text, last[closed]) - 1)
    return kinds == Kind.STOP


def splits_word(text: np.ndarray, cuts: np.ndarray, direct: bool) -> np.ndarray:
    """Whether cutting before these bytes parts a word or a number.

    Unless `direct`, that includes `e-mail`, `can't`, `12.5` and `-5` on either side of their mark.
    """
    before, after = kinds_at(text, cuts - 1), kinds_at(text, cuts)
    split = is_wordlike(before) & is_wordlike(after)
    if direct:
        return split
    for row in np.flatnonzero(~split & (is_wordlike(before) | is_wordlike(after))):
        near = text[cuts[row] - 3 : cuts[row] + 3].tobytes()
        if is_wordlike(after[row]):
            mark = next((each for each in _WORD_JOINERS + _NUMBER_JOINERS + _SIGNS if near[:3].endswith(each)), b"")
            inner, beyond = after[row], cuts[row] - len(mark) - 1
        else:
            mark = next((each for each in _WORD_JOINERS + _NUMBER_JOINERS if near[3:].startswith(each)), b"")
            inner, beyond = before[row], cuts[row] + len(mark)
        if mark:
            (outer,) = kinds_at(text, np.array([beyond]))
            split[row] = (
                (mark in _WORD_JOINERS and is_wordlike(outer))
                or (mark in _NUMBER_JOINERS and inner == outer == Kind.DIGIT)
                or (mark in _SIGNS and after[row] == Kind.DIGIT)
            )
    return split
