"""Pairs that are plainly no translations, by rules that cost next to nothing."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import lengths_of, matching, numbers_of
from paracrawl_builder.core.options import Option, boolean
from paracrawl_builder.core.text.numbers import contradict
from paracrawl_builder.core.text.tokens import words
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.stage import Request, Stage
from paracrawl_builder.sources.langid.leads import neighbours

NO_LETTERS, BARE_ADDRESS, LONG_COPY = "no letters", "only a URL or an address", "a long copy"
ABSURD_LENGTHS, CONTRADICTING_NUMBERS = "absurd lengths", "numbers that contradict each other"
COPY_WORDS, COPY_BYTES = 5, 30  # a shorter copy may be a name
# So many words in lower case are no name or title, so a side that repeats them from the other is half translated.
_PLAIN_WORDS = re.compile(r"(?<!\S)(?=((?:[a-z]+ ){5}[a-z]+)\b)")
_HAS_PLAIN_WORDS = r"([a-z]+ ){5}[a-z]"
MOST_LENGTH_RATIO, LENGTH_SLACK, MOST_LENGTH = 3, 25, 10_000  # in letters of an alphabet
MOST_LATIN_RATIO, LATIN_SLACK = 1.5, 40  # in one script a translation is much nearer to the length of its original

_LETTER, _DIGIT, _OTHER_THAN_LATIN = r"\pL", r"\p{Nd}", r"[^\p{Latin}\PL]"
_ADDRESS = r"^[\pP\pS\s]*((?i:https?://|ftp://|www\.)[!-~]+|[!-~]+@[\w-]+(\.[\w-]+)+)[\pP\pS\s]*$"
_SYLLABLE = r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}\p{Ethiopic}]"  # says as much as two or three letters
_SYLLABLE_LETTERS = 2.5


@dataclass(frozen=True)
class DropJunk(Stage):
    may_be_copies: bool  # as between two variants of one language
    option = Option(
        "drop_junk", boolean, None, "drop pairs without letters, bare URLs, copies, absurd lengths, other numbers"
    )
    reads_contexts = False
    drops_sentences = True
    version = 2

    @classmethod
    def of(cls, value: bool, request: Request) -> Stage | None:
        source, target = request.config.pair.languages
        return cls(bool(neighbours(source) & neighbours(target))) if value else None

    @classmethod
    def reasons(cls) -> list[str]:
        return list(_RULES)

    def apply(self, rows: Rows) -> Rows:
        for reason, rule in _RULES.items():
            if len(rows) and not (reason == LONG_COPY and self.may_be_copies):
                rows = rows.without_pairs(rule(*rows.pairs), reason)
        return rows


def _have_no_letters(source: pa.Array, target: pa.Array) -> np.ndarray:
    return ~(matching(source, _LETTER) & matching(target, _LETTER))


def _are_addresses(source: pa.Array, target: pa.Array) -> np.ndarray:
    return matching(source, _ADDRESS) | matching(target, _ADDRESS)


def are_long_copies(source: pa.Array, target: pa.Array) -> np.ndarray:
    first, second = (pc.utf8_lower(pc.utf8_trim(side, " .!?\"'")) for side in (source, target))
    is_copy = numbers_of(pc.equal(first, second)) & (lengths_of(source) >= COPY_BYTES)
    is_copy[is_copy] = [len(words(text)) >= COPY_WORDS for text in source.filter(is_copy).to_pylist()]
    may_repeat = matching(source, _HAS_PLAIN_WORDS) & matching(target, _HAS_PLAIN_WORDS) & ~is_copy
    pairs = zip(source.filter(may_repeat).to_pylist(), target.filter(may_repeat).to_pylist(), strict=True)
    is_copy[may_repeat] = [any(run in one for run in _PLAIN_WORDS.findall(other)) for one, other in pairs]
    return is_copy


def _have_absurd_lengths(source: pa.Array, target: pa.Array) -> np.ndarray:
    shorter, longer = np.sort([_length(source), _length(target)], axis=0)
    are_unequal = longer > MOST_LATIN_RATIO * shorter + LATIN_SLACK
    are_unequal[are_unequal] = ~np.any(
        [matching(side.filter(are_unequal), _OTHER_THAN_LATIN) for side in (source, target)], axis=0
    )
    return are_unequal | (longer > MOST_LENGTH_RATIO * shorter + LENGTH_SLACK) | (longer > MOST_LENGTH)


def _length(texts: pa.Array) -> np.ndarray:
    syllables = numbers_of(pc.count_substring_regex(texts, _SYLLABLE))
    return numbers_of(pc.utf8_length(texts)) + (_SYLLABLE_LETTERS - 1) * syllables


def _have_other_numbers(source: pa.Array, target: pa.Array) -> np.ndarray:
    differ = matching(source, _DIGIT) & matching(target, _DIGIT)
    digits = (pc.replace_substring_regex(side.filter(differ), r"\P{Nd}+", " ") for side in (source, target))
    differ[differ] = numbers_of(pc.not_equal(*map(pc.ascii_trim_whitespace, digits)))
    differ[differ] = list(map(contradict, source.filter(differ).to_pylist(), target.filter(differ).to_pylist()))
    return differ


_RULES = {
    NO_LETTERS: _have_no_letters,
    BARE_ADDRESS: _are_addresses,
    LONG_COPY: are_long_copies,
    ABSURD_LENGTHS: _have_absurd_lengths,
    CONTRADICTING_NUMBERS: _have_other_numbers,
}
