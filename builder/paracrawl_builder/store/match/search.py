"""Every place at which sentences occur on their pages, in time that grows with the text and not with its square."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import stringzilla
from ahocorasick_rs import BytesAhoCorasick, Implementation

from paracrawl_builder.core.groups import Groups, bounds_of, expand, stretches
from paracrawl_builder.core.text.characters import is_continuation, joined
from paracrawl_builder.core.text.edges import rate, splits_word
from paracrawl_builder.core.text.fold import fold

WINDOW = 1 << 20  # a longer page is searched in overlapping windows
OVERLAP = 1 << 17  # twice the longest sentence
# Bytes to compare for one page, past which one automaton for all its sentences is quicker than a search for each.
AUTOMATON_FROM = 1 << 27
AUTOMATON_SIZE = 1 << 21
FEWEST_HITS, MOST_HITS, HITS_ON_A_PAGE = 4, 256, 500_000  # of a sentence, and of all sentences together
_HITS_AT_ONCE = 2_000_000


class Mode:
    FIRST = "first"  # the first verbatim occurrence, unrated
    VERBATIM = "verbatim"  # this and the next leave out hits inside a word
    FOLDED = "folded"


class Wanted(NamedTuple):
    """Sentence `n` is looked for on page `page_of[n]`, which must ascend."""

    pages: list[bytes]
    page_of: np.ndarray
    sentences: list[bytes]


class Hits(NamedTuple):
    sentence: np.ndarray
    start: np.ndarray  # in the page
    end: np.ndarray
    rating: np.ndarray  # see `edges.rate`

    @classmethod
    def of(cls, rows: Sequence[tuple[int, int, int, int]]) -> "Hits":
        return cls(*np.array(rows, np.int64).reshape(-1, 4).T)

    @classmethod
    def concatenate(cls, parts: "list[Hits]") -> "Hits":
        return cls(*map(np.concatenate, zip(cls.of([]), *parts, strict=True)))

    def take(self, rows: np.ndarray) -> "Hits":
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Hits(*(column.take(rows) for column in self))

    def renumbered(self, numbers: np.ndarray) -> "Hits":
        return self._replace(sentence=numbers[self.sentence])

    def earliest(self, most: int) -> "Hits":
        return self.take(Groups(self.sentence, by=[self.start]).first(most))


# Given the texts to search, it returns sentence numbers and the starts of their occurrences.
Finder = Callable[[list[bytes]], tuple[np.ndarray, np.ndarray]]


def search(wanted: Wanted, mode: str) -> Hits:
    pages, page_of, sentences = wanted
    sentences = fold(sentences).texts() if mode == Mode.FOLDED else sentences
    needles, lengths = np.fromiter(sentences, object), np.fromiter(map(len, sentences), np.int64)
    sizes, counts = np.fromiter(map(len, pages), np.int64, len(pages)), np.bincount(page_of, minlength=len(pages))
    # Depends on nothing but the page, so that results do not change with the batch around it.
    most = np.clip(HITS_ON_A_PAGE // np.maximum(counts, 1), FEWEST_HITS, MOST_HITS)
    most = np.ones_like(most) if mode == Mode.FIRST else most
    heavy = (sizes > WINDOW) | ((sizes > WINDOW // 4) & (sizes * counts > AUTOMATON_FROM))
    parts = []
    light = np.flatnonzero(~heavy[page_of] & (lengths > 0))
    for part in stretches(most[page_of[light]], _HITS_AT_ONCE):
        rows = light[part]
        used, text_of = np.unique(page_of[rows], return_inverse=True)
        find = _one_by_one(needles[rows], text_of, most[page_of[rows]])
        parts.append(_hits([pages[page] for page in used], text_of, lengths[rows], find, mode).renumbered(rows))
    for page in np.flatnonzero(heavy & (counts > 0)):
        all_rows = np.flatnonzero((page_of == page) & (lengths > 0))
        for part in stretches(lengths[all_rows], AUTOMATON_SIZE):
            rows = all_rows[part]
            hits = _hits_in_windows(pages[page], needles[rows], lengths[rows], int(most[page]), mode)
            parts.append(hits.renumbered(rows))
    return Hits.concatenate(parts)


def _hits(texts: list[bytes], text_of: np.ndarray, lengths: np.ndarray, find: Finder, mode: str) -> Hits:
    folded = fold(texts) if mode == Mode.FOLDED else None
    sentence, start = find(folded.texts() if folded else texts)
    if mode == Mode.FIRST:
        return Hits(sentence, start, start + lengths[sentence], np.zeros_like(start))
    text, origins = joined(texts)
    origin = origins[text_of[sentence]]
    start = start + (folded.starts[text_of[sentence]] if folded else origin)
    end = start + lengths[sentence]
    inside = np.zeros(len(start), bool)
    if folded:
        inside = splits_word(folded.text, start, direct=True) | splits_word(folded.text, end, direct=True)
        start, end = folded.original(start), folded.original_end(end)
    rating, split = rate(text, start, end, folded=bool(folded))
    return Hits(sentence, start - origin, end - origin, rating).take(np.flatnonzero(~(inside | split)))


def _one_by_one(needles: np.ndarray, text_of: np.ndarray, most: np.ndarray) -> Finder:
    def find(texts: list[bytes]) -> tuple[np.ndarray, np.ndarray]:
        haystacks = np.array(texts, object)[text_of]
        rows, found = np.arange(len(needles)), []
        start = np.fromiter(map(stringzilla.find, haystacks.tolist(), needles.tolist()), np.int64, len(rows))
        while len(rows):
            rows, start = rows[start >= 0], start[start >= 0]
            found.append((rows, start))
            rows, start = (each[most[rows] > len(found)] for each in (rows, start))
            later = map(stringzilla.find, haystacks[rows].tolist(), needles[rows].tolist(), (start + 1).tolist())
            start = np.fromiter(later, np.int64, len(rows))
        return np.concatenate([rows for rows, _ in found]), np.concatenate([start for _, start in found])

    return find


def _all_at_once(needles: np.ndarray, most: int) -> Finder:
    rows_of = defaultdict(list)
    for row, needle in enumerate(needles):
        rows_of[needle].append(row)
    automaton = BytesAhoCorasick(list(rows_of), implementation=Implementation.ContiguousNFA)
    rows = np.array([row for each in rows_of.values() for row in each])
    counts = np.array([len(each) for each in rows_of.values()])

    def find(texts: list[bytes]) -> tuple[np.ndarray, np.ndarray]:
        found = np.array(automaton.find_matches_as_indexes(texts[0], overlapping=True), np.int64).reshape(-1, 3)
        needle, start, _ = found.T
        earliest = Groups(needle, by=[start]).first(most)
        needle, start = needle[earliest], start[earliest]
        return rows[expand(bounds_of(counts)[needle], counts[needle])], np.repeat(start, counts[needle])

    return find


def _hits_in_windows(page: bytes, needles: np.ndarray, lengths: np.ndarray, most: int, mode: str) -> Hits:
    text_of = np.zeros(len(needles), np.int64)
    few = len(needles) * min(len(page), WINDOW) <= AUTOMATON_FROM
    find = _one_by_one(needles, text_of, text_of + most) if few else _all_at_once(needles, most)
    hits = Hits.concatenate([])
    for low, start, end, high in windows_of(page):
        more = _hits([page[low:high]], text_of, lengths, find, mode)
        more = more._replace(start=more.start + low, end=more.end + low)
        hits = Hits.concatenate([hits, more.take(np.flatnonzero((more.start >= start) & (more.start < end)))])
        if len(hits.start) > 2 * most * len(needles):
            hits = hits.earliest(most)
    return hits.earliest(most)


def windows_of(page: bytes) -> Iterator[tuple[int, int, int, int]]:
    """Each window owns the hits that start in its middle part, and sees enough on both sides to judge them."""

    def boundary(position: int) -> int:
        position = min(max(position, 0), len(page))
        while position < len(page) and is_continuation(page[position]):
            position += 1
        return position

    for start in range(0, len(page), WINDOW):
        yield boundary(start - 256), start, start + WINDOW, boundary(start + WINDOW + OVERLAP)
