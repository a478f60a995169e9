"""From plans to a dataset folder: fill the store, render each view, run the pipeline, and record the result."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from paracrawl_builder.core.keys import digest
from paracrawl_builder.dataset.describe import entry_of
from paracrawl_builder.dataset.entry import Entry
from paracrawl_builder.dataset.estimate import check_disk
from paracrawl_builder.dataset.folder import OutFolder
from paracrawl_builder.dataset.plan import Plan
from paracrawl_builder.dataset.replacing import OVERWRITE, check_replacement, current_entry, described
from paracrawl_builder.dataset.session import Session, session_for
from paracrawl_builder.dataset.shards import REJECTED, WriteShards, sample_of, shards_of
from paracrawl_builder.dataset.summary import summary
from paracrawl_builder.dataset.templates import compile_templates
from paracrawl_builder.engine import Done, Tally
from paracrawl_builder.engine.tally import Ledger
from paracrawl_builder.errors import InputError, logger
from paracrawl_builder.names import SPLITS, Config, Pair
from paracrawl_builder.rows.passes import prepared
from paracrawl_builder.rows.pipeline import Pipeline
from paracrawl_builder.sources.raw import COLLECTIONS, FIRST_UNITS, MATCH
from paracrawl_builder.store.catalogue import Holding
from paracrawl_builder.store.fill import fill_store
from paracrawl_builder.store.scan import CRAWL_LINES, PAGES
from paracrawl_builder.store.store import Corpus
from paracrawl_builder.views.contexts.funnel import COLLECTION, HOST, OTHERS
from paracrawl_builder.views.sentences.cleaned import KEEP_REJECTED
from paracrawl_builder.views.view import Order

_NAME_IN_LEDGER = {HOST: 2, COLLECTION: 2, PAGES: 1, CRAWL_LINES: 1}  # where a name from the data stands


class NoRows(InputError):
    """Nothing was kept of any config, so none is written."""


def write_dataset(plans: Sequence[Plan], out: Path, shows_progress: bool = False) -> list[Entry]:
    """The plans share their options and their store. Rows that OUT has are left alone, and so is a config with none."""
    with session_for(out, plans[0].store, plans[0].options, shows_progress) as session:
        results: dict[Config, Entry | Tally | None] = {plan.config: current_entry(session.out, plan) for plan in plans}
        if current := [result for result in results.values() if isinstance(result, Entry)]:
            session.out.refresh(current)
        families = defaultdict(list)
        for plan in (plan for plan in plans if not results[plan.config]):
            check_replacement(session.out, plan)
            families[plan.config.pair, plan.view.family or plan.view.name].append(plan)
        if unwritten := [plan for family in families.values() for plan in family]:
            check_disk(unwritten, out)
        corpora, filling = _fill(plans, {pair for pair, _ in families}, session)
        for (pair, _), family in families.items():
            same_pair = [
                plan for plan in plans if (plan.config.pair, type(plan.inputs)) == (pair, type(family[0].inputs))
            ]
            results |= _write_family(family, corpora.get(pair), session.purposes("pairing", same_pair), session)
        leftover = [purpose for work in ("pairing", "rows", "shards") for purpose in session.purposes(work, plans)]
        session.release([*filling, *leftover])
    written = [result for result in results.values() if isinstance(result, Entry)]
    empty = [
        summary(str(config), result, {}) + "\n  It has no rows, so it was not written."
        for config, result in results.items()
        if isinstance(result, Tally)
    ]
    if not written:
        raise NoRows("\n".join(empty))
    for message in empty:
        logger.warning(message)
    return written


def _fill(plans: Sequence[Plan], to_render: set[Pair], session: Session) -> tuple[dict[Pair, Corpus], list[str]]:
    """The corpora, and the purposes of their scratch. A stored pair is mended even if it is not needed."""
    options, holdings = plans[0].options, {}
    for holding in (plan.inputs for plan in plans if isinstance(plan.inputs, Holding)):
        origin = "the raw files" if holding.raw else "the store"
        is_stored = (session.store.units / holding.catalogue.units).exists() and not session.store.is_read_only
        if holding.pair not in holdings and (holding.pair in to_render or is_stored):
            logger.info(f"{holding.pair} from {origin}; collections: {', '.join(holding.catalogue.collections)}")
            holdings[holding.pair] = holding
    chosen = digest(options.only([FIRST_UNITS, COLLECTIONS]))
    purposes = [f"filling {pair} {chosen} {bool(holding.raw)}" for pair, holding in holdings.items()]
    if not holdings:
        return {}, []
    runner = session.runner_for(purposes, list(holdings.values()), options[MATCH])
    corpora = fill_store(session.store, list(holdings.values()), options, runner)
    if not session.store.is_read_only:  # or the corpora have files in it
        session.release(purposes)
    return corpora, purposes


def _write_family(
    plans: list[Plan], corpus: Corpus | None, pairing: list[str], session: Session
) -> dict[Config, Entry | Tally]:
    """For each plan its entry or, if it has no rows, the counts that say why."""
    first, keys = plans[0], [plan.origin.key for plan in plans]
    purposes, shard_purposes = session.purposes("rows", plans), session.purposes("shards", plans)
    runner = session.runner_for(purposes, keys)
    order = Order(
        configs=[plan.config for plan in plans],
        inputs=first.inputs,
        options=first.options,
        made=first.made,
        columns={name for plan in plans for name in plan.columns},
        is_slow=first.pipeline.is_slow,
        corpus=corpus,
        store=session.store,
        runner=runner,
        common=session.runner_for(pairing, first.inputs, first.options.only([MATCH, FIRST_UNITS])),
    )
    rendering = first.view.render(order)
    scores = runner.scratch / "scores" if session.store.is_read_only else session.store.scores
    pipelines = [
        replace(plan.pipeline, stages=(*rendering.rules, *plan.pipeline.stages), scores=scores) for plan in plans
    ]
    pipelines = [prepared(pipeline, rendering.parts, runner, rendering.alone) for pipeline in pipelines]
    keeps_rejected = first.options[KEEP_REJECTED]
    parts = rendering.parts
    steps = [WriteShards(part, number, len(parts), pipelines, keeps_rejected) for number, part in enumerate(parts)]
    beside_out = session.runner_for(shard_purposes, keys, scratch=session.shard_scratch)
    alone = rendering.alone or first.pipeline.uses_every_core
    written = beside_out.map("write rows", steps, alone, meanwhile=compile_templates)
    tally = Tally.sum([rendering.tally, *(done.tally for done in written)])
    results = _record(plans, written, tally, order, session.out)
    session.release([*purposes, *shard_purposes])
    return results


def _record(
    plans: list[Plan], written: list[Done[None]], tally: Tally, order: Order, out: OutFolder
) -> dict[Config, Entry | Tally]:
    """Those that have rows go into OUT together."""
    results: dict[Config, Entry | Tally] = {}
    new, replaced = [], []
    for plan in plans:
        counts = _without_hidden(plan.view.own_counts(tally, plan.config), plan.pipeline)
        for remark in plan.pipeline.remarks(counts):
            logger.info(remark)
        if not (shards := {split: paths for split in SPLITS if (paths := shards_of(written, plan.view.name, split))}):
            results[plan.config] = counts
            continue
        replaced += check_replacement(out, plan, counts)
        sample, tables = sample_of(written, plan.view.name, next(iter(shards))), plan.view.tables(shards, counts, order)
        entry, files = entry_of(plan.pipeline, shards, sample, plan.origin, counts, tables)
        if KEEP_REJECTED in plan.view.options:
            out.keep_rejected(plan.config.pair, shards_of(written, plan.view.name, REJECTED))
        results[plan.config] = entry
        new.append((entry, files))
    if new:
        out.add(new, order.options[OVERWRITE])
    for old in replaced:
        logger.info(f"Replaced {described(old)}.")
    return results


def _without_hidden(tally: Tally, pipeline: Pipeline) -> Tally:
    """A report is published, so it must not name a host that is blocked."""

    def public(ledger: Ledger) -> Ledger:
        at = _NAME_IN_LEDGER.get(ledger[0])
        return (*ledger[:at], OTHERS, *ledger[at + 1 :]) if at and pipeline.hides(ledger[at]) else ledger

    shown = tally.renamed(public)
    shown.places = [place for place in tally.places if not pipeline.hides(place)]
    return shown
