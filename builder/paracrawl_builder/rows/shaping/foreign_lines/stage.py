"""`--drop-foreign-lines`."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.options import switch
from paracrawl_builder.core.text.context_lines import ContextLines
from paracrawl_builder.names import Pair
from paracrawl_builder.rows.shaping.foreign_lines.identifier import are_foreign
from paracrawl_builder.rows.shaping.line_dropping import LineDropping
from paracrawl_builder.rows.stage import Request, Stage
from paracrawl_builder.sources.langid.leads import columns_of


@dataclass(frozen=True)
class DropForeignLines(LineDropping):
    pair: Pair
    option = switch("drop_foreign_lines", "drop the lines of a context that are in another language")
    reason = "only foreign lines before it"

    @classmethod
    def of(cls, value: bool, request: Request) -> Stage:
        for language in request.config.pair.languages:
            if not columns_of(language):
                request.refuse(cls.option, f"the language identifier does not know {language}")
        return cls(request.config.pair)

    def keeps(self, lines: ContextLines, language: str, sentences: pa.Array | None) -> np.ndarray:
        other = self.pair.target if language == self.pair.source else self.pair.source
        return ~are_foreign(lines.text, *lines.ranges, language, other)
