"""From a corpus to the parts of the context views: contexts are cut side by side, and then joined by unit."""

from collections.abc import Mapping, Sequence

import pyarrow as pa

from paracrawl_builder.core.options import Option, Options, whole
from paracrawl_builder.engine import Done, Runs, Tally
from paracrawl_builder.names import PUBLISHED_WINDOW, SIDES
from paracrawl_builder.rows.shaping.cap import MAX_CONTEXTS
from paracrawl_builder.rows.shaping.window import WINDOW_TOKENS
from paracrawl_builder.rows.stage import SEED, Stage
from paracrawl_builder.store.pages import group_parts
from paracrawl_builder.store.store import Corpus
from paracrawl_builder.views.contexts.assemble import Assembly, ContextRows
from paracrawl_builder.views.contexts.cut import CutContexts, Cutting
from paracrawl_builder.views.contexts.funnel import Funnel
from paracrawl_builder.views.contexts.site_boilerplate import SITE_BOILERPLATE, find_repeated
from paracrawl_builder.views.contexts.spans import TEXT_FILE, TextFiles
from paracrawl_builder.views.view import TEXT, Order, Rendering

FOLLOWING = Option("following", whole(0), 0, "also keep this many tokens after the sentence")
# Bytes of pages past which the page cache cannot be counted on to serve reads at random.
COPY_OUT_FROM = 8 << 30
_MOST_MAPPED_FILES = 200


def context_columns(sides: Sequence[int], companions: Mapping[str, bool]) -> pa.Schema:
    own = [SIDES[side] for side in sides]
    extras = [f"{side}_{name}" for name, is_wanted in companions.items() if is_wanted for side in own]
    return pa.schema([(name, TEXT) for name in ["source", *(f"{side}_context" for side in own), "target", *extras]])


def loosest_window(options: Options) -> Options:
    return Options().having(WINDOW_TOKENS, max(options[WINDOW_TOKENS] or 0, PUBLISHED_WINDOW))


def render_contexts(corpus: Corpus, order: Order, rules: Sequence[Stage], links: list[Done[None]] | None) -> Rendering:
    """`links` are the results of `ChooseLinks`, if only the chosen matches are to be cut."""
    runner, options = order.runner, order.options
    sides = [side for side in (0, 1) if f"{SIDES[side]}_context" in order.columns]
    cutting = Cutting(
        window=order.made[WINDOW_TOKENS] or PUBLISHED_WINDOW,
        following=options[FOLLOWING],
        with_urls=any(f"{side}_urls" in order.columns for side in SIDES),
        max_contexts=order.made[MAX_CONTEXTS] or 1,
        seed=options[SEED],
        copy_out=sum(part.size for side in sides for part in corpus.pages[side]) > COPY_OUT_FROM,
    )
    steps = {}
    for side in sides:
        pages, least = corpus.pages[side], options[SITE_BOILERPLATE]
        repeated = find_repeated(pages, least, runner.within(side)) if least else None
        chosen = None if links is None else Runs.of(links, SIDES[side])
        steps[side] = [
            CutContexts(parts, number, corpus.pair.languages[side], cutting, repeated, chosen)
            for number, parts in enumerate(group_parts(pages, runner.budget))
        ]
    cut = runner.map_groups("cut contexts", steps)
    everything = [done for side in sides for done in cut[side]]
    fits_memory = sum(done.sizes[TEXT_FILE] for done in everything) < runner.budget.spare / 2
    is_mapped = fits_memory and len(everything) < _MOST_MAPPED_FILES
    assembly = Assembly(
        configs=order.configs,
        columns=order.columns,
        cutting=cutting,
        spans={side: Runs.of(cut[side]) for side in sides},
        texts={side: TextFiles([done.folder / TEXT_FILE for done in cut[side]], is_mapped) for side in sides},
        links=Runs.of(links or ()),
        funnel=Funnel.of(corpus),
    )
    size = sum(done.value for done in everything) + corpus.units.size
    parts = [ContextRows(units, assembly) for units in corpus.units.ranges(order.part_count(size))]
    return Rendering(parts, Tally.sum([corpus.tally, *(done.tally for done in everything)]), rules)
