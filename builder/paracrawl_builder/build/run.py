"""`build`: fill the store with what the configs need, render them, and add them to OUT."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from paracrawl_builder.build.fill import fill_store
from paracrawl_builder.build.inputs import RawPair
from paracrawl_builder.build.plan import Plan, plan_configs
from paracrawl_builder.build.session import NoRows, Session, logger, session, store_of
from paracrawl_builder.files.commit import remove
from paracrawl_builder.files.source import Source
from paracrawl_builder.names import CONTEXT_SIDES, Config
from paracrawl_builder.options import Options
from paracrawl_builder.output.entry import Entry
from paracrawl_builder.paragraphs.benchmark_files import BenchmarkSentences
from paracrawl_builder.paragraphs.benchmark_layout import BenchmarkFiles
from paracrawl_builder.paragraphs.sentences import StoredSentences
from paracrawl_builder.views.contexts import render_contexts
from paracrawl_builder.views.paragraphs import paper_tables, render_documents, render_paragraphs
from paracrawl_builder.views.splits import split
from paracrawl_builder.views.titles import render_titles
from paracrawl_builder.views.work import Rendered, Work


def build(configs: list[Config], options: Options, out: Path, progress: bool = False) -> list[Entry]:
    """Configs that OUT holds already are left alone. One without rows is left out; if all are, NoRows is raised."""
    return build_planned(plan_configs(configs, options, store_of(out, options.running)), options, out, progress)


def build_planned(plans: list[Plan], options: Options, out: Path, progress: bool) -> list[Entry]:
    empty: list[str] = []
    with session(out, options.running, progress) as run:
        entries = {plan.config: run.out.current(plan.config, plan.origin.key) for plan in plans}
        missing = [plan for plan in plans if not entries[plan.config]]
        if raws := {plan.config.pair: plan.inputs for plan in missing if isinstance(plan.inputs, RawPair)}:
            fill_store(run.store, list(raws.values()), options.sources, run.runner)
        for plan, rendered in _render_all(missing, run):
            try:
                entries[plan.config] = run.add(rendered, plan.origin)
            except NoRows as error:
                empty.append(str(error))
        if any(entries.values()):
            run.out.describe(run.out.entries())  # a killed run may have recorded its rows but not their card
    if not any(entries.values()):
        raise NoRows("\n".join(empty))
    for message in empty:
        logger.warning(message)
    return [entry for entry in entries.values() if entry]


def _render_all(plans: list[Plan], run: Session) -> Iterator[tuple[Plan, Rendered]]:
    together = defaultdict(list)
    for plan in plans:
        together[plan.config.pair, plan.config.view in CONTEXT_SIDES or plan.config.view].append(plan)
    for group in together.values():
        work = run.work(*(plan.origin.key for plan in group))
        for plan, rendered in zip(group, _render(group, work), strict=True):
            if rendered.splits["train"] and (unit := plan.options.splits.unit(plan.config.view)):
                rendered = split(rendered, unit, plan.options, work)
            if rendered.splits.get("train") and plan.config.view == "paragraphs":
                rendered = replace(rendered, tables=paper_tables(rendered, work.scratch, work.runner))
            yield plan, rendered
        remove(work.scratch)
        remove(work.shards)


def _render(plans: list[Plan], work: Work) -> list[Rendered]:
    config, options, inputs = plans[0].config, plans[0].options, plans[0].inputs
    if isinstance(inputs, Source):
        return [render_titles(inputs, config, options, work)]
    if isinstance(inputs, BenchmarkFiles):
        aligned = BenchmarkSentences.find(inputs, config.pair, options.sources.max_damaged, work.scratch, work.runner)
        return [render_paragraphs(aligned, aligned.tally, config, options, work)]
    corpus = work.store.corpus(config.pair, work.store.listing(config.pair, options.sources))
    if config.context_sides:
        return render_contexts(corpus, [plan.config for plan in plans], options, work)
    sentences = StoredSentences.find(corpus, options.filters.min_bicleaner, work.scratch, work.runner)
    render = render_paragraphs if config.view == "paragraphs" else render_documents
    return [render(sentences, corpus.tally, config, options, work)]
