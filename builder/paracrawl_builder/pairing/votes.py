"""Pairing pages by the units that they share, since a TMX lists each side's URLs without pairing them."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.files.batches import expand, group_bounds, numbers_of, ranks_within, stretches
from paracrawl_builder.store.units import UnitRange, Units
from paracrawl_builder.tasks.runner import Runner
from paracrawl_builder.tasks.shuffle import Runs, RunWriter, key_ranges
from paracrawl_builder.tasks.task import Job, Task

# A unit with more possible page pairs than this casts no vote: it says nothing, and would make the work quadratic.
MOST_PAIRS = 64
VOTE = 720_720  # split evenly among a unit's pairs; a whole number, so that sums do not depend on their order
# Copies of a page under several URLs tie. Pages that merely share a phrase do too, so a tie needs more evidence.
TIE, MOST_PARTNERS, LEAST_SHARED_IN_TIE = 0.95, 4, 3


def find_candidates(units: Units, scratch: Path, runner: Runner) -> Runs:
    """Runs by unit of the page pairs that it might stand on: each of its source URLs with that page's partners."""
    budget = runner.budget
    ranges = enumerate(units.ranges(budget.tasks(units.size)))
    cast = runner.run(
        "count shared units", [Task(scratch / f"votes-{n}", _vote, (r, budget.buffer)) for n, r in ranges]
    )
    votes, naming = Runs.of(cast), Runs.of(cast, "naming")
    keys = enumerate(key_ranges(budget.tasks(votes.size + naming.size)))
    tasks = [Task(scratch / f"partners-{n}", _elect, (votes, naming, *each, budget.buffer)) for n, each in keys]
    return Runs.of(runner.run("pair pages", tasks))


def _vote(job: Job, units: UnitRange, limit: int) -> None:
    with RunWriter(job.folder, limit // 2) as votes, RunWriter(job.folder, limit // 2, "naming") as naming:
        for first, batch in units.read(["source_urls", "target_urls"]):
            sources, targets = batch["source_urls"], batch["target_urls"]
            owner = numbers_of(pc.list_parent_indices(sources))
            pages = sources.flatten().to_numpy()
            naming.add(pa.record_batch({"key": pages, "unit": first + owner}))
            choices = numbers_of(pc.list_value_length(targets)).astype(np.int64)
            pairs = numbers_of(pc.list_value_length(sources)) * choices
            counts = (choices * (pairs <= MOST_PAIRS))[owner]
            partners = expand(targets.offsets.to_numpy()[owner], counts)
            entries = np.repeat(np.arange(len(owner)), counts)
            columns = {"key": pages[entries], "partner": targets.values.to_numpy()[partners]}
            weights = {"weight": VOTE // pairs[owner[entries]], "opens": ranks_within(entries) == 0}
            votes.add(pa.record_batch(columns | weights))


def _elect(job: Job, votes: Runs, naming: Runs, start: int, end: int, limit: int) -> None:
    with RunWriter(job.folder, limit) as runs:
        for batch in votes.read(start, end, limit, ordered=False):
            partners = _partners(batch)
            pages = partners["source_key"].to_numpy()
            for piece in naming.pieces(int(pages[0]), int(pages[-1]) + 1) if len(pages) else ():
                keys = piece["key"].to_numpy()
                first = np.searchsorted(pages, keys)
                counts = np.searchsorted(pages, keys, "right") - first
                for part in stretches(counts, 100_000):
                    units = np.repeat(piece["unit"].to_numpy()[part], counts[part])
                    runs.add(partners.take(expand(first[part], counts[part])).append_column("key", pa.array(units)))


def _partners(votes: pa.RecordBatch) -> pa.RecordBatch:
    """By source page: the target page with most votes, or the few that tie."""
    order = np.lexsort((votes["partner"].to_numpy(), votes["key"].to_numpy()))
    page, partner, weight, opens = (numbers_of(column)[order] for column in votes.columns)
    bounds = group_bounds(page, partner)
    weight, opens = (np.add.reduceat(each.astype(np.int64), bounds[:-1]) for each in (weight, opens))
    page, partner, shared = page[bounds[:-1]], partner[bounds[:-1]], np.diff(bounds)
    bounds = group_bounds(page)

    def of_page(reduce: np.ufunc, values: np.ndarray) -> np.ndarray:
        return np.repeat(reduce.reduceat(values, bounds[:-1]), np.diff(bounds))

    leading = weight >= TIE * of_page(np.maximum, weight)
    rows = np.flatnonzero(
        leading & ((of_page(np.add, leading.astype(np.int64)) == 1) | (shared >= LEAST_SHARED_IN_TIE))
    )
    rows = rows[np.lexsort((-weight[rows], page[rows]))]
    rows = rows[ranks_within(page[rows]) < MOST_PARTNERS]
    strength = (shared / of_page(np.add, opens)).astype(np.float32)
    columns = {"source_key": page, "target_key": partner, "shared_units": shared, "pairing_strength": strength}
    return pa.record_batch({name: column[rows] for name, column in columns.items()})
