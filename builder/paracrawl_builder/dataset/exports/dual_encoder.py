"""Source, context and target, with tabs between."""

from typing import IO, Any

import pyarrow as pa

from paracrawl_builder.core.arrays import is_list
from paracrawl_builder.core.options import Option
from paracrawl_builder.dataset.exports.format import CONTEXT_SIDE, Export, Pairs, sides_with_contexts
from paracrawl_builder.files.text_files import write_lines
from paracrawl_builder.rows.shaping.window import WINDOW_TOKENS


class DualEncoder(Export):
    name = "dual-encoder"

    def options(self, columns: pa.Schema) -> list[Option[Any]]:
        if is_list(columns.field("source")):
            return [CONTEXT_SIDE, WINDOW_TOKENS]
        return [CONTEXT_SIDE] if sides_with_contexts(columns) else []

    def carried(self, side: str) -> set[str]:
        return {f"{side}_context", "new_paragraph"}

    def write(self, pairs: Pairs, files: list[IO[bytes]]) -> None:
        write_lines(files[0], pairs.sentences("source"), pairs.contexts(pairs.side), pairs.sentences("target"))
