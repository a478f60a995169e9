"""`aligned_contexts`: one context a side, from the one best link of each unit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import numbers_in, take_or_null
from paracrawl_builder.core.groups import Groups
from paracrawl_builder.core.options import Options
from paracrawl_builder.engine import Job, KeyRange, Step
from paracrawl_builder.names import SIDES
from paracrawl_builder.rows.shaping.window import WINDOW_TOKENS
from paracrawl_builder.store.pages import Found
from paracrawl_builder.store.pair.held_out import HeldOut
from paracrawl_builder.store.pair.links import Links
from paracrawl_builder.store.pair.sentences import both_sides
from paracrawl_builder.store.units import UnitRange
from paracrawl_builder.views.contexts.render import FOLLOWING, context_columns, loosest_window, render_contexts
from paracrawl_builder.views.contexts.site_boilerplate import SITE_BOILERPLATE
from paracrawl_builder.views.corpus_view import PAIRING_COLUMNS, CorpusView
from paracrawl_builder.views.view import NUMBER, REAL, TEXT, Order, Rendering, for_each_side

_OF_LINKS = {  # a side's columns, and what they are made from
    "url": ("url", TEXT),
    "start": ("first_character", NUMBER),
    "end": ("end_character", NUMBER),
    "match": ("found", pa.int8()),
}
_UNIT_SIZE = 100  # bytes in the result


class AlignedContexts(CorpusView):
    name = "aligned_contexts"
    about = "sentence pairs with one context a side, from two pages that translate each other"
    options = (*CorpusView.options, FOLLOWING, SITE_BOILERPLATE)
    cuts = (WINDOW_TOKENS,)

    def columns(self, options: Options) -> pa.Schema:
        contexts = context_columns((0, 1), {"following": FOLLOWING in options})
        of_unit = [("unit_id", TEXT), ("collection", TEXT), ("bicleaner", REAL)]
        kinds = {"start": NUMBER, "end": NUMBER, "match": TEXT, "pages": NUMBER}
        of_sides = [column for name, kind in kinds.items() for column in for_each_side(name, kind)]
        return pa.schema([*contexts, *for_each_side("url", TEXT), *of_unit, *of_sides, *PAIRING_COLUMNS])

    def made(self, options: Options) -> Options:
        return loosest_window(options)

    def render(self, order: Order) -> Rendering:
        corpus, hold_out = self.corpus(order), self.hold_out(order)
        links, held = Links.find(corpus, order.common), hold_out[0].held if hold_out else None
        shares = corpus.units.in_turns(links.size + _UNIT_SIZE * corpus.units.count, order.runner.budget)
        chosen = order.runner.map("choose pages", [ChooseLinks(links, ranges, held) for ranges in shares])
        return render_contexts(corpus, order, hold_out, chosen)


@dataclass(frozen=True)
class ChooseLinks(Step[None]):
    """Leaves a run with a row for every unit, and for each side runs of the matches to cut, by place."""

    links: Links
    ranges: list[UnitRange]
    held: HeldOut | None

    def run(self, job: Job) -> None:
        with job.runs(share=2) as of_units, job.runs("source", 4) as source, job.runs("target", 4) as target:
            for units in self.ranges:
                best = self._chosen(units.keys, job.limit)
                of_units.add(self._by_unit(best, units.keys, job.limit))
                for side, runs in zip(SIDES, (source, target), strict=True) if best else ():
                    matches = {name: best[f"{side}_{name}"] for name in ("start", "end", "found")}
                    runs.add({"key": best[f"{side}_place"], "unit": best["key"], **matches})

    def _chosen(self, units: KeyRange, limit: int) -> pa.RecordBatch:
        batches = self.links.read(units, limit)
        best = [self._best(links.filter((both_sides(links, "start") > 0).all(axis=0))) for links in batches]
        return self._best(pa.concat_batches(best)) if best else pa.record_batch({})

    def _by_unit(self, best: pa.RecordBatch, units: KeyRange, limit: int) -> dict[str, Any]:
        rows = np.full(units.end - units.start, -1)
        if best:
            rows[best["key"].to_numpy() - units.start] = np.arange(len(best))

        def by_unit(name: str, kind: pa.DataType) -> pa.Array:
            return take_or_null(best[name], rows).cast(kind) if best else pa.nulls(len(rows), kind)

        columns = {"key": np.arange(*units), **{name: by_unit(name, kind) for name, kind in PAIRING_COLUMNS}}
        for number, side in enumerate(SIDES):
            columns |= {
                f"{side}_{name}": by_unit(f"{side}_{origin}", kind) for name, (origin, kind) in _OF_LINKS.items()
            }
            columns[f"{side}_match"] = pa.array([each.label for each in Found]).take(columns[f"{side}_match"])
            columns[f"{side}_outcome"] = self.links.outcomes(number, units)
            columns[f"{side}_pages"] = self._page_counts(number, units, limit)
        return columns

    def _best(self, links: pa.RecordBatch) -> pa.RecordBatch:
        """Pages that are not held out; of those, the ones that share most units; and then the first in the crawl."""
        unit, shared, source, target = numbers_in(links, "key", "shared_units", "source_place", "target_place")
        splits = [self.held.splits_of(links[f"{side}_url"]) for side in SIDES] if self.held else []
        return links.take(Groups(unit, by=[*splits, -shared, source, target]).firsts)

    def _page_counts(self, side: int, units: KeyRange, limit: int) -> np.ndarray:
        """Under how many URLs each unit's sentence was found."""
        counts = np.zeros(units.end - units.start, np.int32)
        for batch in self.links.placements[side].read(units, limit, ["key", "url_key", "start"], ordered=False):
            unit, url = numbers_in(batch.filter(batch["start"].to_numpy() >= 0), "key", "url_key")
            counts += np.bincount(unit[Groups(unit, url).firsts] - units.start, minlength=len(counts))
        return counts
