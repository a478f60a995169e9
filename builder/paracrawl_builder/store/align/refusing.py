"""Refusing pairs of pages that do not translate each other.

Pages that only share a section, or a template, can look like partners by their units. They give themselves away:
much of one finds no partner, or one of them fits a third page better.
"""

from dataclasses import dataclass

import numpy as np

from paracrawl_builder.core.arrays import numbers_in
from paracrawl_builder.core.groups import Groups, is_among, mixed, sums_between
from paracrawl_builder.core.text.urls import url_keys
from paracrawl_builder.engine import KEPT, Done, Job, KeyRange, Runner, Runs, Step, key_ranges
from paracrawl_builder.store.align.links import Links
from paracrawl_builder.store.align.page_pairs import PagePairs
from paracrawl_builder.store.align.split import Sentences
from paracrawl_builder.store.pair.sentences import SENTENCE_PAIRS
from paracrawl_builder.store.pair.texts import ALIGNED_PAGES

OTHER_PAGES = "pages that do not translate each other"
FITS = "fits"  # the name of their runs
LEAST_LINKED = 0.45  # of each page's characters
UNLINKED_WORD, MARGIN = (
    0.5,
    4,
)  # in log-likelihood: what a word without a partner costs, and by how much a rival must win


def are_linked_enough(pages: PagePairs, sides: list[Sentences], links: Links) -> np.ndarray:
    """For each pair. Pages that list the same things in another order get credit for the matches that this has cost."""
    linked, totals = zip(*(_linked(sides[n], links, n, sides[n].lengths) for n in (0, 1)), strict=True)
    shares = np.array(linked) / np.maximum(totals, 1)
    return shares.min(axis=0) >= LEAST_LINKED * pages.shares_in_order


def fits_of(pages: PagePairs, sides: list[Sentences], links: Links, evidence: np.ndarray) -> dict[str, np.ndarray]:
    """Two rows for each pair, by the keys of its pages. `evidence` is that of each link's words."""
    fit = np.bincount(sides[0].page[links.first[0]], evidence, len(pages.keys)).astype(float)
    for number, side in enumerate(sides):
        linked, total = _linked(side, links, number, side.stems.counts)
        fit -= UNLINKED_WORD * (total - linked)
    return {
        "key": np.concatenate([mixed(url_keys(own["url"]), number) for number, own in enumerate(pages.pages)]),
        "pair": np.tile(pages.keys, 2),
        "fit": np.tile(np.where(are_linked_enough(pages, sides, links), fit, -np.inf), 2),
    }


def _linked(side: Sentences, links: Links, number: int, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each page, the sizes of its sentences that are in links, and of all."""
    first, end, bounds = links.first[number], links.end[number], side.page_bounds
    linked = np.bincount(side.page[first], sums_between(sizes, first, end), len(bounds) - 1)
    return linked, sums_between(sizes, bounds[:-1], bounds[1:])


def without_wrong_pages(aligned: list[Done[None]], runner: Runner) -> list[Done[None]]:
    sentences, fits = Runs.of(aligned), Runs.of(aligned, FITS)
    verdicts = Runs.of(
        runner.map("compare partners", [Judge(fits, keys) for keys in key_ranges(runner.budget.tasks(fits.size))])
    )
    ranges = key_ranges(runner.budget.tasks(sentences.size))
    return runner.map("refuse wrong pages", [Refuse(sentences, verdicts, keys) for keys in ranges])


@dataclass(frozen=True)
class Judge(Step[None]):
    """Leaves, by pair, what each of its pages says."""

    fits: Runs
    pages: KeyRange

    def run(self, job: Job) -> None:
        with job.runs(share=2) as verdicts:
            for batch in self.fits.read(self.pages, job.limit // 2, ordered=False):
                page, pair, fit = numbers_in(batch, "key", "pair", "fit")
                rivals = Groups(page)
                best = rivals.spread(rivals.reduce(np.maximum, fit))
                verdicts.add({"key": pair, "is_refused": np.isinf(fit) | (fit < best - MARGIN)})


@dataclass(frozen=True)
class Refuse(Step[None]):
    sentences: Runs
    verdicts: Runs
    pairs: KeyRange

    def run(self, job: Job) -> None:
        with job.runs(share=2) as kept:
            for batch in self.verdicts.read(self.pairs, job.limit // 2, ordered=False):
                pair, is_refused = numbers_in(batch, "key", "is_refused")
                refused = np.unique(pair[is_refused])
                job.tally.count(ALIGNED_PAGES, OTHER_PAGES, len(refused))
                job.tally.count(ALIGNED_PAGES, KEPT, len(pair) // 2 - len(refused))
                for piece in self.sentences.pieces(KeyRange.around(pair)):
                    is_lost = is_among(piece["key"].to_numpy(), refused)
                    job.tally.count(SENTENCE_PAIRS, OTHER_PAGES, is_lost.sum())
                    kept.add(piece.take(np.flatnonzero(~is_lost)))
