"""Lines that stand on many pages of one host: its menus, headers and footers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.files.batches import bytes_of, group_bounds, hashes_of, is_among, ranks_within, strings_from
from paracrawl_builder.index.urls import hosts_of, normalized
from paracrawl_builder.store.pages import MatchedPart, group_parts
from paracrawl_builder.tasks.runner import Runner
from paracrawl_builder.tasks.shuffle import Runs, RunWriter, key_ranges, mixed
from paracrawl_builder.tasks.task import Job, Task

_LINES_AT_ONCE = 100_000


def find_repeated(parts: Sequence[MatchedPart], least: int, scratch: Path, runner: Runner) -> Runs:
    """Runs of (place, start, end): the lines of each page that at least `least` URLs of its host have."""
    limit = runner.budget.buffer
    groups = group_parts(parts, runner.budget.tasks(sum(part.weight for part in parts)))
    tasks = [Task(scratch / f"lines-{n}", _list_lines, (group, least, limit)) for n, group in enumerate(groups)]
    listed = runner.run("list lines", tasks)
    lines, evidence = Runs.of(listed), Runs.of(listed, "evidence")
    ranges = enumerate(key_ranges(runner.budget.tasks(lines.size)))
    tasks = [Task(scratch / f"repeated-{n}", _judge, (lines, evidence, *keys, least, limit)) for n, keys in ranges]
    return Runs.of(runner.run("find boilerplate", tasks))


def repeated_lines(repeated: Runs, places: np.ndarray, page: np.ndarray, bounds: np.ndarray, limit: int) -> np.ndarray:
    """Starts and ends of the repeated lines of these pages (by ascending place, and by row), in their batch's text."""
    found = [np.zeros((2, 0), np.int64)]
    for lines in repeated.read(int(places[0]), int(places[-1]) + 1, limit):
        keys = lines["key"].to_numpy()
        here = is_among(keys, places)
        origin = bounds[page[np.searchsorted(places, keys[here])]]
        found.append(origin + np.stack([lines["start"].to_numpy()[here], lines["end"].to_numpy()[here]]))
    return np.sort(np.concatenate(found, axis=1))


def _list_lines(job: Job, parts: Sequence[MatchedPart], least: int, limit: int) -> None:
    with RunWriter(job.folder, limit // 2) as runs, RunWriter(job.folder, limit // 2, "evidence") as evidence:
        for part in parts:
            for pages, matches in part.read():
                # Only this pair's pages count, so that the result does not depend on what was scanned with it.
                rows, first = np.unique(matches["page"].to_numpy(), return_index=True)
                places, pages = part.places(matches)[first], pages.take(rows)
                hosts = hashes_of(hosts_of(normalized(pages["url"])))
                data, bounds = bytes_of(pages["text"])
                cuts = np.union1d(bounds, np.flatnonzero(np.frombuffer(data, np.uint8) == 10) + 1)
                for first_line in range(0, len(cuts) - 1, _LINES_AT_ONCE):
                    some = cuts[first_line : first_line + _LINES_AT_ONCE + 1]
                    page = np.searchsorted(bounds, some[:-1], "right") - 1
                    texts = pc.ascii_rtrim(strings_from(data, some), "\n")
                    key, url = mixed(hosts[page], hashes_of(texts)), pages["key"].to_numpy()[page]
                    spans = {"start": some[:-1] - bounds[page], "end": some[1:] - bounds[page]}
                    runs.add(pa.record_batch({"key": key, "place": places[page], **spans}))
                    witnesses = _witnesses(key, url, least)
                    evidence.add(pa.record_batch({"key": key[witnesses], "url": url[witnesses]}))


def _witnesses(key: np.ndarray, url: np.ndarray, least: int) -> np.ndarray:
    """The rows of at most `least` distinct URLs for each line, by key."""
    rows = np.lexsort((url, key))
    rows = rows[group_bounds(key[rows], url[rows])[:-1]]
    return rows[ranks_within(key[rows]) < least]


def _judge(job: Job, lines: Runs, evidence: Runs, start: int, end: int, least: int, limit: int) -> None:
    with RunWriter(job.folder, limit) as runs:
        for batch in evidence.read(start, end, limit, ordered=False):
            key = batch["key"].to_numpy()
            key = key[_witnesses(key, batch["url"].to_numpy(), least)]
            common = key[ranks_within(key) == least - 1]
            for piece in lines.pieces(int(key[0]), int(key[-1]) + 1):
                piece = piece.filter(is_among(piece["key"].to_numpy(), common))
                runs.add(piece.select(["place", "start", "end"]).rename_columns(["key", "start", "end"]))
