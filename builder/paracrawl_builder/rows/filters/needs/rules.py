"""Each rule is asked about English sentences and their translations into a language. The direction does not matter."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import matching
from paracrawl_builder.rows.filters.needs.words import GAP, english_words, table, whole_words, without

MOST_WORDS_BEFORE_CLAUSE = 3  # as in "it is not very hard to"


def needs_pronoun(english: pa.Array, other: pa.Array, language: str) -> np.ndarray:
    """English has a pronoun with no noun before it, and the other side has one that agrees with a noun."""
    needs = np.zeros(len(english), bool)
    candidates = np.flatnonzero(matching(english, english_words("singular", "plural")))
    english, other = english.take(candidates), other.take(candidates)
    if "impersonal" in table()[language]:
        other = without(other, whole_words(language, "impersonal"))
    # Beside "you", German "Sie" and "ihr" are most likely that.
    other = pc.if_else(matching(english, english_words("you")), without(other, whole_words(language, "you")), other)
    for number, stands_alone in (("singular", _has_lone_singular), ("plural", _has_lone_plural)):
        rows = np.flatnonzero(matching(english, english_words(number)))
        rows = rows[matching(other.take(rows), whole_words(language, number))]
        needs[candidates[rows[stands_alone(english.take(rows))]]] = True
    return needs


def _has_lone_singular(sentences: pa.Array) -> np.ndarray:
    some_words = rf"(?:\s+\w+){{1,{MOST_WORDS_BEFORE_CLAUSE}}}"
    before_clause = rf"(?i:\bit){GAP}{english_words('links')}{some_words}\s+{english_words('clause_openers')}"
    after_owner = rf"\w\s+{english_words('of_own_clause')}"
    noun_opener, pronoun = english_words("before_singular"), english_words("singular")
    sentences = pc.replace_substring_regex(sentences, rf"\bto\s+({noun_opener})", r"\1")  # this "to" opens no clause
    sentences = without(sentences, f"{english_words('empty_it')}|{before_clause}|{after_owner}")
    has_noun = matching(without(sentences, f"{pronoun}.*"), rf"{noun_opener}\s+\w")
    has_rival = matching(sentences, english_words("persons", "plural"))
    return matching(sentences, pronoun) & ~has_noun & ~has_rival


def _has_lone_plural(sentences: pa.Array) -> np.ndarray:
    opening = without(sentences, f"{english_words('plural')}.*")
    return ~matching(without(opening, english_words("no_plurals")), english_words("plural_nouns"))


def needs_formality(english: pa.Array, other: pa.Array, language: str) -> np.ndarray:
    """English says "you" and nothing of how, and the other side has had to choose a form."""
    needs = matching(english, english_words("you"))
    english, other = english.filter(needs), other.filter(needs)
    needs[needs] = ~matching(english, english_words("settles")) & matching(other, whole_words(language, "you"))
    return needs


RULES = {"pronoun": needs_pronoun, "formality": needs_formality}
