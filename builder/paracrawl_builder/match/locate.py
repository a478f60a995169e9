"""The two methods of finding a sentence on its page."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from paracrawl_builder.files.batches import group_bounds, is_among, ranks_within
from paracrawl_builder.match.edges import (
    ENDS_LINE,
    ENDS_SENTENCE,
    STARTS_LINE,
    STARTS_SENTENCE,
    WHOLE_LINE,
    WHOLE_SENTENCE,
)
from paracrawl_builder.match.search import Hits, search
from paracrawl_builder.store.pages import Found

MOST_RIVALS = 16
CHOPPED_WORDS = 5


class Located(NamedTuple):
    """The best occurrence of each sentence that has any, and then the others that are as good on their own page."""

    sentence: np.ndarray
    start: np.ndarray
    end: np.ndarray
    found: np.ndarray
    rank: np.ndarray  # 0 for the best


def locate(pages: list[bytes], page_of: np.ndarray, sentences: list[bytes], method: str) -> Located:
    """Sentence `n` is looked for on page `page_of[n]`. All sentences of a page must come in one call."""
    if method == "exact":
        hits = search(pages, page_of, sentences, "first")
        return Located(*hits[:3], np.full(len(hits.start), Found.VERBATIM), np.zeros_like(hits.start))
    hits = search(pages, page_of, sentences, "verbatim")
    how = np.full(len(hits.start), Found.VERBATIM)
    settled = np.zeros(len(sentences), bool)
    settled[hits.sentence[_is_whole(hits) & ~_is_title(hits)]] = True
    if len(rest := np.flatnonzero(~settled)):
        more = search(pages, page_of[rest], [sentences[row] for row in rest], "folded")
        more = more._replace(sentence=rest[more.sentence])
        known = np.sort((hits.sentence << 32 | hits.start)[~settled[hits.sentence]])
        more = more.take(np.flatnonzero(~is_among(more.sentence << 32 | more.start, known)))
        settled[hits.sentence] = settled[more.sentence] = True
        more = Hits.concatenate([more, _chopped(pages, page_of, sentences, np.flatnonzero(~settled))])
        places = zip(page_of[more.sentence].tolist(), *(each.tolist() for each in more[:3]), strict=True)
        same = [pages[page][start:end] == sentences[n] for page, n, start, end in places]
        hits, how = Hits.concatenate([hits, more]), np.append(how, np.where(same, Found.VERBATIM, Found.NORMALIZED))
    rows, rank = _ranked(page_of, hits)
    return Located(*hits.take(rows)[:3], how[rows], rank)


def twins(page_of: np.ndarray, sentences: list[bytes], rows: np.ndarray) -> np.ndarray:
    """Whether another of these rows has the same sentence on the same page."""
    keys = [(page, sentences[row]) for page, row in zip(page_of[rows].tolist(), rows.tolist(), strict=True)]
    counts = Counter(keys)
    return np.array([counts[key] > 1 for key in keys], bool)


def _chopped(pages: list[bytes], page_of: np.ndarray, sentences: list[bytes], rows: np.ndarray) -> Hits:
    """Where a page has no final line break, Bitextor's last segment of it has been seen to lack its last character.

    That is the one hit that may end inside a word: whole lines of several words, less the page's last letter.
    """
    found = []
    for row in rows.tolist():
        page, sentence = pages[page_of[row]], sentences[row]
        start = len(page) - 1 - len(sentence)
        fits = page[-1:].isalpha() and start >= 0 and page[start - 1 : start] in (b"", b"\n")
        if fits and sentence.count(b" ") >= CHOPPED_WORDS - 1 and page[start:-1].replace(b"\n", b" ") == sentence:
            found.append((row, start, len(page), WHOLE_SENTENCE | WHOLE_LINE))
    return Hits(*np.array(found, np.int64).reshape(-1, 4).T)


def _is_whole(hits: Hits) -> np.ndarray:
    return hits.rating & WHOLE_SENTENCE == WHOLE_SENTENCE


def _is_title(hits: Hits) -> np.ndarray:
    return (hits.start <= 1) & (hits.rating & WHOLE_LINE == WHOLE_LINE)


def _ranked(page_of: np.ndarray, hits: Hits) -> tuple[np.ndarray, np.ndarray]:
    """Rows and their ranks. Better is: a whole sentence, not the title, and then the best fit with its neighbours."""
    is_only = np.bincount(hits.sentence, minlength=len(page_of))[hits.sentence] == 1
    only, several = np.flatnonzero(is_only), np.flatnonzero(~is_only)
    page = page_of[hits.sentence] << 32
    start, end, rating = page + hits.start, page + hits.end, hits.rating[several]
    grade = (
        2 * ((rating & STARTS_SENTENCE > 0).astype(np.int64) + (rating & ENDS_SENTENCE > 0)) - _is_title(hits)[several]
    )

    def touches(rows: np.ndarray) -> np.ndarray:
        """On each side of a rival, whether one of these hits stands right beside it."""
        return np.stack(
            [is_among(start[several] - 1, np.sort(end[rows])), is_among(end[several] + 1, np.sort(start[rows]))]
        )

    at_edge, beside_sure = np.stack([rating & STARTS_LINE > 0, rating & ENDS_LINE > 0]), touches(only)
    # The rest of its line is made of units too; its paragraph's are sure of their place; its neighbours' are, as a
    # menu's are not.
    fit = 9 * (at_edge | touches(np.arange(len(start)))).sum(axis=0) + 3 * (beside_sure & ~at_edge).sum(axis=0)
    fit += beside_sure.any(axis=0)
    order = np.lexsort((start[several], -fit, -grade, hits.sentence[several]))
    sentence, grade = hits.sentence[several[order]], grade[order]
    rank, bounds = ranks_within(sentence), group_bounds(sentence)
    rival = (grade == np.repeat(grade[bounds[:-1]], np.diff(bounds))) & (rank < MOST_RIVALS)
    return np.append(only, several[order[rival]]), np.append(np.zeros_like(only), rank[rival])
