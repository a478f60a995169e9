"""Aligned sentences from the paracrawl-benchmark files: page pairs in one file, sentence pairs in another."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.files.batches import bounds_of, group_bounds, hashes_of, numbers_of, regrouped, values_of
from paracrawl_builder.files.lines import MAX_LINE, Lines, read_lines
from paracrawl_builder.files.source import Source
from paracrawl_builder.filters.language import leads
from paracrawl_builder.index.tmx_units import SIDES
from paracrawl_builder.names import Pair
from paracrawl_builder.paragraphs.benchmark_layout import BenchmarkFiles
from paracrawl_builder.paragraphs.extract import SENTENCE_PAIRS
from paracrawl_builder.scan.records import BAD_BASE64, MAX_PAGE_LINE, DamagedPage, decoded_page
from paracrawl_builder.tasks.runner import Runner
from paracrawl_builder.tasks.shuffle import Runs, RunWriter, mixed
from paracrawl_builder.tasks.tally import KEPT, Tally
from paracrawl_builder.tasks.task import Job, Task

PAGE_PAIRS, ALIGNMENTS = ("aligned-docs lines",), ("vecalign lines",)  # ledgers
MALFORMED = "too few columns, too long or not UTF-8"
NO_PAGES, NOT_ON_PAGE, UNALIGNED = "page pair missing or damaged", "not on the page", "unaligned"
_SAMPLE = 300


@dataclass(frozen=True)
class BenchmarkSentences:
    pages: Runs
    alignments: Runs
    swapped: bool  # the files have the target language first
    tally: Tally

    @classmethod
    def find(
        cls, files: BenchmarkFiles, pair: Pair, max_damaged: float, scratch: Path, runner: Runner
    ) -> "BenchmarkSentences":
        limit = runner.budget.buffer_for(sum(file.size for file in files.pages + files.alignments))
        tasks = [
            Task(scratch / f"pages-{n}", _route_pages, (file, n, limit), file.size)
            for n, file in enumerate(files.pages)
        ]
        tasks += [
            Task(scratch / f"pairs-{n}", _route_pairs, (file, n, limit), file.size)
            for n, file in enumerate(files.alignments)
        ]
        *done, order = runner.run("read alignments", [*tasks, Task(scratch / "order", _is_swapped, (files, pair))])
        for file, each in zip(files.pages + files.alignments, done, strict=True):
            ledger = PAGE_PAIRS if file in files.pages else ALIGNMENTS
            each.tally.check_damage(ledger, [MALFORMED, BAD_BASE64], max_damaged, file.location)
        pages, alignments = Runs.of(done[: len(files.pages)]), Runs.of(done[len(files.pages) :])
        return cls(pages, alignments, order.value, Tally.sum(each.tally for each in done))

    @property
    def size(self) -> int:
        return self.pages.size + self.alignments.size

    def read(self, job: Job, start: int, end: int, limit: int) -> Iterator[pa.RecordBatch]:
        share = self.alignments.size / max(self.size, 1)
        for batch in self.alignments.read(start, end, int(limit * share / 2) + 1, ordered=False):
            keys = batch["key"].to_numpy()
            versions = defaultdict(list)
            for pages in self.pages.read(int(keys.min()), int(keys.max()) + 1, limit, ordered=False):
                for row in np.argsort(pages["line"].to_numpy()).tolist():
                    versions[pages["key"][row].as_py()].append((pages["first"][row], pages["second"][row]))
            batch = batch.take(np.lexsort((batch["line"].to_numpy(), keys)))
            yield from self._located(batch, versions, job.tally)

    def _located(self, groups: pa.RecordBatch, versions: dict[int, list], tally: Tally) -> Iterator[pa.RecordBatch]:
        """A row of `groups` holds consecutive lines of one URL pair. Rows that continue each other are one document."""
        key, line, counts = (
            groups["key"].to_numpy(),
            groups["line"].to_numpy(),
            numbers_of(pc.list_value_length(groups["first"])),
        )
        starts = group_bounds(key, line - bounds_of(counts)[:-1])
        bounds = bounds_of(counts)[starts].tolist()
        sentences = [groups[name].flatten() for name in ("first", "second")]
        needles = [values_of(each) for each in sentences]
        places: list[list[int]] = [[], []]
        for document, (low, high) in zip(key[starts[:-1]].tolist(), pairwise(bounds), strict=True):
            for number, found in enumerate(
                _best_places(versions.get(document, []), [each[low:high] for each in needles])
            ):
                places[number] += found
        arrays = [np.array(each, np.int64).reshape(-1, 3).T for each in places]
        lengths = [numbers_of(pc.binary_length(each)) for each in sentences]
        worst, empty = np.minimum(arrays[0][0], arrays[1][0]), np.minimum(*lengths) == 0
        for reason, lost in (
            (UNALIGNED, empty),
            (NO_PAGES, ~empty & (worst == -2)),
            (NOT_ON_PAGE, ~empty & (worst == -1)),
        ):
            tally.count(SENTENCE_PAIRS, reason, lost.sum())
        rows = np.flatnonzero(~empty & (worst >= 0))
        group = np.repeat(np.arange(len(counts)), counts)[rows]
        columns = {"key": np.repeat(mixed(key[starts[:-1]], line[starts[:-1]]), np.diff(bounds))[rows]}
        for number, side in enumerate(SIDES[::-1] if self.swapped else SIDES):
            start, first_line, last_line = arrays[number][:, rows]
            columns |= {side: sentences[number].take(rows), f"{side}_url": groups[f"url_{number}"].take(group)}
            columns |= {f"{side}_start": start, f"{side}_end": start + lengths[number][rows]}
            columns |= {f"{side}_line": first_line, f"{side}_last_line": last_line}
        if len(rows):
            yield pa.record_batch(columns)


def _best_places(versions: list[tuple[pa.Scalar, pa.Scalar]], sentences: list[list[bytes]]) -> list[list[int]]:
    """A URL pair can repeat: the first version that has every sentence counts, or else the one with most."""
    best, fewest = [[-2, 0, 0] * len(sentences[0])] * 2, 2 * len(sentences[0]) + 1
    for version in versions:
        places = [_places(page.as_py(), each) for page, each in zip(version, sentences, strict=True)]
        if (missing := sum(each[::3].count(-1) for each in places)) < fewest:
            best, fewest = places, missing
        if not missing:
            break
    return best


def _places(page: bytes, sentences: list[bytes]) -> list[int]:
    """Start (-1 if absent), first line and last line of each sentence, looked for after the one before it."""
    find, breaks = page.replace(b"\n", b" ").find, page.count
    places: list[int] = []
    position = line = 0
    for sentence in sentences:
        start = find(sentence, position)
        if start >= 0:
            first = line + breaks(b"\n", position, start)
            position = start + len(sentence)
            line = first + breaks(b"\n", start, position)
            places += start, first, line
        else:  # out of order, or not there
            start = find(sentence)
            places += start, breaks(b"\n", 0, start), breaks(b"\n", 0, start + len(sentence))
    return places


def _fields(
    lines: Lines, count: int, ledger: tuple[str, ...], file: Source, tally: Tally
) -> tuple[list[pa.Array], np.ndarray]:
    """The first `count` columns of the lines that have them, and those lines' numbers. Empty lines are no records."""
    texts = lines.strings()
    split = pc.split_pattern(texts, "\t", max_splits=count)
    whole = numbers_of(pc.list_value_length(split).fill_null(0)) >= count
    for row in np.flatnonzero(~whole).tolist():
        if lines.too_long or bytes(lines.view(row)).strip():
            tally.damaged(ledger, MALFORMED, f"{file.label}, line {lines.first + row + 1:,}")
    rows = np.flatnonzero(whole)
    tally.count(ledger, KEPT, len(rows))
    first = split.offsets.to_numpy()[rows]
    return [pc.utf8_trim_whitespace(split.values.take(first + n)) for n in range(count)], lines.first + rows


def _route_pages(job: Job, file: Source, number: int, limit: int) -> None:
    def batches() -> Iterator[pa.RecordBatch]:
        for lines in read_lines(file, MAX_PAGE_LINE, progress=job.progress):
            (_, *urls, first, second), numbers = _fields(lines, 5, PAGE_PAIRS, file, job.tally)
            pages: list[tuple[bytes, ...] | None] = []
            for line, *both in zip(numbers, values_of(first), values_of(second), strict=True):
                try:
                    pages.append(tuple(map(decoded_page, both)))
                except DamagedPage:
                    pages.append(None)
                    job.tally.count(PAGE_PAIRS, KEPT, -1)
                    job.tally.damaged(PAGE_PAIRS, BAD_BASE64, f"{file.label}, line {line + 1:,}")
            rows = [row for row, both in enumerate(pages) if both]
            texts = {
                name: pa.array([both[n] for both in pages if both], pa.binary())
                for n, name in enumerate(("first", "second"))
            }
            yield pa.record_batch(
                {"key": mixed(*map(hashes_of, urls))[rows], "line": (number << 40) + numbers[rows], **texts}
            )

    with RunWriter(job.folder, limit) as runs:
        for batch in regrouped(batches(), 1 << 20):
            runs.add(batch)


def _route_pairs(job: Job, file: Source, number: int, limit: int) -> None:
    with RunWriter(job.folder, limit) as runs:
        taken = 0
        for lines in read_lines(file, MAX_LINE, progress=job.progress):
            (url_0, url_1, first, second), numbers = _fields(lines, 4, ALIGNMENTS, file, job.tally)
            if not len(numbers):
                continue
            changes = pc.or_(pc.not_equal(url_0[1:], url_0[:-1]), pc.not_equal(url_1[1:], url_1[:-1]))
            bounds = np.flatnonzero(np.concatenate([[True], numbers_of(changes), [True]])).astype(np.int32)
            urls = {"url_0": url_0.take(bounds[:-1]), "url_1": url_1.take(bounds[:-1])}
            texts = {
                "first": pa.ListArray.from_arrays(bounds, first),
                "second": pa.ListArray.from_arrays(bounds, second),
            }
            line = (number << 40) + taken + bounds[:-1].astype(np.int64)
            runs.add(pa.record_batch({"key": mixed(*map(hashes_of, urls.values())), "line": line, **urls, **texts}))
            taken += len(numbers)


def _is_swapped(job: Job, files: BenchmarkFiles, pair: Pair) -> bool:
    """The format does not say which language comes first, so the text decides; the file's name only breaks a tie."""
    lines = (
        line.decode(errors="replace").split("\t") for each in read_lines(files.alignments[0]) for line in each.split()
    )
    sample = list(islice((fields[2:4] for fields in lines if len(fields) >= 4), _SAMPLE))
    first, second = ([fields[n] for fields in sample] for n in (0, 1))
    straight, crossed = (
        np.count_nonzero(leads(first, a) == 0) + np.count_nonzero(leads(second, b) == 0)
        for a, b in (pair.languages, pair.languages[::-1])
    )
    return bool(crossed > straight) if crossed != straight else files.named_target_first
