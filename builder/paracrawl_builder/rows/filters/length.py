"""Paragraphs and documents that are too short."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.options import Option, whole
from paracrawl_builder.core.text.tokens import as_text, words
from paracrawl_builder.names import SIDES
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.stage import Request, Stage, unless_lists


@dataclass(frozen=True)
class _Minimum(Stage):
    least: int
    reads_contexts = False
    is_limit = True

    @classmethod
    def unfit(cls, columns: pa.Schema) -> str | None:
        return unless_lists(columns)

    @classmethod
    def of(cls, value: int, request: Request) -> Stage | None:
        if value < (made := request.made[cls.option] or 0):
            request.refuse(cls.option, f"these rows were made with {made}. For less, use raw_dir= or store=.")
        return super().of(value, request)


@dataclass(frozen=True)
class MinSentences(_Minimum):
    reason: str = "too few sentences"
    option = Option("min_sentences", whole(1), None, "drop rows of fewer sentences (2 for paragraphs)")

    def apply(self, rows: Rows) -> Rows:
        return rows.without(rows.pair_counts < self.least, self.reason)


class MinWords(_Minimum):
    reason = "too few words"
    option = Option("min_words", whole(0), None, "drop rows with fewer words on either side (30 for paragraphs)")

    def apply(self, rows: Rows) -> Rows:
        counts = [[len(words(text)) for text in as_text(rows[side], " ").to_pylist()] for side in SIDES]
        return rows.without(np.min(counts, axis=0) < self.least, self.reason)
