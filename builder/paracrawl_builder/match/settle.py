"""Choosing among equally good occurrences of a sentence by where its translation stands on the other page.

A page that has one sentence twice, translated differently each time, cannot say alone which unit belongs where.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from paracrawl_builder.files.batches import group_bounds, read_batches, with_columns
from paracrawl_builder.store.pages import POSITIONS, RIVALS_FILE, MatchedPart, group_parts
from paracrawl_builder.tasks.runner import Runner
from paracrawl_builder.tasks.shuffle import Runs, RunWriter, key_ranges
from paracrawl_builder.tasks.task import Done, Job, Task

AGREEMENT = POSITIONS // 50


def settle(
    sides: Sequence[Sequence[MatchedPart]], units: int, folder: Path, scratch: Path, runner: Runner
) -> list[Done]:
    """Each result has, for each side, runs by place of the matches that move."""
    budget = runner.budget
    tasks = [
        Task(scratch / f"doubts-{side}-{n}", _by_unit, (group, side, budget.buffer))
        for side, parts in enumerate(sides)
        for n, group in enumerate(group_parts(parts, budget.tasks(sum(20 * part.count for part in parts), share=2)))
    ]
    sent = runner.run("compare sides", tasks)
    rivals, anchors = ([Runs.of(sent, f"{name}{side}") for side in (0, 1)] for name in ("rivals", "anchors"))
    ranges = key_ranges(budget.tasks(sum(each.size for each in rivals + anchors), share=2), units)
    tasks = [
        Task(folder / f"{start}-{end}", _settle, (rivals, anchors, start, end, budget.buffer)) for start, end in ranges
    ]
    return runner.run("settle doubts", tasks)


def _by_unit(job: Job, parts: Sequence[MatchedPart], side: int, limit: int) -> None:
    with (
        RunWriter(job.folder, limit // 2, f"rivals{side}") as rivals,
        RunWriter(job.folder, limit // 2, f"anchors{side}") as anchors,
    ):
        for part in parts:
            for batch in read_batches(part.matches, columns=["unit", "start", "position", "doubt"]):
                found = batch.filter(batch["start"].to_numpy() >= 0).drop_columns("start")
                anchors.add(found.rename_columns({"unit": "key"}))
            for batch in read_batches(part.matches.with_name(RIVALS_FILE)):
                rivals.add(with_columns(batch, key=batch["unit"], place=part.places(batch)))


def _settle(job: Job, rivals: list[Runs], anchors: list[Runs], start: int, end: int, limit: int) -> None:
    for side in (0, 1):
        lowest, highest = np.full(end - start, np.inf), np.full(end - start, -np.inf)
        doubt = np.zeros(end - start, np.int8)
        for piece in anchors[1 - side].pieces(start, end):
            units = piece["key"].to_numpy() - start
            np.minimum.at(lowest, units, piece["position"].to_numpy().astype(float))
            np.maximum.at(highest, units, piece["position"].to_numpy().astype(float))
            np.maximum.at(doubt, units, piece["doubt"].to_numpy())
        with RunWriter(job.folder, limit, f"moved{side}") as moved:
            for batch in rivals[side].read(start, end, limit, ordered=False):
                units = batch["key"].to_numpy() - start
                # The other side decides if it is in less doubt, and its pages agree.
                agreed = (lowest[units] <= highest[units]) & (highest[units] <= lowest[units] + AGREEMENT)
                rows = np.flatnonzero(agreed & (doubt[units] < batch["doubt"].to_numpy()))
                batch, units = batch.take(rows), units[rows]
                place, rank = batch["place"].to_numpy(), batch["rank"].to_numpy()
                distance = np.abs(batch["position"].to_numpy() - (lowest[units] + highest[units]) / 2)
                order = np.lexsort((rank, distance, place, units))
                best = order[group_bounds(units[order], place[order])[:-1]]
                chosen = batch.take(best[rank[best] > 0]).select(["place", "unit", "start", "end", "found"])
                moved.add(chosen.rename_columns({"place": "key"}))
