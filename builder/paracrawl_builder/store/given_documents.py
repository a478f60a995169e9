"""A corpus from pairs with document ids. Its pages are made of the sentences, so none has to be searched for."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import lengths_of, lists_of, numbers_of, values_of
from paracrawl_builder.core.groups import bounds_of, mixed, owners_of, run_bounds
from paracrawl_builder.core.options import Options
from paracrawl_builder.core.text.flatten import flatten
from paracrawl_builder.core.text.running_context import followed_by_space
from paracrawl_builder.engine import Done, Job, Runner, Runs, Step
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.files.arrow import batch_writer
from paracrawl_builder.names import SIDES, Pair
from paracrawl_builder.sources.bitext.placed import PlacedBitext
from paracrawl_builder.sources.bitext.reading import DOCUMENT_ID
from paracrawl_builder.sources.raw import FIRST_UNITS
from paracrawl_builder.store.pages import MATCH_SCHEMA, PAGE_SCHEMA, Found, MatchedPart
from paracrawl_builder.store.scan import part_size
from paracrawl_builder.store.store import Corpus
from paracrawl_builder.store.tables import has_both_sides, numbered_pairs, units_of
from paracrawl_builder.store.units import UnitBlock, Units, write_units

LONGEST_DOCUMENT = 8 << 20  # bytes; after that, it goes on as another
_ROWS_AT_ONCE, _BYTES_AT_ONCE = 4096, 2 << 20


@dataclass(frozen=True)
class _Part:
    size: int = 0  # bytes of text
    matches: int = 0
    batches: int = 0


@dataclass(frozen=True)
class Written:
    units: UnitBlock
    parts: list[list[_Part]]  # of each side


def corpus_of_documents(bitext: PlacedBitext, pair: Pair, options: Options, runner: Runner) -> Corpus:
    (done,) = runner.map("read documents", [ReadDocuments(bitext, pair, options[FIRST_UNITS])])
    bitext.check_damage(done.tally, options[MAX_DAMAGED])
    pages = []
    for side, parts in zip(SIDES, done.value.parts, strict=True):
        paths = [_paths(done.folder, side, number) for number in range(len(parts))]
        pages.append(
            [
                MatchedPart([paths[n][0]], part.size, paths[n][1], part.matches, n, Runs())
                for n, part in enumerate(parts)
            ]
        )
    units = Units(done.folder, [Done(done.folder, done.tally, done.value.units, done.sizes)])
    return Corpus(pair, units, tuple(pages), done.tally)


def _paths(folder: Path, side: str, part: int) -> tuple[Path, Path]:
    return folder / f"{side}-{part}.pages.arrow", folder / f"{side}-{part}.matches.arrow"


@dataclass(frozen=True)
class ReadDocuments(Step[Written]):
    bitext: PlacedBitext
    pair: Pair
    first_units: int | None

    def run(self, job: Job) -> Written:
        writers = [
            _SideWriter(job.folder, side, language) for side, language in zip(SIDES, self.pair.languages, strict=True)
        ]
        with closing(writers[0]), closing(writers[1]):
            return Written(write_units(job.folder, self._units(writers, job)), [each.parts for each in writers])

    def _units(self, writers: "list[_SideWriter]", job: Job) -> Iterator[pa.RecordBatch]:
        documents = units = 0
        for pairs in _whole_documents(numbered_pairs(self.bitext, self.pair, job.tally, self.first_units)):
            counts = np.diff(_document_bounds(pairs))
            keys = [mixed(documents + np.arange(len(counts)), side) for side in (0, 1)]
            for writer, own in zip(writers, keys, strict=True):
                writer.write(pairs, counts, own, units)
            hosts = [pa.nulls(len(pairs), pa.string())] * 2
            batch = units_of(pairs, [np.repeat(own, counts) for own in keys], hosts, job.tally)
            documents, units = documents + len(counts), units + len(batch)
            yield batch


def _document_bounds(pairs: pa.RecordBatch) -> np.ndarray:
    """A document is a run of rows with one id."""
    return run_bounds(*(numbers_of(pairs[name].dictionary_encode().indices) for name in (DOCUMENT_ID, "collection")))


def _whole_documents(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    held = None
    for some in (
        batch[first : first + _ROWS_AT_ONCE] for batch in batches for first in range(0, len(batch), _ROWS_AT_ONCE)
    ):
        held = pa.concat_batches([held, some]) if held else some
        if len(held) > _ROWS_AT_ONCE or held.nbytes > _BYTES_AT_ONCE:
            whole = _document_bounds(held)[-2] or (len(held) if held.nbytes > LONGEST_DOCUMENT else 0)
            if whole:
                yield held[:whole]
                held = held[whole:]
    if held:
        yield held


class _SideWriter:
    """A document is one paragraph. A sentence without a partner stays on its page."""

    def __init__(self, folder: Path, side: str, language: str) -> None:
        self._folder, self._side, self._language, self._files = folder, side, language, ExitStack()
        self.parts: list[_Part] = []

    def write(self, pairs: pa.RecordBatch, counts: np.ndarray, keys: np.ndarray, first_unit: int) -> None:
        if not len(rows := np.flatnonzero(has_both_sides(pairs))):
            return
        if not self.parts or self.parts[-1].size >= part_size(len(self.parts)):
            self._begin_part()
        sentences = pa.array(flatten(values_of(pc.replace_substring(pairs[self._side], "\n", " "))), pa.string())
        spaced = followed_by_space(sentences, self._language)
        texts = pc.ascii_rtrim(pc.binary_join(lists_of(spaced, counts), ""), " ")
        page, before, firsts = owners_of(counts), bounds_of(lengths_of(spaced)), bounds_of(counts)[:-1]
        start, part = (before[:-1] - before[firsts][page])[rows], self.parts[-1]
        self._pages.write_batch(
            pa.record_batch([firsts, keys, pairs[DOCUMENT_ID].take(firsts), texts], schema=PAGE_SCHEMA)
        )
        columns = {
            "page": page[rows],
            "unit": first_unit + np.arange(len(rows)),
            "start": start,
            "end": start + lengths_of(sentences)[rows],
        }
        constants = {"batch": part.batches, "found": Found.VERBATIM, "position": 0, "doubt": 0}
        columns |= {name: np.full(len(rows), value) for name, value in constants.items()}
        self._matches.write_batch(pa.RecordBatch.from_pydict(columns, MATCH_SCHEMA))
        self.parts[-1] = _Part(part.size + int(before[-1]), part.matches + len(rows), part.batches + 1)

    def _begin_part(self) -> None:
        self.close()
        pages, matches = _paths(self._folder, self._side, len(self.parts))
        self._pages = self._files.enter_context(batch_writer(pages, PAGE_SCHEMA))
        self._matches = self._files.enter_context(batch_writer(matches, MATCH_SCHEMA))
        self.parts.append(_Part())

    def close(self) -> None:
        self._files.close()
