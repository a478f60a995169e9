"""A link is a unit with one match on each of two pages that translate each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import bytes_of, columns_of, numbers_in
from paracrawl_builder.core.groups import equal_range, is_among, mixed, owners_of, ranks_in, stretches
from paracrawl_builder.core.text.characters import is_continuation
from paracrawl_builder.engine import Job, KeyRange, Runner, Runs
from paracrawl_builder.names import SIDES
from paracrawl_builder.store.outcomes import Outcome, outcomes_of
from paracrawl_builder.store.pages import PageStep, group_parts
from paracrawl_builder.store.pair.votes import find_candidates
from paracrawl_builder.store.store import Corpus

MOST_VERSIONS = 3  # of one URL in the crawl
UNPAIRED = "no two pages that translate each other"
_AT_ONCE = 50_000  # links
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
        # In the order of the units, so that each batch goes through the placements of its own units alone.
        batches = self.candidates.read(units, at_once * _CANDIDATE_SIZE)
        for candidates in (batch.slice(first, at_once) for batch in batches for first in range(0, len(batch), at_once)):
            own_units = KeyRange.around(candidates["key"].to_numpy())
            source, target = (self._placed(candidates, side, own_units) for side in (0, 1))
            if source is None or target is None:
                continue
            counts = source.counts * target.counts  # every version of one page, with every version of the other
            for part in stretches(counts, _AT_ONCE):
                rows = part.start + owners_of(counts[part])
                versions = np.divmod(ranks_in(counts[part]), target.counts[rows])
                columns = columns_of(candidates.take(rows))
                for side, placed, version in zip(SIDES, (source, target), versions, strict=True):
                    taken = placed.rows.take(placed.first[rows] + version).drop_columns(["key", "url_key"])
                    columns |= {f"{side}_{name}": column for name, column in columns_of(taken).items()}
                if len(rows):
                    yield pa.record_batch(columns)

    def outcomes(self, side: int, units: KeyRange) -> np.ndarray:
        """How far each unit's side came on any page; NO_URL if it came to none."""
        outcomes = np.full(units.end - units.start, Outcome.NO_URL, np.int8)
        for piece in self.placements[side].pieces(units):
            unit, found, start = numbers_in(piece, "key", "found", "start")
            np.maximum.at(outcomes, unit - units.start, outcomes_of(found, start))
        return outcomes

    def _placed(self, candidates: pa.RecordBatch, side: int, units: KeyRange) -> "_Placed | None":
        wanted = mixed(*numbers_in(candidates, "key", f"{SIDES[side]}_key"))
        ascending, found = np.sort(wanted), []
        for piece in self.placements[side].pieces(units):
            found.append(piece.filter(is_among(_unit_and_url(piece), ascending) & (piece["start"].to_numpy() >= 0)))
        if not found:
            return None
        rows = pa.concat_batches(found)
        rows = rows.take(np.lexsort((rows["place"].to_numpy(), _unit_and_url(rows))))
        first, counts = equal_range(wanted, _unit_and_url(rows))
        return _Placed(rows, first, np.minimum(counts, MOST_VERSIONS))


class _Placed(NamedTuple):
    rows: pa.RecordBatch
    first: np.ndarray  # for each candidate
    counts: np.ndarray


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
