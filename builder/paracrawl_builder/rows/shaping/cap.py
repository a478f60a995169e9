"""At most so many contexts for a sentence: those with the lowest seeded hashes."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.groups import Groups
from paracrawl_builder.core.options import Option, whole
from paracrawl_builder.names import PUBLISHED_MAX_CONTEXTS
from paracrawl_builder.rows.rows import Contexts, Rows
from paracrawl_builder.rows.stage import SEED, Request, Shaping, Stage, unless_several_contexts

MAX_CONTEXTS = Option(
    "max_contexts", whole(1, 100_000), None, f"most contexts of one sentence ({PUBLISHED_MAX_CONTEXTS})"
)


@dataclass(frozen=True)
class MaxContexts(Shaping):
    most: int
    seed: int
    option = MAX_CONTEXTS
    other_options = (SEED,)
    is_limit = keeps_rows = True

    @classmethod
    def unfit(cls, columns: pa.Schema) -> str | None:
        return unless_several_contexts(columns)

    @classmethod
    def of(cls, value: int, request: Request) -> Stage | None:
        made = request.made[MAX_CONTEXTS] or PUBLISHED_MAX_CONTEXTS
        if value > made:
            request.refuse(MAX_CONTEXTS, f"these rows were made with {made}. For more, use raw_dir= or store=.")
        return cls(value, request.options[SEED]) if value < made else None

    def apply(self, rows: Rows) -> Rows:
        return rows.without_contexts(self._surplus, "past --max-contexts")

    def _surplus(self, side: str, contexts: Contexts) -> np.ndarray:
        rivals, hashes = contexts.hashed_rivals(self.seed)
        is_surplus = np.zeros(len(contexts.owners), bool)
        is_surplus[rivals] = Groups(contexts.owners[rivals], by=[hashes]).ranks >= self.most
        return is_surplus
