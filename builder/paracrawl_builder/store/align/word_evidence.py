"""What the words of a sentence say about whether it translates some sentences of the other page.

It is a log-likelihood ratio. If it does, each word was made by one of theirs, as in IBM model 1. If it does not,
its words are as likely as they are anywhere on its page.
"""

from dataclasses import dataclass

import numpy as np

from paracrawl_builder.core.groups import bounds_of, expand, is_among, owners_of, ranks_in
from paracrawl_builder.store.align.lexicon import DOUBT, Lexicon
from paracrawl_builder.store.align.split import Sentences
from paracrawl_builder.store.align.stems import NUMBER_BIT, STEM_BITS

# That a stem stays as it is, unless the lexicon knows better: a number, and any other that the other page has too.
NUMBER_STAYS, STEM_STAYS = 0.7, 0.5
TRUST = 0.85  # in the lexicon
PAGE_PRIOR = 400  # words. A page's own counts are eked out with so many of the corpus.
RAREST = 2e-4  # that a word is taken to be
_SENTENCE_BITS = 63 - STEM_BITS


@dataclass(frozen=True)
class WordEvidence:
    """Of the words of one side, `made`, given those of the other."""

    offers: np.ndarray  # ascending: a stem that may be made, with the number of the given sentence that offers it
    offered: np.ndarray  # the probability of each
    given_words: np.ndarray  # of each given sentence
    given_free: np.ndarray  # how many of those make just any word
    made: Sentences
    chance: np.ndarray  # of each word of `made`

    @classmethod
    def of(cls, given: Sentences, made: Sentences, lexicon: Lexicon, reverse: Lexicon) -> "WordEvidence":
        stems, sentence = given.stems.values, given.stems.owners
        made_page = made.page[made.stems.owners]
        on_pages, which, on_page = np.unique(
            (made_page << STEM_BITS) + made.stems.values, return_inverse=True, return_counts=True
        )
        rows = lexicon.rows_of(stems)
        stays = np.where(
            stems & NUMBER_BIT,
            NUMBER_STAYS,
            STEM_STAYS * is_among((given.page[sentence] << STEM_BITS) + stems, on_pages),
        )
        stays *= DOUBT / (lexicon.taught[rows] + DOUBT)
        counts = np.diff(lexicon.bounds)[rows]
        entries, staying = expand(lexicon.bounds[rows], counts), np.flatnonzero(stays)
        offering = np.append(np.repeat(sentence, counts), sentence[staying])
        offers = (np.append(lexicon.translations[entries], stems[staying]) << _SENTENCE_BITS) + offering
        offered, order = (
            TRUST * np.append(lexicon.probabilities[entries], stays[staying]),
            np.argsort(offers, kind="stable"),
        )
        in_corpus = np.maximum(reverse.shares_of(on_pages & ((1 << STEM_BITS) - 1)), RAREST)
        chance = (on_page - 1 + PAGE_PRIOR * in_corpus)[which] / (np.bincount(made_page)[made_page] + PAGE_PRIOR)
        words = given.stems.counts + 1.0  # with one that stands for no word
        return cls(
            offers[order], offered[order], words, words - np.bincount(offering, offered, len(given)), made, chance
        )

    def table(self, made: np.ndarray, low: np.ndarray, high: np.ndarray, longest: int) -> np.ndarray:
        """For these sentences, each against every given one from its `low` to before its `high`: an entry for each.

        Row `n` has the evidence if that given sentence is taken together with the `n` before it.
        """
        widths = high - low
        given, made_words = expand(low, widths), self.made.stems.counts[made]
        word, owner = expand(self.made.stems.bounds[made], made_words), owners_of(made_words)
        stem = self.made.stems.values[word] << _SENTENCE_BITS
        first = np.searchsorted(self.offers, stem + low[owner])
        counts = np.searchsorted(self.offers, stem + high[owner]) - first
        word, owner, first, counts = (each[counts > 0] for each in (word, owner, first, counts))
        # A slot is a word that is offered at all, against one given sentence.
        offer, slots = expand(first, counts), bounds_of(widths[owner])
        slot = np.repeat(slots[:-1] - low[owner], counts) + (self.offers[offer] & ((1 << _SENTENCE_BITS) - 1))
        gains = np.bincount(slot, self.offered[offer] / np.repeat(self.chance[word], counts), slots[-1]).astype(
            np.float32
        )
        entry = expand(bounds_of(widths)[owner], widths[owner])

        table, place = np.empty((longest, len(given)), np.float32), ranks_in(widths)
        words, free, gained = np.zeros(len(given)), np.zeros(len(given)), np.zeros(len(gains), np.float32)
        for back in range(longest):
            words += self.given_words.take(given - back, mode="clip")
            free += self.given_free.take(given - back, mode="clip")
            gained[back:] += gains[: max(len(gains) - back, 0)]
            of_offered = np.bincount(entry, np.log1p(gained / free.astype(np.float32)[entry]), len(given))
            table[back] = np.where(
                place >= back, np.repeat(made_words, widths) * np.log(free / words) + of_offered, -np.inf
            )
        return table
