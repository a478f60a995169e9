"""Aligned sentences: the rows from which both paragraphs and documents are made, whichever source they have."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import columns_of, numbers_in
from paracrawl_builder.core.groups import Groups, mixed, run_bounds
from paracrawl_builder.engine import KEPT, Done, Job, KeyRange, Runner, Runs, Step, Tally
from paracrawl_builder.engine.run_writer import RunWriter
from paracrawl_builder.engine.shuffle import SORTED_AT_ONCE
from paracrawl_builder.names import SIDES
from paracrawl_builder.store.outcomes import OUTCOMES, Outcome, outcomes_without_pages
from paracrawl_builder.store.pages import MatchedPart
from paracrawl_builder.store.pair.links import UNPAIRED, Links
from paracrawl_builder.store.store import Corpus
from paracrawl_builder.store.units import UnitRange

SENTENCE_PAIRS, LINKED_UNITS = ("sentence pairs",), ("units by their pages",)  # ledgers
PLACE_COLUMNS = ("url", "start", "end", "line", "last_line", "place")
ALIGNMENT_SCORE = "alignment_score"  # a column, once gaps are filled
OTHER_VERSION = "on another version of the pages"


def both_sides(sentences: pa.RecordBatch, name: str) -> np.ndarray:
    """A row for the source's column of that name, and one for the target's."""
    return np.stack([sentences[f"{side}_{name}"].to_numpy() for side in SIDES]).astype(np.int64)


@dataclass(frozen=True)
class PageTexts:
    """For each pair of pages, two rows with its `key`: their `side`, `url` and `text`."""

    runs: Runs
    size: int  # bytes of text

    @classmethod
    def of(cls, results: Sequence[Done[int]]) -> "PageTexts":
        return cls(Runs.of(results, "texts"), sum(done.value for done in results))


@dataclass(frozen=True)
class AlignedSentences:
    """Each side has its sentence, and the columns in PLACE_COLUMNS. `key` is that of the two pages."""

    runs: Runs
    tally: Tally
    pages: Sequence[Sequence[MatchedPart]] = ()  # of each side, if they are in a store
    texts: PageTexts | None = None  # if they are not, and gaps are to be filled

    @classmethod
    def of(cls, corpus: Corpus, runner: Runner) -> "AlignedSentences":
        links = Links.find(corpus, runner)
        shares = corpus.units.in_turns(corpus.units.size + links.size, runner.budget)
        results = runner.map("link sentences", [LinkSentences(links, ranges) for ranges in shares])
        return cls(Runs.of(results), Tally.sum([corpus.tally, *(done.tally for done in results)]), corpus.pages)


def page_pairs(sentences: Runs, keys: KeyRange, job: Job, names: Sequence[str] = ()) -> Iterator[pa.RecordBatch]:
    """Whole ones, with these columns or all. Of several versions of two pages, those with most sentences."""
    needed = ["key", "source_place", "target_place", "unit"]
    limit = min(job.limit // 2, SORTED_AT_ONCE)
    for batch in sentences.read(keys, limit, [*needed, *names] if names else None, ordered=False):
        key, source, target, unit = numbers_in(batch, *needed)
        versions = Groups(key, source, target, by=[unit])
        is_best = versions.spread(Groups(key[versions.firsts], by=[-versions.sizes]).ranks == 0)
        distinct = len(run_bounds(np.sort(mixed(key, unit)))) - 1
        job.tally.count(SENTENCE_PAIRS, OTHER_VERSION, distinct - is_best.sum())
        yield batch.take(versions.order[is_best[versions.order]])


@dataclass(frozen=True)
class LinkSentences(Step[None]):
    links: Links
    ranges: list[UnitRange]

    def run(self, job: Job) -> None:
        with job.runs() as runs:
            for units in self.ranges:
                self._link(units, runs, job)

    def _link(self, own: UnitRange, runs: RunWriter, job: Job) -> None:
        names = ["id", "score", *SIDES, "source_host", "target_host"]
        units = pa.concat_batches([batch for _, batch in own.read(names)])
        is_linked = np.zeros(len(units), bool)
        places = [f"{side}_{name}" for side in SIDES for name in PLACE_COLUMNS]
        for links in self.links.read(own.keys, job.limit):
            rows = links["key"].to_numpy() - own.keys.start
            is_linked[rows] = True
            columns = columns_of(units.select(["id", "score", *SIDES]).take(rows))
            columns |= columns_of(links.select(["shared_units", "pairing_strength", *places]))
            runs.add({"key": mixed(*numbers_in(links, "source_key", "target_key")), "unit": links["key"], **columns})
        sides = [np.maximum(outcomes_without_pages(units, n), self.links.outcomes(n, own.keys)) for n in (0, 1)]
        outcomes = np.minimum(*sides)[~is_linked]
        is_on_pages = outcomes > Outcome.NOT_ON_PAGE
        job.tally.count_each(LINKED_UNITS, OUTCOMES, outcomes[~is_on_pages])
        job.tally.count(LINKED_UNITS, UNPAIRED, is_on_pages.sum())
        job.tally.count(LINKED_UNITS, KEPT, is_linked.sum())
