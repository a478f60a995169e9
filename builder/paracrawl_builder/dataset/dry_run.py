"""What a build would read and do, without doing any of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from paracrawl_builder.dataset.estimate import check_disk, estimate, forecasts
from paracrawl_builder.dataset.folder import OutFolder
from paracrawl_builder.dataset.plan import Plan
from paracrawl_builder.dataset.replacing import check_replacement, current_entry, described
from paracrawl_builder.files.disk import shown_size
from paracrawl_builder.store.catalogue import Holding
from paracrawl_builder.store.forecast import Forecast
from paracrawl_builder.store.known_inputs import sources_in


def dry_run(plans: Sequence[Plan], out: Path) -> Iterator[str]:
    """Lines to print. It refuses what the build would refuse at its start."""
    for forecast in forecasts(plans):
        yield from _inputs(forecast)
    unwritten = [plan for plan in plans if not current_entry(OutFolder(out), plan, checked=False)]
    for plan in plans:
        if not isinstance(plan.inputs, Holding):
            yield from (f"{shown_size(each.size):>9}  {each.label}: to be read" for each in sources_in(plan.inputs))
        if not any(plan is each for each in unwritten):
            yield f"{plan.config} is in {out} already."
            continue
        replaced = "".join(f", in place of {described(old)}" for old in check_replacement(OutFolder(out), plan))
        yield f"{plan.config} would be written{replaced}."
    if forecasts(unwritten):
        expected = estimate(unwritten)
        yield f"Estimate for about {expected.units:,.0f} units, if all are found on their pages:"
        yield f"{shown_size(expected.store):>9}  more in the store"
        yield f"{shown_size(expected.scratch):>9}  of scratch at its peak"
        yield f"{shown_size(expected.out):>9}  of shards"
        yield f"{expected.seconds / 3600:>9.2g}  core-hours, without any language check or model"
        check_disk(unwritten, out, expected)


def _inputs(forecast: Forecast) -> Iterator[str]:
    holding, to_scan = forecast.holding, dict(forecast.unscanned())
    yield f"{holding.pair}:"
    tmx = f"{shown_size(holding.raw.tmx.size):>9}  {holding.raw.tmx.label}" if holding.raw else f"{'':9}  the TMX"
    yield f"{tmx}: {f'in the store, {forecast.stored_units.count:,} units' if forecast.stored_units else 'to be read'}"
    for language, files in zip(holding.pair.languages, holding.catalogue.sides, strict=True):
        by_collection = defaultdict(list)
        for file in files:
            by_collection[file.collection].append(file.key)
        for collection, keys in by_collection.items():
            sizes = [to_scan[key].size for key in keys if key in to_scan]
            state = f"{len(sizes):,} of {len(keys):,} files to be scanned" if sizes else "in the store"
            yield f"{shown_size(sum(sizes)) if sizes else '':>9}  {collection}/{language}: {state}"
