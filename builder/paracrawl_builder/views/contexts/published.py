"""The three published views."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import lengths_of
from paracrawl_builder.core.options import AnyOptions, Options, switch
from paracrawl_builder.engine import Tally
from paracrawl_builder.names import PUBLISHED_MAX_CONTEXTS, PUBLISHED_VIEWS, SIDES, Config
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.shaping.cap import MAX_CONTEXTS
from paracrawl_builder.rows.shaping.window import WINDOW_TOKENS
from paracrawl_builder.rows.stage import SEED, Stage
from paracrawl_builder.views.contexts.assemble import CONTEXT_SIDES
from paracrawl_builder.views.contexts.render import FOLLOWING, context_columns, loosest_window, render_contexts
from paracrawl_builder.views.contexts.site_boilerplate import SITE_BOILERPLATE
from paracrawl_builder.views.corpus_view import CorpusView
from paracrawl_builder.views.view import REAL, TEXT, Order, Rendering

WITH_URLS = switch("with_urls", "also keep the URL of each context")
_ABOUT = {
    "src_contexts": "the source sentence",
    "trg_contexts": "the target sentence",
    "both_contexts": "both sentences",
}


class PublishedContexts(CorpusView):
    family = "published"
    options = (*CorpusView.options, FOLLOWING, SITE_BOILERPLATE, WITH_URLS)
    cuts = (WINDOW_TOKENS, MAX_CONTEXTS)
    may_hold_test_sets = True

    def __init__(self, name: str) -> None:
        self.name, self.about = name, f"sentence pairs with the text before {_ABOUT[name]}"
        self.needed_sides = CONTEXT_SIDES[name]

    def columns(self, options: Options) -> pa.Schema:
        return context_columns(self.needed_sides, {"following": FOLLOWING in options, "urls": options[WITH_URLS]})

    @property
    def reverse(self) -> str:
        return {"src_contexts": "trg_contexts", "trg_contexts": "src_contexts"}.get(self.name, self.name)

    def spare_columns(self, inputs: Any) -> Sequence[pa.Field]:
        return [pa.field("bicleaner", REAL), *(pa.field(f"{SIDES[side]}_urls", TEXT) for side in self.needed_sides)]

    def honoured(self, options: Options) -> AnyOptions:
        return [*super().honoured(options), SEED]  # it chooses among more than 1000 contexts

    def made(self, options: Options) -> Options:
        return loosest_window(options).having(MAX_CONTEXTS, max(options[MAX_CONTEXTS] or 0, PUBLISHED_MAX_CONTEXTS))

    def render(self, order: Order) -> Rendering:
        corpus, hold_out = self.corpus(order), self.hold_out(order)
        if hold_out:
            order = replace(order, columns={*order.columns, "source_urls", "target_urls"})
        return render_contexts(corpus, order, [OwnContexts(), *hold_out], links=None)

    def own_counts(self, tally: Tally, config: Config) -> Tally:
        unused = {language for side, language in enumerate(config.pair.languages) if side not in self.needed_sides}
        others = unused | set(PUBLISHED_VIEWS) - {self.name}
        return tally.renamed(lambda ledger: None if others & set(ledger[1:]) else ledger)


@dataclass(frozen=True)
class OwnContexts(Stage):
    """Takes one view's rows and columns from those that were rendered for several. The rest is counted already."""

    def apply(self, rows: Rows) -> Rows:
        sides = [SIDES[side] for side in CONTEXT_SIDES[rows.trip.config.view]]
        others = tuple(f"{side}_" for side in SIDES if side not in sides)
        batch = rows.batch.select([name for name in rows.batch.schema.names if not name.startswith(others)])
        return replace(rows, batch=batch).where(np.all([lengths_of(rows[f"{side}_context"]) > 0 for side in sides], 0))
