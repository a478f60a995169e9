"""Pairing pages by the units that they share, since a TMX lists each side's URLs without pairing them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import lengths_of, numbers_in, with_columns
from paracrawl_builder.core.groups import Groups, equal_pairs, expand, owners_of, ranks_in
from paracrawl_builder.engine import Job, KeyRange, Runner, Runs, Step, key_ranges
from paracrawl_builder.store.units import UnitRange, Units

# A unit with more possible page pairs than this casts no vote: it says nothing, and would make the work quadratic.
MOST_PAIRS = 64
VOTE = 720_720  # split evenly among a unit's pairs; a whole number, so that sums do not depend on their order
# Copies of a page under several URLs tie. Pages that merely share a phrase do too, so a tie needs more evidence.
TIE, MOST_PARTNERS, LEAST_SHARED_IN_TIE = 0.95, 4, 3
_JOINED_AT_ONCE = 100_000


def find_candidates(units: Units, runner: Runner) -> Runs:
    """Runs by unit of the page pairs that it might stand on: each of its source URLs with that page's partners."""
    cast = runner.map("count shared units", map(CastVotes, units.ranges(runner.budget.tasks(units.size))))
    votes, naming = Runs.of(cast, "votes"), Runs.of(cast, "naming")
    ranges = key_ranges(runner.budget.tasks(votes.size + naming.size))
    return Runs.of(runner.map("pair pages", [ElectPartners(votes, naming, pages) for pages in ranges]))


@dataclass(frozen=True)
class CastVotes(Step[None]):
    """Runs by source page of its votes for target pages, and of the units that name it."""

    units: UnitRange

    def run(self, job: Job) -> None:
        with job.runs("votes", share=2) as votes, job.runs("naming", share=2) as naming:
            for first, batch in self.units.read(["source_urls", "target_urls"]):
                sources, targets = batch["source_urls"], batch["target_urls"]
                pages, unit = sources.flatten().to_numpy(), owners_of(lengths_of(sources))
                naming.add({"key": pages, "unit": first + unit})
                pairs = lengths_of(sources) * lengths_of(targets)
                counts = np.where(pairs <= MOST_PAIRS, lengths_of(targets), 0)[unit]  # votes of each of `pages`
                voter = owners_of(counts)
                partners = targets.values.take(expand(targets.offsets.to_numpy()[unit], counts))
                weights = VOTE // pairs[unit[voter]]
                votes.add({"key": pages[voter], "partner": partners, "weight": weights, "first": ranks_in(counts) == 0})


@dataclass(frozen=True)
class ElectPartners(Step[None]):
    votes: Runs
    naming: Runs
    pages: KeyRange

    def run(self, job: Job) -> None:
        with job.runs() as runs:
            for votes in self.votes.read(self.pages, job.limit, ordered=False):
                if not (partners := _partners(votes)):
                    continue
                pages = partners["source_key"].to_numpy()
                for piece in self.naming.pieces(KeyRange.around(pages)):
                    for naming, named in equal_pairs(piece["key"].to_numpy(), pages, _JOINED_AT_ONCE):
                        runs.add(with_columns(partners.take(named), key=piece["unit"].take(naming)))


def _partners(votes: pa.RecordBatch) -> pa.RecordBatch:
    """By source page: the target page with most votes, or the few that tie."""
    page, partner, weight, is_first = numbers_in(votes, "key", "partner", "weight", "first")
    pairs = Groups(page, partner)
    page, partner, shared = page[pairs.firsts], partner[pairs.firsts], pairs.sizes
    weight, voters = pairs.reduce(np.add, weight), pairs.reduce(np.add, is_first.astype(np.int64))

    pages = Groups(page)
    is_leading = weight >= TIE * pages.spread(pages.reduce(np.maximum, weight))
    leaders = pages.spread(pages.reduce(np.add, is_leading.astype(np.int64)))
    rows = np.flatnonzero(is_leading & ((leaders == 1) | (shared >= LEAST_SHARED_IN_TIE)))
    rows = rows[Groups(page[rows], by=[-weight[rows]]).first(MOST_PARTNERS)]
    strength = (shared / pages.spread(pages.reduce(np.add, voters))).astype(np.float32)
    columns = {"source_key": page, "target_key": partner, "shared_units": shared, "pairing_strength": strength}
    return pa.record_batch(columns).take(rows)
