"""The two methods of finding a sentence on its page."""

from typing import NamedTuple

import numpy as np

from paracrawl_builder.files.batches import group_bounds
from paracrawl_builder.match.edges import ENDS_SENTENCE, STARTS_SENTENCE, WHOLE_LINE, WHOLE_SENTENCE
from paracrawl_builder.match.search import Hits, search
from paracrawl_builder.store.pages import Found


class Located(NamedTuple):
    start: np.ndarray
    end: np.ndarray
    found: np.ndarray


def locate(pages: list[bytes], page_of: np.ndarray, sentences: list[bytes], method: str) -> Located:
    """Sentence `n` is looked for on page `page_of[n]`. All sentences of a page must come in one call."""
    located = Located(*np.full((2, len(sentences)), -1, np.int32), np.full(len(sentences), Found.NOT_ON_PAGE, np.int8))
    if method == "exact":
        hits = search(pages, page_of, sentences, "first")
        how = np.full(len(hits.start), Found.VERBATIM)
    else:
        hits, how = _tolerant(pages, page_of, sentences)
    located.start[hits.sentence], located.end[hits.sentence], located.found[hits.sentence] = hits.start, hits.end, how
    return located


def _tolerant(pages: list[bytes], page_of: np.ndarray, sentences: list[bytes]) -> tuple[Hits, np.ndarray]:
    hits = search(pages, page_of, sentences, "verbatim")
    how = np.full(len(hits.start), Found.VERBATIM)
    settled = np.zeros(len(sentences), bool)
    settled[hits.sentence[_is_whole(hits) & ~_is_title(hits)]] = True
    if len(rest := np.flatnonzero(~settled)):
        more = search(pages, page_of[rest], [sentences[row] for row in rest], "folded")
        more = more._replace(sentence=rest[more.sentence])
        more = more.take(np.flatnonzero(~np.isin(more.sentence << 32 | more.start, hits.sentence << 32 | hits.start)))
        same = [pages[page_of[n]][start:end] == sentences[n] for n, start, end, _ in zip(*more, strict=True)]
        hits = Hits.concatenate([hits, more])
        how = np.append(how, np.where(same, Found.VERBATIM, Found.NORMALIZED))
    best = _best(pages, page_of, hits)
    return hits.take(best), how[best]


def _is_whole(hits: Hits) -> np.ndarray:
    return hits.rating & WHOLE_SENTENCE == WHOLE_SENTENCE


def _is_title(hits: Hits) -> np.ndarray:
    return (hits.start <= 1) & (hits.rating & WHOLE_LINE == WHOLE_LINE)


def _best(pages: list[bytes], page_of: np.ndarray, hits: Hits) -> np.ndarray:
    """One row for each sentence that has any."""
    is_only = np.bincount(hits.sentence, minlength=len(page_of))[hits.sentence] == 1
    only, several = np.flatnonzero(is_only), np.flatnonzero(~is_only)
    if not len(several):
        return only
    rivals = hits.take(several)
    edges = (rivals.rating & STARTS_SENTENCE > 0).astype(np.int64) + (rivals.rating & ENDS_SENTENCE > 0)
    fit = _fit(pages, page_of, rivals, hits.take(only))
    order = np.lexsort((rivals.start, -fit, _is_title(rivals), -edges, rivals.sentence))
    return np.append(only, several[order[group_bounds(rivals.sentence[order])[:-1]]])


def _fit(pages: list[bytes], page_of: np.ndarray, rivals: Hits, placed: Hits) -> np.ndarray:
    """How well each rival fits its neighbours: it touches sentences whose place is sure, or stands beside prose."""
    page = page_of[rivals.sentence] << 32
    starts, ends = (page_of[placed.sentence] << 32 | each for each in (placed.start, placed.end))
    touching = np.isin((page | rivals.start) - 1, ends).astype(np.int64) + np.isin((page | rivals.end) + 1, starts)
    return touching
