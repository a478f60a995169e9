"""The two methods of finding a sentence on its page, and the choice among its occurrences."""

from typing import NamedTuple

import numpy as np

from paracrawl_builder.core.groups import Groups, is_among
from paracrawl_builder.core.text.edges import (
    ENDS_LINE,
    ENDS_SENTENCE,
    STARTS_LINE,
    STARTS_SENTENCE,
    WHOLE_LINE,
    WHOLE_SENTENCE,
)
from paracrawl_builder.store.match.search import Hits, Mode, Wanted, search
from paracrawl_builder.store.pages import Found

MOST_RIVALS = 16
CHOPPED_WORDS = 5
_OFFSET_BITS = 32  # a position is made unique by putting the number of its page or sentence above these


class Located(NamedTuple):
    """The best occurrence of each sentence that has any, and the others that are as good on their own page."""

    sentence: np.ndarray
    start: np.ndarray
    end: np.ndarray
    found: np.ndarray
    rank: np.ndarray  # 0 for the best


def locate(wanted: Wanted, method: str) -> Located:
    """All sentences of a page must come in one call."""
    if method == "exact":
        hits = search(wanted, Mode.FIRST)
        verbatim = np.full(len(hits.start), Found.VERBATIM)
        return Located(hits.sentence, hits.start, hits.end, verbatim, rank=np.zeros_like(hits.start))
    hits = search(wanted, Mode.VERBATIM)
    found = np.full(len(hits.start), Found.VERBATIM)
    is_good = _has(hits, WHOLE_SENTENCE) & ~_is_title(hits)
    if len(unsure := _sentences_without(hits.take(is_good), wanted)):
        more = _folded_hits(wanted, unsure, known=hits)
        hits = Hits.concatenate([hits, more])
        chopped = _chopped_hits(wanted, _sentences_without(hits, wanted))
        hits = Hits.concatenate([hits, chopped])
        found = np.concatenate([found, _how_found(wanted, more), _how_found(wanted, chopped)])
    rows, rank = _ranked(hits, wanted)
    return Located(hits.sentence[rows], hits.start[rows], hits.end[rows], found[rows], rank)


def _has(hits: Hits, flags: int) -> np.ndarray:
    return (hits.rating & flags) == flags


def _is_title(hits: Hits) -> np.ndarray:
    """The first line, after a line break at most."""
    return (hits.start <= 1) & _has(hits, WHOLE_LINE)


def _sentences_without(hits: Hits, wanted: Wanted) -> np.ndarray:
    return np.flatnonzero(np.bincount(hits.sentence, minlength=len(wanted.sentences)) == 0)


def _folded_hits(wanted: Wanted, rows: np.ndarray, known: Hits) -> Hits:
    """What only folding finds of these sentences."""
    some = Wanted(wanted.pages, wanted.page_of[rows], [wanted.sentences[row] for row in rows])
    hits = search(some, Mode.FOLDED).renumbered(rows)
    known = known.take(is_among(known.sentence, rows))
    old, new = ((each.sentence << _OFFSET_BITS) + each.start for each in (known, hits))
    return hits.take(~is_among(new, np.sort(old)))


def _chopped_hits(wanted: Wanted, rows: np.ndarray) -> Hits:
    """Where a page has no final line break, Bitextor's last segment of it has been seen to lack its last character.

    That is the one hit that may end inside a word: whole lines of several words, less the page's last letter.
    """
    found = []
    for row in rows.tolist():
        page, sentence = wanted.pages[wanted.page_of[row]], wanted.sentences[row]
        start = len(page) - 1 - len(sentence)
        fits = page[-1:].isalpha() and start >= 0 and page[start - 1 : start] in (b"", b"\n")
        if fits and sentence.count(b" ") >= CHOPPED_WORDS - 1 and page[start:-1].replace(b"\n", b" ") == sentence:
            found.append((row, start, len(page), WHOLE_SENTENCE | WHOLE_LINE))
    return Hits.of(found)


def _how_found(wanted: Wanted, hits: Hits) -> np.ndarray:
    places = zip(hits.sentence.tolist(), hits.start.tolist(), hits.end.tolist(), strict=True)
    is_same = [wanted.pages[wanted.page_of[row]][start:end] == wanted.sentences[row] for row, start, end in places]
    return np.where(is_same, Found.VERBATIM, Found.NORMALIZED)


def _ranked(hits: Hits, wanted: Wanted) -> tuple[np.ndarray, np.ndarray]:
    """The hits that stay, and their ranks. Rivals are as good as the best but for how they fit their neighbours."""
    is_sure = np.bincount(hits.sentence, minlength=len(wanted.sentences))[hits.sentence] == 1
    sure, unsure = np.flatnonzero(is_sure), np.flatnonzero(~is_sure)
    origin = wanted.page_of[hits.sentence] << _OFFSET_BITS
    placed = hits._replace(start=origin + hits.start, end=origin + hits.end)
    own = placed.take(unsure)

    # Each of these has a row for the start of a hit, and one for its end.
    at_sentence_edge = np.stack([_has(own, STARTS_SENTENCE), _has(own, ENDS_SENTENCE)])
    at_line_edge = np.stack([_has(own, STARTS_LINE), _has(own, ENDS_LINE)])
    beside_any, beside_sure = _touches(own, placed), _touches(own, placed.take(sure))

    sentence_edges, is_title = at_sentence_edge.sum(axis=0), _is_title(hits)[unsure]
    best_first = (
        -sentence_edges,
        is_title,
        -(at_line_edge | beside_any).sum(axis=0),  # the rest of its line is made of units too
        -(beside_sure & ~at_line_edge).sum(axis=0),  # those of its own line are sure of their place
        ~(beside_sure[0] | beside_sure[1]),  # or one of the lines around it is, as those of a menu are not
        own.start,
    )
    groups = Groups(own.sentence, by=best_first)
    best, rank = groups.spread(groups.firsts), groups.ranks
    is_rival = (sentence_edges == sentence_edges[best]) & (is_title == is_title[best]) & (rank < MOST_RIVALS)
    rivals = groups.order[is_rival[groups.order]]
    return np.append(sure, unsure[rivals]), np.append(np.zeros_like(sure), rank[rivals])


def _touches(hits: Hits, others: Hits) -> np.ndarray:
    """Whether one of the others stands right before each hit, and right after it."""
    return np.stack([is_among(hits.start - 1, np.sort(others.end)), is_among(hits.end + 1, np.sort(others.start))])
