"""For the aligned view: the one best link of each unit."""

import numpy as np
import pyarrow as pa

from paracrawl_builder.files.batches import group_bounds
from paracrawl_builder.index.tmx_units import SIDES
from paracrawl_builder.output.funnel import Outcome
from paracrawl_builder.pairing.links import Links
from paracrawl_builder.render.spans import outcomes_of
from paracrawl_builder.shape.block_lists import blocked_urls
from paracrawl_builder.store.pages import Found
from paracrawl_builder.tasks.shuffle import RunWriter
from paracrawl_builder.tasks.task import Job


def choose_links(job: Job, links: Links, start: int, end: int, blocked: tuple[str, ...], limit: int) -> None:
    """Leaves a run with a row for every unit, and for each side runs of the matches to cut, by place."""
    best = None
    for batch in links.read(start, end):
        usable = (batch["source_start"].to_numpy() > 0) & (batch["target_start"].to_numpy() > 0)
        for side in SIDES if blocked else ():
            usable &= ~blocked_urls(batch[f"{side}_url"], blocked)
        best = _best(pa.concat_batches([best, batch.filter(usable)]) if best else batch.filter(usable))
    rows = np.full(end - start, -1)
    if best:
        rows[best["key"].to_numpy() - start] = np.arange(best.num_rows)

    def of_units(name: str, kind: pa.DataType) -> pa.Array:
        return best[name].take(pa.array(rows, mask=rows < 0)).cast(kind) if best else pa.nulls(len(rows), kind)

    columns = {"key": np.arange(start, end), "shared_units": of_units("shared_units", pa.int32())}
    columns["pairing_strength"] = of_units("pairing_strength", pa.float32())
    for number, side in enumerate(SIDES):
        columns[f"{side}_outcome"], columns[f"{side}_pages"] = _reach(links, number, start, end, blocked, limit)
        columns[f"{side}_url"] = of_units(f"{side}_url", pa.string())
        columns[f"{side}_start"] = of_units(f"{side}_first_character", pa.int32())
        columns[f"{side}_end"] = of_units(f"{side}_end_character", pa.int32())
        columns[f"{side}_match"] = pa.array([each.label for each in Found]).take(of_units(f"{side}_found", pa.int8()))
        if best:
            with RunWriter(job.folder, limit, side) as runs:
                matches = {name: best[f"{side}_{name}"] for name in ("start", "end", "found")}
                runs.add(pa.record_batch({"key": best[f"{side}_place"], "unit": best["key"], **matches}))
    with RunWriter(job.folder, limit) as runs:
        runs.add(pa.record_batch(columns))


def _best(links: pa.RecordBatch) -> pa.RecordBatch:
    """The pages that share most units, and of those the first in the crawl."""
    unit, shared = links["key"].to_numpy(), links["shared_units"].to_numpy()
    order = np.lexsort((links["target_place"].to_numpy(), links["source_place"].to_numpy(), -shared, unit))
    return links.take(order[group_bounds(unit[order])[:-1]])


def _reach(
    links: Links, side: int, start: int, end: int, blocked: tuple[str, ...], limit: int
) -> tuple[np.ndarray, ...]:
    """How far each unit's side came on any page, and under how many URLs its sentence was found."""
    outcomes, pages = np.zeros(end - start, np.int8), np.zeros(end - start, np.int32)
    for piece in links.placements[side].pieces(start, end):
        reached = outcomes_of(piece["found"].to_numpy(), piece["start"].to_numpy())
        if blocked:
            reached[blocked_urls(piece["url"], blocked) & (reached == Outcome.KEPT)] = Outcome.FILTERED
        np.maximum.at(outcomes, piece["key"].to_numpy() - start, reached)
    for batch in links.placements[side].read(start, end, limit, ["key", "url_key", "start"], ordered=False):
        unit, url, at = (column.to_numpy() for column in batch.columns)
        order = np.flatnonzero(at >= 0)
        order = order[np.lexsort((url[order], unit[order]))]
        pages += np.bincount(unit[order[group_bounds(unit[order], url[order])[:-1]]] - start, minlength=len(pages))
    return outcomes, pages
