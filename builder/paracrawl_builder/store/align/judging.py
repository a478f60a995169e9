"""Links that lie where a translation would, and are none."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import numbers_of
from paracrawl_builder.core.groups import sums_between
from paracrawl_builder.core.text.tokens import words
from paracrawl_builder.names import Pair
from paracrawl_builder.sources.langid.leads import MOST_LEAD, WRONG_LANGUAGE, leads
from paracrawl_builder.store.align.aligner import Aligner
from paracrawl_builder.store.align.lexicon import Lexicon
from paracrawl_builder.store.align.links import Links
from paracrawl_builder.store.align.menus import in_menus
from paracrawl_builder.store.align.split import Sentences
from paracrawl_builder.store.align.stems import NUMBER_BIT

MENU, COPY = "in a menu", "an untranslated copy"
RARE_COPIES = 0.03  # of all links
_WORD = re.compile(r"[^\s\d!-@\[-`{-~«»“”„]+")
# Identifying a language is slow. It is asked only about sentences with few words that are typical of their side.
FEWEST_WORDS, TYPICAL_SHARE, TYPICAL_RATIO, TYPICAL_COUNT = 4, 0.4, 4, 5


def faults_of(
    links: Links, sides: list[Sentences], texts: list[pa.Array], aligner: Aligner, pair: Pair
) -> dict[str, np.ndarray]:
    """By reason, the new links that are lost; each under one. `texts` has the links' text on each side."""
    is_new, ranges = links.known < 0, list(zip(links.first, links.end, strict=True))
    items = np.stack([sums_between(in_menus(sides[n]), *ranges[n]) for n in (0, 1)])
    is_in_menu = is_new & (items == links.sizes).any(axis=0)
    is_copy = is_new & ~is_in_menu & _are_copies(texts, aligner.habits.copy_share < RARE_COPIES)
    is_foreign = np.zeros(len(is_new), bool)
    for number, language in enumerate(pair.languages):
        counts = _typical_words(sides[number], aligner.lexicons[number], aligner.lexicons[1 - number])
        typical, total = (sums_between(each, *ranges[number]) for each in counts)
        is_suspect = is_new & ~is_in_menu & ~is_copy & (total >= FEWEST_WORDS) & (typical < TYPICAL_SHARE * total)
        own, other = (texts[side].filter(is_suspect).to_pylist() for side in (number, 1 - number))
        is_foreign[is_suspect] |= leads(list(map(_without_shared_names, own, other)), language) > MOST_LEAD
    return {MENU: is_in_menu, COPY: is_copy, WRONG_LANGUAGE: is_foreign}


def _without_shared_names(text: str, other: str) -> str:
    """They say nothing of its language. Nor do a few words that are left."""
    shared = set(_WORD.findall(other))
    own = [word for word in _WORD.findall(text) if word.islower() or word not in shared]
    return " ".join(own) if len(words(" ".join(own))) >= FEWEST_WORDS else ""


def _are_copies(texts: list[pa.Array], spares_names: bool) -> np.ndarray:
    """Numbers and signs need no translation. Where nearly all is translated, neither does what looks like a name."""
    first, second = (pc.utf8_lower(pc.utf8_trim(side, " .:!?\"'")) for side in texts)
    is_equal = numbers_of(pc.equal(first, second))
    needs_translating = r"(^| )[\p{Ll}\p{Lo}]\pL|(\pL\pL+\PL+){5}\pL" if spares_names else r"\pL\pL"
    is_equal[is_equal] = numbers_of(pc.match_substring_regex(texts[0].filter(is_equal), needs_translating))
    return is_equal


def _typical_words(side: Sentences, own: Lexicon, other: Lexicon) -> tuple[np.ndarray, np.ndarray]:
    """For each sentence, how many of its words are far commoner on its side than on the other; and how many it has."""
    stems, bounds = side.stems
    is_typical = own.shares_of(own.stems) > TYPICAL_RATIO * other.shares_of(own.stems)
    is_typical &= own.occurrences >= TYPICAL_COUNT
    is_word, sentences = (stems & NUMBER_BIT) == 0, (bounds[:-1], bounds[1:])
    return sums_between(is_typical[own.rows_of(stems)] & is_word, *sentences), sums_between(is_word, *sentences)
