"""The three published views and `aligned_contexts`. Views that share their options share one pass."""

from dataclasses import replace

import numpy as np

from paracrawl_builder.files.batches import bounds_of
from paracrawl_builder.filters.duplicates import find_duplicates, fingerprints
from paracrawl_builder.index.tmx_units import SIDES
from paracrawl_builder.names import Config
from paracrawl_builder.options import Options
from paracrawl_builder.output.columns import schema_of
from paracrawl_builder.output.shards import ROWS, shard_count
from paracrawl_builder.pairing.choose import choose_links
from paracrawl_builder.pairing.links import Links
from paracrawl_builder.render.cut import Cutting, cut_contexts
from paracrawl_builder.render.rows import Rendering, View, render_shard
from paracrawl_builder.render.site_boilerplate import find_repeated
from paracrawl_builder.render.spans import TEXT_FILE
from paracrawl_builder.shape.finish import Finish
from paracrawl_builder.shape.shaper import Shaper, window_to_cut
from paracrawl_builder.store.pages import group_parts
from paracrawl_builder.store.store import Corpus
from paracrawl_builder.store.units import UnitRange
from paracrawl_builder.tasks.shuffle import Runs, RunWriter
from paracrawl_builder.tasks.tally import Tally
from paracrawl_builder.tasks.task import Done, Job, Task
from paracrawl_builder.views.work import Rendered, Work, shards_of

# Bytes of pages past which the page cache cannot be counted on to serve reads at random.
COPY_OUT_FROM = 8 << 30


def render_contexts(corpus: Corpus, configs: list[Config], options: Options, work: Work) -> list[Rendered]:
    budget, contexts = work.runner.budget, options.contexts
    sides = sorted({side for config in configs for side in config.context_sides})
    chosen = _choose_links(corpus, options, work) if configs[0].view == "aligned_contexts" else None
    window, most = window_to_cut(options), contexts.max_contexts
    cut = _cut(corpus, sides, window, chosen, options, work)
    everything = [done for side in sides for done in cut[side]]
    shapers = [Shaper(config, options, window, most, domains_applied=True) for config in configs]
    rendering = Rendering(
        views=[View(s.config, schema_of(s.config, options), Finish(s, options.filters.exclude_tests)) for s in shapers],
        spans={side: Runs.of(cut[side]) for side in sides},
        texts=[done.folder / TEXT_FILE for done in everything],
        mapped=sum(done.sizes[TEXT_FILE] for done in everything) < budget.spare / 2 and len(everything) < 200,
        max_contexts=most,
        following=bool(contexts.following),
        with_urls=contexts.with_urls,
        judge=work.judge(corpus.pair, options),
        min_bicleaner=options.filters.min_bicleaner,
        duplicates=_duplicates(corpus, work) if options.filters.deduplicate else Runs(),
        links=None if chosen is None else Runs.of(chosen),
        collections=corpus.units.commonest("collection"),
        hosts=[corpus.units.commonest(f"{side}_host") for side in SIDES],
        limit=budget.buffer,
    )
    ranges = corpus.units.ranges(shard_count(sum(done.value for done in everything) + corpus.units.size))
    tasks = [
        Task(work.shards / f"{n:05}", render_shard, (each, rendering), each.end - each.start)
        for n, each in enumerate(ranges)
    ]
    results = work.runner.run("write rows", tasks, alone=bool(options.filters.min_similarity))
    tally = Tally.sum([corpus.tally, *(done.tally for done in results)])
    return [Rendered(config, {"train": shards_of(results, config.view)}, _of_view(tally, config)) for config in configs]


def _cut(
    corpus: Corpus, sides: list[int], window: int, chosen: list[Done] | None, options: Options, work: Work
) -> dict[int, list[Done]]:
    budget, contexts = work.runner.budget, options.contexts
    copy_out = sum(part.pages.size for side in sides for part in corpus.sides[side]) > COPY_OUT_FROM
    common = Cutting(
        window,
        contexts.following,
        contexts.with_urls,
        contexts.max_contexts,
        contexts.seed,
        contexts.block_domains,
        copy_out,
        budget.buffer,
    )
    tasks: list[Task] = []
    counts = []
    for side in sides:
        parts, least = corpus.sides[side], contexts.site_boilerplate
        repeated = find_repeated(parts, least, work.scratch / SIDES[side], work.runner) if least else None
        cutting = replace(common, repeated=repeated, chosen=None if chosen is None else Runs.of(chosen, SIDES[side]))
        groups = group_parts(parts, budget.tasks(sum(part.weight for part in parts)))
        for group in groups:
            arguments = (group, len(tasks), cutting)
            tasks.append(
                Task(work.scratch / f"cut-{len(tasks)}", cut_contexts, arguments, sum(p.weight for p in group))
            )
        counts.append(len(groups))
    done, bounds = work.runner.run("cut contexts", tasks), bounds_of(np.array(counts))
    return {side: done[bounds[n] : bounds[n + 1]] for n, side in enumerate(sides)}


def _choose_links(corpus: Corpus, options: Options, work: Work) -> list[Done]:
    links, budget = Links.find(corpus, work.scratch, work.runner), work.runner.budget
    ranges = corpus.units.ranges(budget.tasks(links.size + 100 * corpus.units.count))
    arguments = [(links, each.start, each.end, options.contexts.block_domains, budget.buffer) for each in ranges]
    return work.runner.run(
        "choose pages", [Task(work.scratch / f"chosen-{n}", choose_links, a) for n, a in enumerate(arguments)]
    )


def _duplicates(corpus: Corpus, work: Work) -> Runs:
    budget = work.runner.budget
    ranges = enumerate(corpus.units.ranges(budget.tasks(corpus.units.size)))
    tasks = [Task(work.scratch / f"prints-{n}", _fingerprint, (each, budget.buffer)) for n, each in ranges]
    return find_duplicates(Runs.of(work.runner.run("hash pairs", tasks)), work.scratch, work.runner)


def _fingerprint(job: Job, units: UnitRange, limit: int) -> None:
    with RunWriter(job.folder, limit) as runs:
        for first, batch in units.read(list(SIDES)):
            runs.add(fingerprints(batch["source"], batch["target"], first + np.arange(batch.num_rows)))


def _of_view(tally: Tally, config: Config) -> Tally:
    """Without the other views' rows, and the side that this view has no contexts for."""
    unused = {language for side, language in enumerate(config.pair.languages) if side not in config.context_sides}
    return tally.only(lambda ledger: ledger[1] == config.view if ledger[0] == ROWS else not unused & set(ledger[1:]))
