"""A link is a unit with one match on each of two pages that translate each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from paracrawl_builder.files.batches import bytes_of, is_among, ranks_within, regrouped, stretches
from paracrawl_builder.index.tmx_units import SIDES
from paracrawl_builder.pairing.votes import find_candidates
from paracrawl_builder.store.pages import MatchedPart, group_parts
from paracrawl_builder.store.store import Corpus
from paracrawl_builder.tasks.runner import Runner
from paracrawl_builder.tasks.shuffle import Runs, RunWriter, mixed
from paracrawl_builder.tasks.task import Job, Task

MOST_VERSIONS = 3  # of one URL in the crawl
_AT_ONCE = 50_000


@dataclass(frozen=True)
class Links:
    candidates: Runs
    placements: tuple[Runs, ...]  # for each side, by unit

    @classmethod
    def find(cls, corpus: Corpus, scratch: Path, runner: Runner) -> "Links":
        candidates, budget = find_candidates(corpus.units, scratch, runner), runner.budget
        tasks = [
            [
                Task(scratch / f"places-{side}-{n}", _place, (group, budget.buffer))
                for n, group in enumerate(group_parts(parts, budget.tasks(sum(p.weight for p in parts), share=2)))
            ]
            for side, parts in enumerate(corpus.sides)
        ]
        done = runner.run("place sentences", tasks[0] + tasks[1])
        return cls(candidates, (Runs.of(done[: len(tasks[0])]), Runs.of(done[len(tasks[0]) :])))

    @property
    def size(self) -> int:
        return self.candidates.size + sum(each.size for each in self.placements)

    def read(self, start: int, end: int) -> Iterator[pa.RecordBatch]:
        """The links of these units, in no order: the candidates' columns, and the placements' with a side's name."""
        for candidates in regrouped(_slices(self.candidates.pieces(start, end)), 40 * _AT_ONCE):
            source, target = (self._placed(candidates, side, start, end) for side in (0, 1))
            if source is None or target is None:
                continue
            counts = source.counts * target.counts
            for part in stretches(counts, _AT_ONCE):
                rows = np.repeat(np.arange(len(counts))[part], counts[part])
                of_source, of_target = np.divmod(ranks_within(rows), target.counts[rows])
                columns = dict(zip(candidates.schema.names, candidates.take(rows).columns, strict=True))
                for side, placed, version in zip(SIDES, (source, target), (of_source, of_target), strict=True):
                    taken = placed.rows.take(placed.first[rows] + version).drop_columns(["key", "url_key"])
                    columns |= {f"{side}_{name}": taken[name] for name in taken.schema.names}
                if len(rows):
                    yield pa.record_batch(columns)

    def _placed(self, candidates: pa.RecordBatch, side: int, start: int, end: int) -> "_Placed | None":
        wanted = mixed(candidates["key"].to_numpy(), candidates[f"{SIDES[side]}_key"].to_numpy())
        ascending, found = np.sort(wanted), []
        for piece in self.placements[side].pieces(start, end):
            found.append(piece.filter(is_among(_visits(piece), ascending) & (piece["start"].to_numpy() >= 0)))
        if not found:
            return None
        rows = pa.concat_batches(found)
        rows = rows.take(np.lexsort((rows["place"].to_numpy(), _visits(rows))))
        first, last = (np.searchsorted(_visits(rows), wanted, edge) for edge in ("left", "right"))
        return _Placed(rows, first, np.minimum(last - first, MOST_VERSIONS))


@dataclass(frozen=True)
class _Placed:
    rows: pa.RecordBatch
    first: np.ndarray  # for each candidate
    counts: np.ndarray


def _visits(placements: pa.RecordBatch) -> np.ndarray:
    return mixed(placements["key"].to_numpy(), placements["url_key"].to_numpy())


def _slices(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    return (batch.slice(first, _AT_ONCE) for batch in batches for first in range(0, batch.num_rows, _AT_ONCE))


def _place(job: Job, parts: Sequence[MatchedPart], limit: int) -> None:
    """Each match with its page's URL, and its place in characters and in lines."""
    with RunWriter(job.folder, limit) as runs:
        for part in parts:
            for pages, matches in part.read():
                data, bounds = bytes_of(pages["text"])
                text, page = np.frombuffer(data, np.uint8), matches["page"].to_numpy()
                low = bounds[page]
                edges = np.stack([low, *(low + np.maximum(matches[name].to_numpy(), 0) for name in ("start", "end"))])
                lines, inner = np.zeros((2, *edges.shape), np.int64)
                for first in range(0, len(text), 1 << 22):
                    some = text[first : first + (1 << 22)]
                    lines += np.searchsorted(np.flatnonzero(some == 10), edges - first)
                    inner += np.searchsorted(np.flatnonzero(some & 0xC0 == 0x80), edges - first)
                characters, lines = (each[1:] - each[0] for each in (edges - inner, lines))
                columns = {
                    "key": matches["unit"],
                    "url_key": pages["key"].take(page),
                    "url": pages["url"].take(page),
                    "place": part.places(matches),
                    **{name: matches[name] for name in ("start", "end", "found")},
                    "first_character": characters[0].astype(np.int32),
                    "end_character": characters[1].astype(np.int32),
                    "line": lines[0].astype(np.int32),
                    "last_line": lines[1].astype(np.int32),
                }
                runs.add(pa.record_batch(columns))
