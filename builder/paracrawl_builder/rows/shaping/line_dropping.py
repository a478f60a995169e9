"""What the stages that take lines out of contexts share."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import lengths_of
from paracrawl_builder.core.groups import stretches
from paracrawl_builder.core.text.context_lines import ContextLines
from paracrawl_builder.names import SIDES
from paracrawl_builder.rows.rows import Contexts, Rows
from paracrawl_builder.rows.stage import Shaping

_AT_ONCE = 3 << 20  # bytes


class LineDropping(Shaping):
    """The part of the line that the sentence itself stands on always stays."""

    reason: ClassVar[str]  # for which a context goes that has no line left

    @abstractmethod
    def keeps(self, lines: ContextLines, language: str, sentences: pa.Array | None) -> np.ndarray:
        """`sentences` has the one that follows each text, if they are contexts and not the text after one."""

    def apply(self, rows: Rows) -> Rows:
        sides = dict(zip(rows.trip.config.pair.languages, SIDES, strict=True))
        return rows.rewritten_contexts(lambda own: self._rewritten(own, rows[sides[own.language]]), self.reason)

    def _rewritten(self, contexts: Contexts, sentences: pa.Array) -> Contexts:
        companions = dict(contexts.companions)
        if "following" in companions:
            companions["following"] = self._shortened(companions["following"], contexts.language, None)
        texts = self._shortened(contexts.texts, contexts.language, sentences.take(contexts.owners))
        return replace(contexts, texts=texts, companions=companions)

    def _shortened(self, texts: pa.Array, language: str, sentences: pa.Array | None) -> pa.Array:
        parts = []
        for some in stretches(lengths_of(texts), _AT_ONCE):
            lines = ContextLines.of(texts[some])
            parts.append(lines.kept(self.staying(lines, language, None if sentences is None else sentences[some])))
        return parts[0] if len(parts) == 1 else pa.concat_arrays([texts[:0], *parts])

    def staying(self, lines: ContextLines, language: str, sentences: pa.Array | None) -> np.ndarray:
        keep = self.keeps(lines, language, sentences)
        if sentences is None:
            keep[lines.bounds[:-1]] = True
            return keep
        start, end = lines.ranges
        keep[lines.bounds[1:] - 1] = True
        has_text_left = np.logical_or.reduceat(keep & (end > start), lines.bounds[:-1])
        return keep & lines.spread(has_text_left)
