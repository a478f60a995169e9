"""Aligned sentences from the paracrawl-benchmark files: page pairs in one file, sentence pairs in another."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import hashes_of, lengths_of, lists_of, numbers_in, numbers_of, values_of
from paracrawl_builder.core.groups import Groups, bounds_of, expand, mixed, owners_of, run_bounds
from paracrawl_builder.engine import KEPT, Job, KeyRange, Runner, Runs, Step, Tally, key_ranges
from paracrawl_builder.engine.regroup import in_few_runs
from paracrawl_builder.engine.run_writer import RunWriter
from paracrawl_builder.engine.shuffle import SORTED_AT_ONCE
from paracrawl_builder.engine.tally import Ledger
from paracrawl_builder.files.lines import MAX_LINE, read_lines
from paracrawl_builder.files.source import Source
from paracrawl_builder.names import SIDES, Pair
from paracrawl_builder.sources.benchmark import BenchmarkFiles
from paracrawl_builder.sources.crawl.records import BAD_BASE64, MAX_PAGE_LINE, decoded_page
from paracrawl_builder.sources.langid.leads import MAX_CHARACTERS, leads
from paracrawl_builder.store.pair.sentences import SENTENCE_PAIRS, AlignedSentences, PageTexts
from paracrawl_builder.store.pair.texts import ALIGNED_PAGES, add_pages

PAGE_PAIRS, ALIGNMENTS = ("aligned-docs lines",), ("vecalign lines",)  # ledgers
MALFORMED = "too few columns, too long or not UTF-8"
NO_PAGES, NOT_ON_PAGE, UNALIGNED = "page pair missing or damaged", "not on the page", "unaligned"
_SAMPLE = 300  # sentence pairs that tell which language comes first
_LINE_BITS = 40  # a line's number is made unique by putting its file's above these
_NO_PAGES, _NOT_FOUND = -2, -1  # instead of a sentence's start
_COLUMNS = ("first", "second")
_PAGE_SCHEMA = pa.schema(
    [("key", pa.int64()), ("line", pa.int64()), *((name, pa.string()) for name in ("url_0", "url_1", *_COLUMNS))]
)

Place = tuple[int, int, int]  # of a sentence: its start, its first line and its last


def benchmark_sentences(
    files: BenchmarkFiles, pair: Pair, max_damaged: float, with_texts: bool, runner: Runner
) -> AlignedSentences:
    steps: dict[Ledger, list[_RouteFile]] = {
        PAGE_PAIRS: [RoutePages(file, number) for number, file in enumerate(files.pages)],
        ALIGNMENTS: [RouteAlignments(file, number) for number, file in enumerate(files.alignments)],
    }
    routed = runner.map_groups("read alignments", steps)
    for ledger in steps:
        for step, done in zip(steps[ledger], routed[ledger], strict=True):
            done.tally.check_damage(ledger, [MALFORMED, BAD_BASE64], max_damaged, step.file.location)
    pages, alignments = (in_few_runs(Runs.of(routed[ledger]), runner.within(ledger)) for ledger in steps)
    swapped = _is_swapped(files, pair)
    ranges = key_ranges(runner.budget.tasks(pages.size + alignments.size))
    if files.alignments:
        found = runner.map(
            "find sentences", [LocateSentences(pages, alignments, swapped, with_texts, keys) for keys in ranges]
        )
    else:
        found = runner.map("choose versions", [FirstVersions(pages, swapped, keys) for keys in ranges])
    tally = Tally.sum([*(done.tally for done in chain(*routed.values())), *(done.tally for done in found)])
    return AlignedSentences(Runs.of(found), tally, texts=PageTexts.of(found))


@dataclass(frozen=True)
class FirstVersions(Step[int]):
    """Leaves `PageTexts`, with each pair of URLs once."""

    pages: Runs
    swapped: bool
    keys: KeyRange

    def run(self, job: Job) -> int:
        size = 0
        with job.runs("texts", share=2) as texts:
            for batch in self.pages.read(self.keys, min(job.limit // 2, SORTED_AT_ONCE), ordered=False):
                first = batch.take(Groups(batch["key"].to_numpy(), by=[batch["line"].to_numpy()]).firsts)
                job.tally.count(ALIGNED_PAGES, "its URLs have occurred before", len(batch) - len(first))
                size += _add_texts(texts, first["key"].to_numpy(), first, self.swapped)
        return size


def _add_texts(texts: RunWriter, keys: np.ndarray, pages: pa.RecordBatch, swapped: bool) -> int:
    sides = enumerate((1, 0) if swapped else (0, 1))
    return sum(add_pages(texts, keys, side, pages[f"url_{n}"], pages[_COLUMNS[n]]) for n, side in sides)


@dataclass(frozen=True)
class LocateSentences(Step[int]):
    pages: Runs
    alignments: Runs
    swapped: bool  # the files have the target language first
    with_texts: bool  # it also leaves `PageTexts`, and returns their size
    keys: KeyRange

    def run(self, job: Job) -> int:
        limit, size = min(job.limit, SORTED_AT_ONCE), 0
        share = self.alignments.size / max(self.pages.size + self.alignments.size, 1)
        with job.runs(share=2) as runs, job.runs("texts", share=2) as texts:
            for batch in self.alignments.read(self.keys, math.ceil(limit * share / 2), ordered=False):
                key, line = numbers_in(batch, "key", "line")
                held = list(self.pages.read(KeyRange.around(key), limit, ordered=False))
                pages = pa.concat_batches(held) if held else pa.RecordBatch.from_pylist([], _PAGE_SCHEMA)
                sentences, keys, versions = self._located(batch.take(np.lexsort((line, key))), pages, job.tally)
                runs.add(sentences)
                if self.with_texts:
                    size += _add_texts(texts, keys[versions >= 0], pages.take(versions[versions >= 0]), self.swapped)
        return size

    def _located(
        self, stretch: pa.RecordBatch, pages: pa.RecordBatch, tally: Tally
    ) -> tuple[pa.RecordBatch, np.ndarray, np.ndarray]:
        """A row has consecutive lines of one URL pair. Those that continue each other are a document.

        Besides the sentences, it gives each document's key and its row in `pages`, or -1.
        """
        versions, chosen = defaultdict(list), []
        for row in np.argsort(pages["line"].to_numpy()).tolist():
            versions[pages["key"][row].as_py()].append(row)
        (key, line), counts = numbers_in(stretch, "key", "line"), lengths_of(stretch["first"])
        documents = run_bounds(key, line - bounds_of(counts)[:-1])
        firsts, bounds = documents[:-1], bounds_of(counts)[documents]
        sentences = [stretch[name].flatten() for name in _COLUMNS]
        needles = [values_of(each) for each in sentences]
        found: list[list[Place]] = [[], []]
        for document, (low, high) in zip(key[firsts].tolist(), pairwise(bounds.tolist()), strict=True):
            version, best = _best_places(pages, versions[document], [each[low:high] for each in needles])
            chosen.append(version)
            for places, own in zip(found, best, strict=True):
                places += own
        start, first_line, last_line = np.array(found, np.int64).transpose(2, 0, 1)
        lengths = np.stack([lengths_of(each) for each in sentences])
        usable = np.ones(bounds[-1], bool)
        faults = {UNALIGNED: lengths == 0, NO_PAGES: start == _NO_PAGES, NOT_ON_PAGE: start == _NOT_FOUND}
        for reason, faulty in faults.items():
            tally.count(SENTENCE_PAIRS, reason, (usable & faulty.any(axis=0)).sum())
            usable &= ~faulty.any(axis=0)
        keys = mixed(key[firsts], line[firsts])
        columns = {"key": np.repeat(keys, np.diff(bounds)), "unit": expand(line, counts)}
        for number, side in enumerate(SIDES[::-1] if self.swapped else SIDES):
            columns |= {side: sentences[number], f"{side}_url": stretch[f"url_{number}"].take(owners_of(counts))}
            columns |= {f"{side}_start": start[number], f"{side}_end": start[number] + lengths[number]}
            columns |= {f"{side}_line": first_line[number], f"{side}_last_line": last_line[number]}
            columns[f"{side}_place"] = np.zeros(len(usable), np.int8)  # the best version is chosen already
        return pa.record_batch(columns).filter(usable), keys, np.array(chosen)


def _best_places(
    pages: pa.RecordBatch, versions: list[int], sentences: list[list[bytes]]
) -> tuple[int, list[list[Place]]]:
    """A URL pair can repeat: the first version that has every sentence counts, or else the one with most."""
    best, fewest_missing = (-1, [[(_NO_PAGES, 0, 0)] * len(side) for side in sentences]), math.inf
    for version in versions:
        places = [
            _places(pages[name][version].as_buffer().to_pybytes(), side)
            for name, side in zip(_COLUMNS, sentences, strict=True)
        ]
        missing = sum(start == _NOT_FOUND for side in places for start, _, _ in side)
        if missing < fewest_missing:
            best, fewest_missing = (version, places), missing
        if not missing:
            break
    return best


def _places(page: bytes, sentences: list[bytes]) -> list[Place]:
    """Each sentence is looked for after the one before it."""
    on_one_line, places = page.replace(b"\n", b" "), []
    position = line = 0
    for sentence in sentences:
        start = on_one_line.find(sentence, position)
        if start != _NOT_FOUND:
            first_line = line + page.count(b"\n", position, start)
            position = start + len(sentence)
            line = first_line + page.count(b"\n", start, position)
            places.append((start, first_line, line))
        else:  # out of order, or not there
            start = on_one_line.find(sentence)
            places.append((start, page.count(b"\n", 0, start), page.count(b"\n", 0, start + len(sentence))))
    return places


@dataclass(frozen=True)
class _RouteFile(Step[None]):
    """Runs whose key is that of a pair of URLs."""

    file: Source
    number: int

    @property
    def weight(self) -> float:
        return self.file.size

    def fields(self, job: Job, count: int, ledger: Ledger, longest: int) -> Iterator[tuple[list[pa.Array], np.ndarray]]:
        """The first `count` columns of the lines that have them, and those lines' numbers."""
        for lines in read_lines(self.file, longest, progress=job.progress):
            split = pc.split_pattern(lines.strings(), "\t", max_splits=count)
            is_whole = lengths_of(split) >= count
            for row in np.flatnonzero(~is_whole).tolist():
                if lines.too_long or bytes(lines.view(row)).strip():
                    job.tally.damaged(ledger, MALFORMED, f"{self.file.label}, line {lines.first + row + 1:,}")
            if len(rows := np.flatnonzero(is_whole)):
                first = split.offsets.to_numpy()[rows]
                yield [pc.utf8_trim_whitespace(split.values.take(first + n)) for n in range(count)], lines.first + rows


@dataclass(frozen=True)
class RoutePages(_RouteFile):
    def run(self, job: Job) -> None:
        with RunWriter(job.folder, min(job.limit, SORTED_AT_ONCE)) as runs:
            for (_, url_0, url_1, *encoded), numbers in self.fields(job, 5, PAGE_PAIRS, MAX_PAGE_LINE):
                first, second = (_decoded_pages(side) for side in encoded)
                is_whole = numbers_of(first.is_valid()) & numbers_of(second.is_valid())
                job.tally.count(PAGE_PAIRS, KEPT, is_whole.sum())
                for number in numbers[~is_whole]:
                    job.tally.damaged(PAGE_PAIRS, BAD_BASE64, f"{self.file.label}, line {number + 1:,}")
                key, line = mixed(hashes_of(url_0), hashes_of(url_1)), (self.number << _LINE_BITS) + numbers
                runs.add(
                    pa.record_batch([key, line, url_0, url_1, first, second], schema=_PAGE_SCHEMA).filter(is_whole)
                )


def _decoded_pages(encoded: pa.Array) -> pa.Array:
    """Without any invalid UTF-8; null where it is no base64."""
    pages = pa.array(map(decoded_page, values_of(encoded)), pa.binary())
    try:
        return pages.cast(pa.string())
    except pa.ArrowInvalid:
        return pa.array([page and page.decode(errors="ignore") for page in pages.to_pylist()], pa.string())


@dataclass(frozen=True)
class RouteAlignments(_RouteFile):
    def run(self, job: Job) -> None:
        with RunWriter(job.folder, min(job.limit, SORTED_AT_ONCE)) as runs:
            for (url_0, url_1, first, second), numbers in self.fields(job, 4, ALIGNMENTS, MAX_LINE):
                changes = pc.or_(pc.not_equal(url_0[1:], url_0[:-1]), pc.not_equal(url_1[1:], url_1[:-1]))
                starts = np.flatnonzero(np.append(True, numbers_of(changes)))
                counts = np.diff(starts, append=len(numbers))
                urls = {"url_0": url_0.take(starts), "url_1": url_1.take(starts)}
                texts = {"first": lists_of(first, counts), "second": lists_of(second, counts)}
                line = (self.number << _LINE_BITS) + job.tally[ALIGNMENTS][KEPT] + starts
                runs.add({"key": mixed(*map(hashes_of, urls.values())), "line": line, **urls, **texts})
                job.tally.count(ALIGNMENTS, KEPT, len(numbers))


def _first_texts(files: BenchmarkFiles) -> Iterator[list[str]]:
    """Pairs of sentences or, without any, the middles of pairs of pages."""
    file, first = (files.alignments[0], 2) if files.alignments else (files.pages[0], 3)
    for line in (line for some in read_lines(file, MAX_PAGE_LINE) for line in some.split()):
        if len(texts := line.split(b"\t")[first : first + 2]) == len(SIDES):
            if not files.alignments:
                texts = [
                    page[len(page) // 3 :][:MAX_CHARACTERS] for page in (decoded_page(each) or b"" for each in texts)
                ]
            yield [text.decode(errors="replace") for text in texts]


def _is_swapped(files: BenchmarkFiles, pair: Pair) -> bool:
    """The format does not say which language comes first, so the text decides; the file's name only breaks a tie."""
    sample = list(islice(_first_texts(files), _SAMPLE))

    def fitting(languages: Sequence[str]) -> int:
        return sum(int((leads([both[n] for both in sample], languages[n]) == 0).sum()) for n in (0, 1))

    straight, crossed = fitting(pair.languages), fitting(pair.languages[::-1])
    return bool(crossed > straight) if crossed != straight else files.named_target_first
