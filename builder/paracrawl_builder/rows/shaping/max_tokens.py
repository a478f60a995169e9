"""Cutting documents into rows that fit a model."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import bytes_of, numbers_of
from paracrawl_builder.core.groups import bounds_of
from paracrawl_builder.core.options import Option, whole
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.shaping.counting import TOKENIZER, Counting
from paracrawl_builder.rows.shaping.runs import Cutting, opens_stretch
from paracrawl_builder.rows.stage import Request, Stage


@dataclass(frozen=True)
class MaxTokens(Cutting):
    counting: Counting
    option = Option(
        "max_tokens", whole(1), None, "cut documents at every gap, and into rows of at most N tokens a side"
    )
    other_options = (TOKENIZER,)
    drops_sentences = True
    reason: ClassVar = "a sentence has more than --max-tokens"

    @classmethod
    def of(cls, value: int, request: Request) -> Stage:
        cls.refuse_looser(value, request)
        return cls(value, Counting.of(request.options))

    def _counts(self, sentences: pa.Array, language: str) -> np.ndarray:
        data, bounds = bytes_of(sentences)
        return self.counting.tokens(data, language).count(bounds[:-1], bounds[1:])

    def apply(self, rows: Rows) -> Rows:
        counts = np.stack(list(map(self._counts, rows.pairs, rows.trip.config.pair.languages)))
        fits = counts.max(axis=0) <= self.longest
        rows = rows.without_pairs(~fits, self.reason)
        if not len(rows):
            return rows
        return self.cut_before(
            rows, self._firsts(counts[:, fits], opens_stretch(rows["gap"]), numbers_of(rows["new_paragraph"].flatten()))
        )

    def _firsts(self, counts: np.ndarray, starts_stretch: np.ndarray, starts_paragraph: np.ndarray) -> np.ndarray:
        """Each row takes as many whole paragraphs as fit. Only one that is too long by itself is cut within."""
        numbers = np.arange(len(starts_stretch))
        stretch_starts = np.append(np.flatnonzero(starts_stretch), len(numbers))
        limits = [np.searchsorted(before, before[:-1] + self.longest, "right") - 1 for before in map(bounds_of, counts)]
        furthest = np.min([*limits, stretch_starts[np.searchsorted(stretch_starts, numbers, "right")]], axis=0)
        paragraph_starts = np.append(np.flatnonzero(starts_paragraph | starts_stretch), len(numbers))
        last_break = paragraph_starts[np.searchsorted(paragraph_starts, furthest, "right") - 1]
        following, firsts = np.where(last_break > numbers, last_break, furthest).tolist(), [0]
        while following[firsts[-1]] < len(numbers):
            firsts.append(following[firsts[-1]])
        return np.array(firsts)
