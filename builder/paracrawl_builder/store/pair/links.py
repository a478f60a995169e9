"""A link is a unit with one match on each of two pages that translate each other."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import bytes_of, columns_of, numbers_in
from paracrawl_builder.core.groups import equal_range, mixed, owners_of, ranks_in, stretches
from paracrawl_builder.core.text.characters import is_continuation
from paracrawl_builder.engine import Job, KeyRange, Runner, Runs
from paracrawl_builder.names import SIDES
from paracrawl_builder.store.outcomes import Outcome, outcomes_of
from paracrawl_builder.store.pages import PageStep, group_parts
from paracrawl_builder.store.pair.votes import find_candidates
from paracrawl_builder.store.store import Corpus

MOST_VERSIONS = 3  # of one URL in the crawl
UNPAIRED = "no two pages that translate each other"
_CANDIDATE_SIZE, _LINK_SIZE = 40, 300  # bytes; the latter with both placements
_COUNTED_AT_ONCE = 4 << 20  # bytes of text


@dataclass(frozen=True)
class Links:
    candidates: Runs
    placements: tuple[Runs, ...]  # for each side, by unit

    @classmethod
    def find(cls, corpus: Corpus, runner: Runner) -> "Links":
        candidates = find_candidates(corpus.units, runner)
        groups = [group_parts(parts, runner.budget, share=2) for parts in corpus.pages]
        done = runner.map_groups("place sentences", {side: list(map(PlaceMatches, groups[side])) for side in (0, 1)})
        return cls(candidates, tuple(map(Runs.of, done.values())))

    @property
    def size(self) -> int:
        return self.candidates.size + sum(each.size for each in self.placements)

    def read(self, units: KeyRange, limit: int) -> Iterator[pa.RecordBatch]:
        """The links of these units, in no order: the candidates' columns, and the placements' with a side's name."""
        at_once = max(limit // _LINK_SIZE, 1)
        for candidates in self.candidates.read(units, at_once * _CANDIDATE_SIZE, ordered=False):
            source, target = (_Placed.of(candidates, SIDES[side], self.placements[side]) for side in (0, 1))
            counts = source.counts * target.counts  # every version of one page, with every version of the other
            for part in stretches(counts, at_once):
                if len(rows := part.start + owners_of(counts[part])):
                    versions = np.divmod(ranks_in(counts[part]), target.counts[rows])
                    columns = source.columns(rows, versions[0]) | target.columns(rows, versions[1])
                    yield pa.record_batch(columns_of(candidates.take(rows)) | columns)

    def outcomes(self, side: int, units: KeyRange) -> np.ndarray:
        """How far each unit's side came on any page; NO_URL if it came to none."""
        outcomes = np.full(units.end - units.start, Outcome.NO_URL, np.int8)
        for piece in self.placements[side].pieces(units):
            unit, found, start = numbers_in(piece, "key", "found", "start")
            np.maximum.at(outcomes, unit - units.start, outcomes_of(found, start))
        return outcomes


@dataclass(frozen=True)
class _Placed:
    """One side's placements of some candidates. Only their numbers are held: a unit may stand on millions of pages."""

    side: str
    runs: Runs
    units: KeyRange
    numbers: np.ndarray  # of rows among those of the units, by candidate and place
    first: np.ndarray  # in `numbers`, for each candidate
    counts: np.ndarray

    @classmethod
    def of(cls, candidates: pa.RecordBatch, side: str, runs: Runs) -> "_Placed":
        wanted, units = (
            mixed(*numbers_in(candidates, "key", f"{side}_key")),
            KeyRange.around(candidates["key"].to_numpy()),
        )
        found, seen = [np.zeros((3, 0), np.int64)], 0
        for piece in runs.pieces(units):
            rows = np.flatnonzero(piece["start"].to_numpy() >= 0)
            found.append(np.stack([_unit_and_url(piece)[rows], piece["place"].to_numpy()[rows], seen + rows]))
            seen += len(piece)
        key, place, numbers = np.concatenate(found, axis=1)
        order = np.lexsort((place, key))
        first, counts = equal_range(wanted, key[order])
        return cls(side, runs, units, numbers[order], first, np.minimum(counts, MOST_VERSIONS))

    def columns(self, candidates: np.ndarray, versions: np.ndarray) -> dict[str, pa.Array]:
        numbers, places = np.unique(self.numbers[self.first[candidates] + versions], return_inverse=True)
        taken, seen = [], 0
        for piece in self.runs.pieces(self.units):
            low, high = np.searchsorted(numbers, [seen, seen + len(piece)])
            taken.append(piece.drop_columns(["key", "url_key"]).take(numbers[low:high] - seen))
            seen += len(piece)
        rows = pa.concat_batches(taken).take(places)
        return {f"{self.side}_{name}": column for name, column in columns_of(rows).items()}


def _unit_and_url(placements: pa.RecordBatch) -> np.ndarray:
    return mixed(*numbers_in(placements, "key", "url_key"))


@dataclass(frozen=True)
class PlaceMatches(PageStep[None]):
    """Runs by unit of each match with its page's URL, and its place in characters and in lines."""

    def run(self, job: Job) -> None:
        with job.runs() as runs:
            for part in self.parts:
                for pages, matches in part.read():
                    page = matches["page"].to_numpy()
                    columns = {
                        "key": matches["unit"],
                        "url_key": pages["key"].take(page),
                        "url": pages["url"].take(page),
                        "place": part.places(matches),
                        **{name: matches[name] for name in ("start", "end", "found")},
                    }
                    runs.add(columns | _characters_and_lines(pages["text"], matches))


def _characters_and_lines(texts: pa.Array, matches: pa.RecordBatch) -> dict[str, np.ndarray]:
    data, bounds = bytes_of(texts)
    page, start, end = numbers_in(matches, "page", "start", "end")
    positions = bounds[page] + np.stack([np.zeros_like(start), np.maximum(start, 0), np.maximum(end, 0)])
    lines, characters = np.zeros_like(positions), positions.copy()
    for first in range(0, len(data), _COUNTED_AT_ONCE):
        text = np.frombuffer(data[first : first + _COUNTED_AT_ONCE], np.uint8)
        lines += np.searchsorted(np.flatnonzero(text == ord("\n")), positions - first)
        characters -= np.searchsorted(np.flatnonzero(is_continuation(text)), positions - first)
    from_page_start = [(counts[edge] - counts[0]).astype(np.int32) for counts in (characters, lines) for edge in (1, 2)]
    return dict(zip(("first_character", "end_character", "line", "last_line"), from_page_start, strict=True))
