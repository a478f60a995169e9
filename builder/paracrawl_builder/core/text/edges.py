"""What the characters around a hit say about it."""

import numpy as np

from paracrawl_builder.core.text.characters import Kind, is_wordlike, kinds_at, start_of_character

STARTS_SENTENCE, ENDS_SENTENCE, STARTS_LINE, ENDS_LINE = 1, 2, 4, 8
WHOLE_SENTENCE, WHOLE_LINE = STARTS_SENTENCE | ENDS_SENTENCE, STARTS_LINE | ENDS_LINE

_WORD_JOINERS = [each.encode() for each in "-'’‐‑_"]
_NUMBER_JOINERS = [each.encode() for each in ".,:/"]
_SIGNS = [each.encode() for each in "-−"]
_LONGEST_MARK = 3  # bytes


def rate(text: np.ndarray, start: np.ndarray, end: np.ndarray, folded: bool) -> tuple[np.ndarray, np.ndarray]:
    """For hits in a `joined` buffer: the flags above, and whether the hit begins or ends inside a word."""
    rating, in_word = np.zeros(len(start), np.int64), np.zeros(len(start), bool)
    edges = ((start, start - 1, STARTS_SENTENCE, STARTS_LINE), (end, end, ENDS_SENTENCE, ENDS_LINE))
    for cut, outside, sentence_flag, line_flag in edges:
        neighbour = kinds_at(text, outside)
        rating[neighbour == Kind.BREAK] |= sentence_flag | line_flag
        rows = np.flatnonzero(neighbour != Kind.BREAK)
        last = cut[rows] - 1
        rating[rows[ends_sentence(text, last - (text[last] == ord(" ")))]] |= sentence_flag
        if len(rows := rows[neighbour[rows] != Kind.SPACE]):
            in_word[rows] |= splits_word(text, cut[rows], direct=False)
            if not folded:
                in_word[rows] |= _may_hide_letter(text[outside[rows]], neighbour[rows])
    return rating, in_word


def _may_hide_letter(byte: np.ndarray, kind: np.ndarray) -> np.ndarray:
    """Only folding can tell what an entity, mojibake or an invisible character stands for."""
    may_be_mojibake = (byte > 127) & (kind != Kind.UNSPACED) & (kind != Kind.STOP)
    return np.isin(byte, (ord("&"), ord(";"))) | (kind == Kind.INVISIBLE) | may_be_mojibake


def before_closer(text: np.ndarray, last: np.ndarray) -> np.ndarray:
    """These positions, each moved back over a closing quote or bracket if it is on one."""
    closed = np.flatnonzero(kinds_at(text, last) == Kind.CLOSER)
    last = last.copy()
    last[closed] = start_of_character(text, last[closed]) - 1
    return last


def ends_sentence(text: np.ndarray, last: np.ndarray) -> np.ndarray:
    return kinds_at(text, before_closer(text, last)) == Kind.STOP


def splits_word(text: np.ndarray, cuts: np.ndarray, direct: bool) -> np.ndarray:
    """Whether cutting before these bytes parts a word or a number.

    Unless `direct`, that includes `e-mail`, `can't`, `12.5` and `-5` on either side of their mark.
    """
    before, after = kinds_at(text, cuts - 1), kinds_at(text, cuts)
    split = is_wordlike(before) & is_wordlike(after)
    if direct:
        return split
    for row in np.flatnonzero(~split & (is_wordlike(before) | is_wordlike(after))):
        cut = cuts[row]
        if is_wordlike(after[row]):
            near = text[cut - _LONGEST_MARK : cut].tobytes()
            mark = next((each for each in _WORD_JOINERS + _NUMBER_JOINERS + _SIGNS if near.endswith(each)), b"")
            inner, beyond = after[row], cut - len(mark) - 1
        else:
            near = text[cut : cut + _LONGEST_MARK].tobytes()
            mark = next((each for each in _WORD_JOINERS + _NUMBER_JOINERS if near.startswith(each)), b"")
            inner, beyond = before[row], cut + len(mark)
        if mark:
            (outer,) = kinds_at(text, np.array([beyond]))
            split[row] = (
                (mark in _WORD_JOINERS and is_wordlike(outer))
                or (mark in _NUMBER_JOINERS and inner == outer == Kind.DIGIT)
                or (mark in _SIGNS and after[row] == Kind.DIGIT)
            )
    return split
