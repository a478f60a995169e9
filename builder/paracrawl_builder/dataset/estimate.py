"""About how much disk and time a build takes. docs/scaling.md has the measurements behind the rates."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from paracrawl_builder.dataset.plan import Plan
from paracrawl_builder.errors import RunError, logger
from paracrawl_builder.files.disk import shortage, size_below
from paracrawl_builder.names import PUBLISHED_WINDOW
from paracrawl_builder.rows.shaping.window import WINDOW_TOKENS
from paracrawl_builder.sources.raw import FIRST_UNITS
from paracrawl_builder.store.catalogue import Holding
from paracrawl_builder.store.forecast import Forecast
from paracrawl_builder.views.contexts.render import COPY_OUT_FROM

# Bytes: of a unit and of a page in the store; of a context of 512 tokens as text, and in a shard.
_UNIT, _PAGE, _CONTEXT, _STORED_CONTEXT = 150, 2600, 2800, 900
_INFLATION = 2.3  # of a crawl file, and of stored pages
# Seconds of one core: for a byte of a crawl file; to index and match a unit; for a row, and for each of its contexts.
_TO_SCAN, _TO_MATCH, _TO_WRITE, _TO_CUT = 4.3e-9, 17e-6, 3e-6, 7e-6
_ROUTED_COPIES = 2  # before and after the join
_SURE_SHARE = 0.5  # of what a sample of the TMX suggests
_PLENTY = 200  # times the TMX. With so much free besides the crawl's size, an estimate is not worth its time.


@dataclass(frozen=True)
class Estimate:
    """If every unit is found on its pages. Filters' models are not counted."""

    units: float = 0
    store: float = 0  # bytes that are added
    scratch: float = 0  # at its peak
    out: float = 0
    least: float = 0  # bytes in the store's folder, even if nothing is found
    seconds: float = 0  # of one core

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(**{name: value + vars(other)[name] for name, value in vars(self).items()})


def forecasts(plans: Sequence[Plan]) -> list[Forecast]:
    holdings = {plan.config.pair: plan.inputs for plan in plans if isinstance(plan.inputs, Holding)}
    return [Forecast.of(holding, plans[0].store) for holding in holdings.values()]


def estimate(plans: Sequence[Plan]) -> Estimate:
    """Pairs that share a crawl file scan it once."""
    all_forecasts = forecasts(plans)
    unscanned = {key: file.size for forecast in all_forecasts for key, file in forecast.unscanned()}
    total = Estimate(seconds=_TO_SCAN * sum(unscanned.values()))
    for forecast in all_forecasts:
        total += _of_pair(forecast, [plan for plan in plans if plan.config.pair == forecast.holding.pair])
    return total


def _of_pair(forecast: Forecast, plans: list[Plan]) -> Estimate:
    sizes, crawl = forecast.unit_sizes(plans[0].options[FIRST_UNITS]), sum(f.size for _, f in forecast.unscanned())
    index, routing = (0 if forecast.stored_units else _UNIT * sizes.units), _ROUTED_COPIES * sizes.routed * bool(crawl)
    pages = min(crawl, _PAGE * sizes.urls)
    contexts = sum(map(_contexts_in_a_row, plans))
    text = forecast.stored_text + _INFLATION * pages
    if text > COPY_OUT_FROM:
        text = max(text, _CONTEXT * sizes.units * max(map(_contexts_in_a_row, plans)))
    return Estimate(
        units=sizes.units,
        store=index + pages,
        scratch=max(routing, text if contexts else _ROUTED_COPIES * sizes.routed),
        out=sizes.units * (_UNIT * len(plans) + _STORED_CONTEXT * contexts),
        least=_SURE_SHARE * (index + routing),
        seconds=sizes.units * (_TO_MATCH * bool(crawl) + _TO_WRITE * len(plans) + _TO_CUT * contexts),
    )


def _contexts_in_a_row(plan: Plan) -> float:
    """As so many of 512 tokens."""
    columns = sum(name.endswith("_context") for name in plan.pipeline.columns.names)
    return columns * (plan.options[WINDOW_TOKENS] or PUBLISHED_WINDOW) / PUBLISHED_WINDOW


def check_disk(plans: Sequence[Plan], out: Path, expected: Estimate | None = None) -> None:
    """Refuses a build that cannot fit, and warns of one that may not."""
    store = out if plans[0].store.is_read_only else plans[0].store.folder
    if expected is None and _has_plenty(plans, store, out):
        return
    expected = expected or estimate(plans)
    if shortage([(store, expected.least)]):
        begun = sum(map(size_below, (plans[0].store.scratch, plans[0].store.units)))  # by a run that was stopped
        if short := shortage([(store, expected.least - begun)]):
            raise RunError(
                f"This build needs at least {short}. Nothing has been done. "
                "Make room, put --store on another disk, or try a part with --first-units."
            )
    if short := shortage([(store, expected.store + expected.scratch), (out, expected.out)]):
        logger.warning(
            f"If every unit is found, this build needs about {short}. If the disk fills up, it stops; "
            "make room then, and the same command goes on."
        )


def _has_plenty(plans: Sequence[Plan], store: Path, out: Path) -> bool:
    raws = [plan.inputs.raw for plan in plans if isinstance(plan.inputs, Holding)]
    if not all(raws):  # then the store has the figures
        return False
    size = sum(_PLENTY * raw.tmx.size + sum(f.texts.size for each in raw.crawl for f in each) for raw in raws if raw)
    return not shortage([(store, size), (out, size)])
