"""From plans to a dataset folder: fill the store, render each view, run the pipeline, and record the result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.entry import Entry
from paracrawl_builder.dataset.folder import OutFolder
from paracrawl_builder.dataset.plan import Plan
from paracrawl_builder.dataset.shards import REJECTED, WriteShards, shards_of
from paracrawl_builder.dataset.summary import summary
from paracrawl_builder.engine import Runner, Tally
from paracrawl_builder.engine.tally import Ledger
from paracrawl_builder.errors import InputError, logger
from paracrawl_builder.files.commit import remove
from paracrawl_builder.names import SPLITS
from paracrawl_builder.rows.passes import prepared
from paracrawl_builder.rows.pipeline import Pipeline
from paracrawl_builder.sources.raw import FIRST_UNITS, MATCH, RawPair
from paracrawl_builder.store.fill import fill_store
from paracrawl_builder.store.scan import CRAWL_LINES, PAGES
from paracrawl_builder.store.store import Store
from paracrawl_builder.views.contexts.funnel import COLLECTION, HOST, OTHERS
from paracrawl_builder.views.sentences.cleaned import KEEP_REJECTED
from paracrawl_builder.views.view import Order

_NAME_IN_LEDGER = {HOST: 2, COLLECTION: 2, PAGES: 1, CRAWL_LINES: 1}  # where a name from the data stands


class NoRows(InputError):
    """Nothing was kept of any config, so none is written."""


@dataclass(frozen=True)
class _Session:
    out: OutFolder
    store: Store
    runner: Runner


@contextmanager
def _session(out: Path, options: Options, shows_progress: bool) -> Iterator[_Session]:
    store = Store.beside(out, options)
    runner = Runner.of(options, store.scratch, shows_progress)
    # Workers are stopped before scratch files and locks go, and also if the folders cannot be opened.
    with closing(runner), OutFolder(out).opened(store.folder) as folder, store.opened(), closing(runner):
        yield _Session(folder, store, runner)


def write_dataset(plans: Sequence[Plan], out: Path, shows_progress: bool = False) -> list[Entry]:
    """The plans have the same options. Rows that OUT has are left alone, and a config with none is left out."""
    options, empty = plans[0].options, []
    with _session(out, options, shows_progress) as session:
        entries = {plan.config: session.out.current(plan.config, plan.origin) for plan in plans}
        missing = [plan for plan in plans if not entries[plan.config]]
        if raws := {plan.config.pair: plan.inputs for plan in missing if isinstance(plan.inputs, RawPair)}:
            fill_store(session.store, list(raws.values()), options, session.runner)
        families = defaultdict(list)
        for plan in missing:
            families[plan.config.pair, plan.view.family or plan.view.name].append(plan)
        for family in families.values():
            for plan, result in zip(family, _write_family(family, session), strict=True):
                if isinstance(result, Entry):
                    entries[plan.config] = result
                else:
                    empty.append(summary(str(plan.config), result, {}) + "\n  It has no rows, so it was not written.")
        if not (written := [entry for entry in entries.values() if entry]):
            raise NoRows("\n".join(empty))
        session.out.refresh(written)
    for message in empty:
        logger.warning(message)
    return written


def _write_family(plans: list[Plan], session: _Session) -> list[Entry | Tally]:
    """For each plan its entry or, if it has no rows, the counts that say why."""
    first, runner = plans[0], session.runner.within([plan.origin.key for plan in plans])
    order = Order(
        configs=[plan.config for plan in plans],
        inputs=first.inputs,
        options=first.options,
        made=first.made,
        columns={name for plan in plans for name in plan.columns},
        is_slow=first.pipeline.is_slow,
        store=session.store,
        runner=runner,
        common=session.runner.within(first.config.pair, first.inputs, first.options.only([MATCH, FIRST_UNITS])),
    )
    rendering = first.view.render(order)
    pipelines = [plan.pipeline.with_stages([*rendering.rules, *plan.pipeline.stages]) for plan in plans]
    pipelines = [prepared(pipeline, rendering.parts, runner, rendering.alone) for pipeline in pipelines]
    keeps_rejected = first.options[KEEP_REJECTED]
    steps = [WriteShards(part, number, pipelines, keeps_rejected) for number, part in enumerate(rendering.parts)]
    beside_out = replace(runner, scratch=session.out.scratch / runner.scratch.name)  # so that shards need no copying
    results = beside_out.map("write rows", steps, alone=rendering.alone or first.pipeline.uses_every_core)
    tally = Tally.sum([rendering.tally, *(done.tally for done in results)])

    entries: list[Entry | Tally] = []
    for plan in plans:
        counts = _without_hidden(plan.view.own_counts(tally, plan.config), plan.pipeline)
        if shards := {split: paths for split in SPLITS if (paths := shards_of(results, plan.view.name, split))}:
            entries.append(
                session.out.add(plan.config, shards, plan.origin, counts, plan.view.tables(shards, counts, order))
            )
        else:
            entries.append(counts)
        if KEEP_REJECTED in plan.view.options:
            session.out.keep_rejected(plan.config.pair, shards_of(results, plan.view.name, REJECTED))
    remove(runner.scratch)
    remove(beside_out.scratch)
    return entries


def _without_hidden(tally: Tally, pipeline: Pipeline) -> Tally:
    """A report is published, so it must not name a host that is blocked."""

    def public(ledger: Ledger) -> Ledger:
        at = _NAME_IN_LEDGER.get(ledger[0])
        return (*ledger[:at], OTHERS, *ledger[at + 1 :]) if at and pipeline.hides(ledger[at]) else ledger

    shown = tally.renamed(public)
    shown.places = [place for place in tally.places if not pipeline.hides(place)]
    return shown
