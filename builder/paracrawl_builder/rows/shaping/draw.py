"""The paper's training draw. It is seeded by the pair's text, so neither the rows' order nor who reads them matters."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import bytes_of, hashes_of, slices_of
from paracrawl_builder.core.groups import mixed, run_bounds
from paracrawl_builder.core.options import Option, switch, whole
from paracrawl_builder.languages import base_code
from paracrawl_builder.names import SIDES, Pair
from paracrawl_builder.rows.rows import Contexts, Rows
from paracrawl_builder.rows.shaping.counting import TOKENIZER, Counting
from paracrawl_builder.rows.shaping.window import line_starts
from paracrawl_builder.rows.stage import SEED, Request, Shaping, Stage

DRAW_TOKENS = 256
EPOCH = Option("epoch", whole(0), 0, "which draw; a stream adds what `set_epoch` is given")


@dataclass(frozen=True)
class Draw(Shaping):
    seed: int
    epoch: int
    counting: Counting
    option = switch("draw", f"the paper's training draw: one context a side, of 1 to {DRAW_TOKENS} tokens")
    other_options = (SEED, EPOCH, TOKENIZER)
    follows_epoch = keeps_rows = True
    version = 2

    @classmethod
    def of(cls, value: bool, request: Request) -> Stage:
        return cls(request.options[SEED], request.options[EPOCH], Counting.of(request.options))

    def apply(self, rows: Rows) -> Rows:
        order = _sides_in_fixed_order(rows.trip.config.pair)
        seeds = mixed(*(hashes_of(rows[side]) for side in order), self.seed, self.epoch + rows.trip.epoch)
        for side in rows.context_sides:
            contexts = rows.contexts(side)
            bounds = run_bounds(contexts.owners)
            own_seeds = seeds[contexts.owners[bounds[:-1]]]
            chosen = contexts.take(bounds[:-1] + mixed(own_seeds, order.index(side)) % np.diff(bounds))
            rows.count_contexts(side, "not drawn", len(contexts.owners) - len(chosen.owners))
            rows = rows.with_contexts(
                side, replace(chosen, texts=_cut(chosen, 1 + own_seeds % DRAW_TOKENS, self.counting))
            )
        return rows


def _sides_in_fixed_order(pair: Pair) -> tuple[str, ...]:
    """So that both directions of a pair draw alike."""
    first = min(pair.languages, key=lambda language: (base_code(language) != "eng", language))
    return SIDES if first == pair.source else SIDES[::-1]


def _cut(contexts: Contexts, lengths: np.ndarray, counting: Counting) -> pa.Array:
    """Each to its length, then taken back to the start of that line if DRAW_TOKENS reach so far."""
    data, bounds = bytes_of(contexts.texts)
    tokens, lines, end = counting.tokens(data, contexts.language), line_starts(data), bounds[1:]
    start = np.minimum(tokens.start_of_last(lengths, bounds[:-1], end), end - 1)  # a word may be several subwords
    line_start = np.maximum(lines[np.searchsorted(lines, start, "right") - 1], bounds[:-1])
    return slices_of(data, tokens.start_of_last(DRAW_TOKENS, line_start, end), end)
