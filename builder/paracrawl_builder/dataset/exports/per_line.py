"""The paper's `per_line.gz` for one side: line number, URLs, sentence and contexts."""

from typing import IO, Any

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import is_list, lengths_of
from paracrawl_builder.core.groups import owners_of
from paracrawl_builder.core.options import Option
from paracrawl_builder.dataset.exports.format import CONTEXT_SIDE, Export, Pairs
from paracrawl_builder.files.text_files import write_lines
from paracrawl_builder.rows.shaping.window import WINDOW_TOKENS


class PerLine(Export):
    name = "per-line"
    all_contexts = True

    def options(self, columns: pa.Schema) -> list[Option[Any]]:
        return [CONTEXT_SIDE, WINDOW_TOKENS] if is_list(columns.field("source")) else [CONTEXT_SIDE]

    def carried(self, side: str) -> set[str]:
        return {f"{side}_context", f"{side}_url", f"{side}_urls", "new_paragraph"}

    def write(self, pairs: Pairs, files: list[IO[bytes]]) -> None:
        side, sentences = pairs.side, pairs.sentences(pairs.side)
        urls = pairs.column(f"{side}_url" if f"{side}_url" in pairs.batch.schema.names else f"{side}_urls")
        numbers = pa.array(pairs.first + 1 + np.arange(len(sentences))).cast(pa.string())
        write_lines(
            files[0], numbers, urls.take(owners_of(lengths_of(pairs.documents(side)))), sentences, pairs.contexts(side)
        )
