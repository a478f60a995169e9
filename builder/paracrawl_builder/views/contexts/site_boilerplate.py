"""Lines that stand on many pages of one host: its menus, headers and footers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import bytes_of, hashes_of, numbers_in, positions_of, strings_from
from paracrawl_builder.core.groups import Groups, is_among, mixed, ranks_within
from paracrawl_builder.core.options import Option, whole
from paracrawl_builder.core.text.urls import hosts_of, normal_urls
from paracrawl_builder.engine import Job, KeyRange, Runner, Runs, Step, key_ranges
from paracrawl_builder.engine.shuffle import Cursor
from paracrawl_builder.store.pages import MatchedPart, PageStep, group_parts

SITE_BOILERPLATE = Option(
    "site_boilerplate", whole(2, 1000), None, "drop lines that stand on N or more pages of a host"
)
_LINES_AT_ONCE = 100_000


def find_repeated(pages: Sequence[MatchedPart], least: int, runner: Runner) -> Runs:
    """Runs of (place, start, end): the lines of each page that at least `least` URLs of its host have."""
    listed = runner.map("list lines", [ListLines(parts, least) for parts in group_parts(pages, runner.budget)])
    lines, evidence = Runs.of(listed, "lines"), Runs.of(listed, "evidence")
    ranges = key_ranges(runner.budget.tasks(lines.size))
    return Runs.of(runner.map("find boilerplate", [FindRepeated(lines, evidence, keys, least) for keys in ranges]))


def repeated_lines(repeated: Cursor, places: np.ndarray, page: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Starts and ends of the repeated lines of these pages (by ascending place, and by row), in their batch's text."""
    found = [np.zeros((2, 0), np.int64)]
    for lines in repeated.take_all(KeyRange.around(places).end):
        keys = lines["key"].to_numpy()
        here = is_among(keys, places)
        origin = bounds[page[np.searchsorted(places, keys[here])]]
        found.append(origin + np.stack([lines["start"].to_numpy()[here], lines["end"].to_numpy()[here]]))
    return np.sort(np.concatenate(found, axis=1))


@dataclass(frozen=True)
class ListLines(PageStep[None]):
    """Runs by a hash of host and line: of where each line stands, and of enough of its URLs to judge it."""

    least: int

    def run(self, job: Job) -> None:
        with job.runs("lines", share=2) as lines, job.runs("evidence", share=2) as evidence:
            for pages, places in chain.from_iterable(part.own_pages() for part in self.parts):
                hosts = hashes_of(hosts_of(normal_urls(pages["url"])))
                data, bounds = bytes_of(pages["text"])
                all_cuts = np.union1d(bounds, positions_of("\n", data) + 1)
                for first in range(0, len(all_cuts) - 1, _LINES_AT_ONCE):
                    cuts = all_cuts[first : first + _LINES_AT_ONCE + 1]
                    page = np.searchsorted(bounds, cuts[:-1], "right") - 1
                    texts = pc.ascii_rtrim(strings_from(data, cuts), "\n")
                    key, url = mixed(hosts[page], hashes_of(texts)), pages["key"].to_numpy()[page]
                    start, end = cuts[:-1] - bounds[page], cuts[1:] - bounds[page]
                    lines.add({"key": key, "place": places[page], "start": start, "end": end})
                    witnesses = _witnesses(key, url, self.least)
                    evidence.add({"key": key[witnesses], "url": url[witnesses]})


def _witnesses(key: np.ndarray, url: np.ndarray, least: int) -> np.ndarray:
    """The rows of at most `least` distinct URLs for each line, by key."""
    rows = Groups(key, url).firsts
    return rows[ranks_within(key[rows]) < least]


@dataclass(frozen=True)
class FindRepeated(Step[None]):
    lines: Runs
    evidence: Runs
    keys: KeyRange
    least: int

    def run(self, job: Job) -> None:
        with job.runs() as runs:
            for batch in self.evidence.read(self.keys, job.limit, ordered=False):
                key, url = numbers_in(batch, "key", "url")
                key = key[_witnesses(key, url, self.least)]
                common = key[ranks_within(key) == self.least - 1]
                for piece in self.lines.pieces(KeyRange.around(key)):
                    piece = piece.filter(is_among(piece["key"].to_numpy(), common))
                    runs.add({"key": piece["place"], "start": piece["start"], "end": piece["end"]})
