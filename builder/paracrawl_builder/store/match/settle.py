"""Choosing among equally good occurrences of a sentence by where its translation stands on the other page.

A page that has one sentence twice, translated differently each time, cannot say alone which unit belongs where.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from paracrawl_builder.core.arrays import numbers_in, with_columns
from paracrawl_builder.core.groups import Groups, is_among
from paracrawl_builder.core.keys import digest
from paracrawl_builder.engine import Done, Job, KeyRange, Runner, Runs, Step, key_ranges
from paracrawl_builder.errors import DamagedFile
from paracrawl_builder.files.arrow import read_batches
from paracrawl_builder.files.commit import remove
from paracrawl_builder.files.records import read_json, write_json
from paracrawl_builder.store.pages import POSITIONS, RIVALS_FILE, PageStep, group_parts
from paracrawl_builder.store.store import Corpus, Store

AGREEMENT = POSITIONS // 50


SETTLED = "settled.json"


def settled(corpus: Corpus, store: Store, runner: Runner) -> Corpus:
    """With the matches that move. They depend on which pages there are, so each choice of collections has its own."""
    key = digest([[part.matches.parent.parts[-2:] for part in parts] for parts in corpus.pages])
    results = _saved(store.matches / key)
    if results is None:
        folder = runner.scratch / key if store.is_read_only else store.matches / key
        remove(folder)
        results = _settle(corpus, folder, runner.within(key))
        write_json(folder / SETTLED, [done.folder.name for done in results])
    moved = [Runs.of(results, f"moved{side}") for side in (0, 1)]
    pages = [[replace(part, moved=own) for part in parts] for parts, own in zip(corpus.pages, moved, strict=True)]
    return replace(corpus, pages=tuple(pages))


def _saved(folder: Path) -> list[Done[None]] | None:
    with suppress(DamagedFile):
        if names := read_json(folder / SETTLED):
            return [Done.read(folder / name, type(None), checked=True) for name in names]
    return None


def _settle(corpus: Corpus, folder: Path, runner: Runner) -> list[Done[None]]:
    """Each result has, for each side, runs by place of the matches that move."""
    groups = [group_parts(parts, runner.budget, share=2) for parts in corpus.pages]
    sent = runner.map_groups("compare sides", {side: [SendToUnits(each) for each in groups[side]] for side in (0, 1)})
    rivals, anchors = ([Runs.of(sent[side], name) for side in (0, 1)] for name in ("rivals", "anchors"))
    ranges = key_ranges(runner.budget.tasks(sum(runs.size for runs in rivals + anchors), share=2), corpus.units.count)
    steps = [(folder / f"{units.start}-{units.end}", SettleDoubts(rivals, anchors, units)) for units in ranges]
    return runner.fill("settle doubts", steps)


@dataclass(frozen=True)
class SendToUnits(PageStep[None]):
    """Runs by unit of the occurrences in doubt, and of all matches as anchors for the other side."""

    def run(self, job: Job) -> None:
        with job.runs("rivals", share=2) as rivals, job.runs("anchors", share=2) as anchors:
            for part in self.parts:
                for batch in read_batches(part.matches, columns=["unit", "start", "position", "doubt"]):
                    found = batch.filter(batch["start"].to_numpy() >= 0).drop_columns("start")
                    anchors.add(found.rename_columns({"unit": "key"}))
                for batch in read_batches(part.matches.with_name(RIVALS_FILE)):
                    rivals.add(with_columns(batch, key=batch["unit"], place=part.places(batch)))


@dataclass(frozen=True)
class SettleDoubts(Step[None]):
    rivals: list[Runs]  # for each side
    anchors: list[Runs]
    units: KeyRange

    def run(self, job: Job) -> None:
        for side in (0, 1):
            with job.runs(f"moved{side}") as moved:
                for batch in self.rivals[side].read(self.units, job.limit, ordered=False):
                    in_doubt, unit = np.unique(batch["key"].to_numpy(), return_inverse=True)
                    lowest, highest, other_doubt = self._anchored(1 - side, in_doubt)
                    # The other side decides if it is in less doubt, and its pages agree.
                    agrees = (lowest[unit] <= highest[unit]) & (highest[unit] <= lowest[unit] + AGREEMENT)
                    decided = agrees & (other_doubt[unit] < batch["doubt"].to_numpy())
                    batch, unit = batch.filter(decided), unit[decided]
                    place, position, rank = numbers_in(batch, "place", "position", "rank")
                    distance = np.abs(position - (lowest[unit] + highest[unit]) / 2)
                    best = Groups(unit, place, by=[distance, rank]).firsts
                    chosen = batch.take(best[rank[best] > 0]).select(["place", "unit", "start", "end", "found"])
                    moved.add(chosen.rename_columns({"place": "key"}))

    def _anchored(self, side: int, units: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For these ascending units: the lowest and highest position on this side's pages, and the greatest doubt."""
        lowest, highest, doubt = (
            np.full(len(units), np.inf),
            np.full(len(units), -np.inf),
            np.zeros(len(units), np.int8),
        )
        for piece in self.anchors[side].pieces(KeyRange.around(units)):
            own = piece.filter(is_among(piece["key"].to_numpy(), units))
            unit, position = np.searchsorted(units, own["key"].to_numpy()), own["position"].to_numpy().astype(float)
            np.minimum.at(lowest, unit, position)
            np.maximum.at(highest, unit, position)
            np.maximum.at(doubt, unit, own["doubt"].to_numpy())
        return lowest, highest, doubt
