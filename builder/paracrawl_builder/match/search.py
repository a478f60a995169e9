"""Every place at which sentences occur on their pages, in time that grows with the text and not with its square."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import stringzilla
from ahocorasick_rs import BytesAhoCorasick, Implementation

from paracrawl_builder.files.batches import expand, ranks_within, stretches
from paracrawl_builder.match.characters import joined
from paracrawl_builder.match.edges import rate, splits_word
from paracrawl_builder.match.fold import fold

WINDOW = 1 << 20  # a longer page is searched in overlapping windows
OVERLAP = 1 << 17  # twice the longest sentence
# Bytes to compare for one page, past which one automaton for all its sentences is quicker than a search for each.
AUTOMATON_FROM = 1 << 27
AUTOMATON_SIZE = 1 << 21


class Hits(NamedTuple):
    sentence: np.ndarray
    start: np.ndarray  # in the page
    end: np.ndarray
    rating: np.ndarray  # see `edges.rate`

    def take(self, rows: np.ndarray) -> "Hits":
        return Hits(*(column[rows] for column in self))

    @classmethod
    def concatenate(cls, parts: "list[Hits]") -> "Hits":
        return cls(*map(np.concatenate, zip(cls(*np.zeros((4, 0), np.int64)), *parts, strict=True)))


# Given the texts to search, it returns sentence numbers and the starts of their occurrences.
Finder = Callable[[list[bytes]], tuple[np.ndarray, np.ndarray]]


def search(pages: list[bytes], page_of: np.ndarray, sentences: list[bytes], mode: str) -> Hits:
    """Sentence `n` is looked for on page `page_of[n]`, which must ascend.

    The mode is "first" (the first verbatim occurrence, unrated), "verbatim" or "folded". The last two leave out
    hits inside a word.
    """
    needles = np.array(fold(sentences).texts() if mode == "folded" else sentences, object)
    lengths = np.fromiter(map(len, needles), np.int64, len(needles))
    sizes, counts = np.fromiter(map(len, pages), np.int64, len(pages)), np.bincount(page_of, minlength=len(pages))
    # Depends on nothing but the page, so that results do not change with the batch around it.
    most = np.clip(500_000 // np.maximum(counts, 1), 4, 256) if mode != "first" else np.ones_like(counts)
    heavy = (sizes > WINDOW) | ((sizes > WINDOW // 4) & (sizes * counts > AUTOMATON_FROM))
    parts = []
    light = np.flatnonzero(~heavy[page_of] & (lengths > 0))
    for part in stretches(most[page_of[light]], 2_000_000):
        rows = light[part]
        used, text_of = np.unique(page_of[rows], return_inverse=True)
        find = _one_by_one(needles[rows], text_of, most[page_of[rows]])
        hits = _hits([pages[page] for page in used], text_of, lengths[rows], find, mode)
        parts.append(hits._replace(sentence=rows[hits.sentence]))
    for page in np.flatnonzero(heavy & (counts > 0)):
        all_rows = np.flatnonzero((page_of == page) & (lengths > 0))
        for part in stretches(lengths[all_rows], AUTOMATON_SIZE):
            rows = all_rows[part]
            hits = _hits_in_windows(pages[page], needles[rows], lengths[rows], int(most[page]), mode)
            parts.append(hits._replace(sentence=rows[hits.sentence]))
    return Hits.concatenate(parts)


def _hits(texts: list[bytes], text_of: np.ndarray, lengths: np.ndarray, find: Finder, mode: str) -> Hits:
    folded = fold(texts) if mode == "folded" else None
    sentence, start = find(folded.texts() if folded else texts)
    if mode == "first":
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
        needle, start = found[_earliest(found[:, 0], found[:, 1], most), :2].T
        return rows[expand((np.cumsum(counts) - counts)[needle], counts[needle])], np.repeat(start, counts[needle])

    return find


def _earliest(sentence: np.ndarray, start: np.ndarray, most: int) -> np.ndarray:
    """The rows of the first `most` hits of each sentence."""
    order = np.lexsort((start, sentence))
    return order[ranks_within(sentence[order]) < most]


def _hits_in_windows(page: bytes, needles: np.ndarray, lengths: np.ndarray, most: int, mode: str) -> Hits:
    text_of = np.zeros(len(needles), np.int64)
    few = len(needles) * min(len(page), WINDOW) <= AUTOMATON_FROM
    find = _one_by_one(needles, text_of, text_of + most) if few else _all_at_once(needles, most)
    hits = Hits.concatenate([])
    for low, start, end, high in _windows(page):
        more = _hits([page[low:high]], text_of, lengths, find, mode)
        more = more._replace(start=more.start + low, end=more.end + low)
        hits = Hits.concatenate([hits, more.take(np.flatnonzero((more.start >= start) & (more.start < end)))])
        if len(hits.start) > 2 * most * len(needles):
            hits = hits.take(_earliest(hits.sentence, hits.start, most))
    return hits.take(_earliest(hits.sentence, hits.start, most))


def _windows(page: bytes) -> Iterator[tuple[int, int, int, int]]:
    """Each window owns the hits that start in its middle part, and sees enough on both sides to judge them."""

    def boundary(position: int) -> int:
        position = min(max(position, 0), len(page))
        while position < len(page) and page[position] & 0xC0 == 0x80:
            position += 1
        return position

    for start in range(0, len(page), WINDOW):
        yield boundary(start - 256), start, start + WINDOW, boundary(start + WINDOW + OVERLAP)
