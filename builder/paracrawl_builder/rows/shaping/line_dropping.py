"""What the stages that take lines out of contexts share."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import lengths_of
from paracrawl_builder.core.groups import stretches
from paracrawl_builder.core.text.context_lines import ContextLines
from paracrawl_builder.files.ahead import mapped_ahead
from paracrawl_builder.names import SIDES
from paracrawl_builder.rows.rows import Contexts, Rows
from paracrawl_builder.rows.stage import Shaping

_AT_ONCE = 2 << 20  # bytes
_MOST_THREADS = 4  # more would wait for Python's lock


class LineDropping(Shaping):
    """The part of the line that the sentence itself stands on always stays."""

    reason: ClassVar[str]  # for which a context goes that has no line left

    @abstractmethod
    def keeps(self, lines: ContextLines, language: str, sentences: pa.Array | None) -> np.ndarray:
        """`sentences` has the one that follows each text, if they are contexts and not the text after one."""

    def apply(self, rows: Rows) -> Rows:
        sides = dict(zip(rows.trip.config.pair.languages, SIDES, strict=True))
        return rows.rewritten_contexts(
            lambda own: self._rewritten(own, rows[sides[own.language]], rows.trip.threads), self.reason
        )

    def _rewritten(self, contexts: Contexts, sentences: pa.Array, threads: int) -> Contexts:
        companions = dict(contexts.companions)
        if "following" in companions:
            companions["following"] = self._shortened(companions["following"], contexts.language, None, threads)
        texts = self._shortened(contexts.texts, contexts.language, sentences.take(contexts.owners), threads)
        return replace(contexts, texts=texts, companions=companions)

    def _shortened(self, texts: pa.Array, language: str, sentences: pa.Array | None, threads: int) -> pa.Array:
        def shortened(some: slice) -> pa.Array:
            lines = ContextLines.of(texts[some])
            return lines.kept(self.staying(lines, language, None if sentences is None else sentences[some]))

        slices = stretches(lengths_of(texts), _AT_ONCE)
        parts = mapped_ahead(shortened, slices, min(threads, _MOST_THREADS)) if threads > 1 else map(shortened, slices)
        return pa.concat_arrays([texts[:0], *parts])

    def staying(self, lines: ContextLines, language: str, sentences: pa.Array | None) -> np.ndarray:
        keep = self.keeps(lines, language, sentences)
        if sentences is None:
            keep[lines.bounds[:-1]] = True
            return keep
        start, end = lines.ranges
        keep[lines.bounds[1:] - 1] = True
        has_text_left = np.logical_or.reduceat(keep & (end > start), lines.bounds[:-1])
        return keep & has_text_left.take(lines.owners)
