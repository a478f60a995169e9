"""The aligner: what it has learned of a corpus, and how it links the sentences of pages with that."""

from dataclasses import dataclass

import numpy as np

from paracrawl_builder.core.groups import bounds_of, expand, owners_of
from paracrawl_builder.store.align.bands import Band, bands
from paracrawl_builder.store.align.habits import LONGEST_SIDE, MOVES, Habits
from paracrawl_builder.store.align.lattice import IMPOSSIBLE, Lattice, Likelihoods
from paracrawl_builder.store.align.lexicon import Lexicon, learn_lexicons
from paracrawl_builder.store.align.links import Links
from paracrawl_builder.store.align.split import Ending, Sentences
from paracrawl_builder.store.align.word_evidence import WordEvidence

WORD_WEIGHT = 0.4  # of each direction
LARGEST_LINK = 6  # sentences of a side. One that is larger than any move joins some whose own ends are in doubt.
HIGHEST_SCORE = 0.999  # only a known match has 1


@dataclass(frozen=True)
class Aligner:
    lexicons: tuple[Lexicon, Lexicon]  # from each side to the other
    habits: Habits

    @classmethod
    def taught_by(cls, sides: list[Sentences], links: Links) -> "Aligner":
        pairs = [
            side.stems.of_spans(first, end) for side, first, end in zip(sides, links.first, links.end, strict=True)
        ]
        return cls(learn_lexicons(pairs, [side.stems.values for side in sides]), Habits.of(sides, links))

    def align(self, sides: list[Sentences]) -> tuple[Links, np.ndarray]:
        """The links, with the known matches; and for each what its words say for it."""
        (source, target), (forth, back), parts = sides, self.lexicons, [Links.of_matches(sides)]
        if not (len(source) and len(target)):
            return parts[0], np.zeros(0)
        words = [WordEvidence.of(target, source, back, forth), WordEvidence.of(source, target, forth, back)]
        counts = range(1, LONGEST_SIDE + 1)
        spans = [[self.habits.of_side(side, number, count) for count in counts] for number, side in enumerate(sides)]
        for lattice in map(Lattice, bands(source, target, forth)):
            scores = self._scores(lattice, sides, spans) + WORD_WEIGHT * _of_words(lattice, words)
            likely = lattice.likelihoods(MOVES, np.maximum(scores, IMPOSSIBLE), self.habits.turns)
            parts.append(_sure_links(lattice, likely))
        links = Links.in_order(parts)
        return links, WORD_WEIGHT * (_of_links(links, 0, words[0]) + _of_links(links, 1, words[1]))

    def _scores(
        self, lattice: Lattice, sides: list[Sentences], spans: list[list[tuple[np.ndarray, np.ndarray]]]
    ) -> np.ndarray:
        """For each move and the cell that it leads to, without the words."""
        source, target = (
            [[column[points] for column in span] for span in own]
            for own, points in zip(spans, lattice.points, strict=True)
        )
        endings = [
            side.ending[points - 1] % Ending.BEFORE_LOWER_CASE
            for side, points in zip(sides, lattice.points, strict=True)
        ]
        scores = np.empty((len(MOVES), len(lattice.row)), np.float32)
        for row, (down, right) in enumerate(MOVES):
            (source_length, of_source), (target_length, of_target) = source[down - 1], target[right - 1]
            scores[row] = self.habits.of_lengths(source_length, target_length) + of_source + of_target
        scores += self.habits.link_shares[:, None].astype(np.float32)
        return scores + self.habits.at_end[endings[0], endings[1]].astype(np.float32)


def _of_words(lattice: Lattice, words: list[WordEvidence]) -> np.ndarray:
    """For each move and the cell that it leads to: what the words of all its sentences say."""
    scores = np.zeros((len(MOVES), len(lattice.row)), np.float32)
    for side, (made, low, high) in enumerate(_within_reach(lattice.band)):
        table = np.pad(words[side].table(made, low, high, LONGEST_SIDE), ((0, 0), (0, 1)), constant_values=-np.inf)
        origin = bounds_of(high - low)[:-1] - low
        given, number = lattice.points[1 - side] - 1, np.searchsorted(made, lattice.points[side] - 1)
        for back in range(LONGEST_SIDE):
            own = np.clip(number - back, 0, len(made) - 1)
            entry = np.where((given >= low[own]) & (given < high[own]), origin[own] + given, -1)
            for row, move in enumerate(MOVES):
                if back < move[side]:
                    scores[row] += table[move[1 - side] - 1].take(entry)
    return scores


def _of_links(links: Links, side: int, words: WordEvidence) -> np.ndarray:
    link, widths = owners_of(links.sizes[side]), np.repeat(links.sizes[1 - side], links.sizes[side])
    made, low = expand(links.first[side], links.sizes[side]), links.first[1 - side, link]
    table = words.table(made, low, low + widths, widths.max(initial=1))
    return np.bincount(link, table[widths - 1, bounds_of(widths)[1:] - 1], len(links.score))


def _within_reach(band: Band) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each side: its sentences in the band, and for each the range of the other side's that it may be linked to."""
    last_rows = bounds_of(band.sizes)[1:] - 1
    rows = np.delete(np.arange(len(band.low)), last_rows)  # each is that of the sentence after its point
    source, low, high = band.source[rows], band.low[rows], band.high[rows + 1]
    first_target, last_target = band.low[last_rows - band.sizes + 1], band.high[last_rows]
    target = expand(first_target, last_target - first_target)
    first, end = source[np.searchsorted(high, target, "right")], source[np.searchsorted(low, target, "right") - 1] + 1
    return [(source, low, high), (target, first, end)]


def _sure_links(lattice: Lattice, likely: Likelihoods) -> Links:
    """Points that are likelier than not never cross. What lies between two is a link, unless some of it is skipped."""
    cells = np.flatnonzero(likely.of_cells > 0.501)
    points = np.stack([each[cells] for each in lattice.points])
    first, end = points[:, :-1], points[:, 1:]
    score = np.minimum(likely.of_cells[cells[:-1]], likely.of_cells[cells[1:]])
    is_possible = (np.diff(lattice.stretch[cells]) == 0) & ((end > first) & (end - first <= LARGEST_LINK)).all(axis=0)
    links = Links(first, end, score, np.full(len(score), -1)).take(is_possible)
    for side, sizes in enumerate(links.sizes):
        skipped = np.bincount(lattice.points[side], likely.of_skips[side])[1:]  # by sentence
        np.minimum.at(links.score, owners_of(sizes), 1 - skipped[expand(links.first[side], sizes)])
    return links._replace(score=np.minimum(links.score, HIGHEST_SCORE).round(3)).take(links.score > 0.5)
