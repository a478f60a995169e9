"""Keeping the end of each context: so many tokens, or so many lines."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import bytes_of, slices_of
from paracrawl_builder.core.options import Option, whole
from paracrawl_builder.core.text.tokens import occurrences
from paracrawl_builder.names import LINE_BREAK, PUBLISHED_WINDOW
from paracrawl_builder.rows.rows import Contexts, Rows
from paracrawl_builder.rows.shaping.counting import TOKENIZER, Counting
from paracrawl_builder.rows.stage import Request, Shaping, Stage

WINDOW_TOKENS = Option("window", whole(1), None, f"tokens of context ({PUBLISHED_WINDOW}, or all that built rows have)")


@dataclass(frozen=True)
class Window(Shaping):
    tokens: int
    counting: Counting
    option = WINDOW_TOKENS
    other_options = (TOKENIZER,)
    is_limit = keeps_rows = True

    @classmethod
    def of(cls, value: int, request: Request) -> Stage | None:
        made = request.made[WINDOW_TOKENS] or PUBLISHED_WINDOW
        if value > made:
            request.refuse(
                WINDOW_TOKENS, f"these contexts were cut at {made} tokens. For more, use raw_dir= or store=."
            )
        return cls(value, Counting.of(request.options)) if value < made or TOKENIZER in request.options else None

    def apply(self, rows: Rows) -> Rows:
        return rows.rewritten_contexts(self.shortened)

    def shortened(self, contexts: Contexts) -> Contexts:
        data, bounds = bytes_of(contexts.texts)
        start = self.counting.tokens(data, contexts.language).start_of_last(self.tokens, bounds[:-1], bounds[1:])
        return replace(contexts, texts=slices_of(data, start, bounds[1:]))


@dataclass(frozen=True)
class WindowLines(Shaping):
    lines: int
    option = Option("window_lines", whole(1), None, "keep only the last N lines of each context")
    keeps_rows = True

    def apply(self, rows: Rows) -> Rows:
        return rows.rewritten_contexts(lambda contexts: replace(contexts, texts=last_lines(contexts.texts, self.lines)))


def last_lines(contexts: pa.Array, count: int) -> pa.Array:
    """The start of the sentence's own line is a line, unless the sentence begins it."""
    data, bounds = bytes_of(contexts)
    starts = line_starts(data)
    first_line = np.maximum(np.searchsorted(starts, bounds[1:]) - count, 0)
    return slices_of(data, np.maximum(starts[first_line], bounds[:-1]), bounds[1:])


def line_starts(data: memoryview) -> np.ndarray:
    """-1, and then where lines begin after a marker. A marker that ends its context begins none."""
    marker = f"{LINE_BREAK} ".encode()
    return np.append(-1, occurrences(data, marker) + len(marker))
