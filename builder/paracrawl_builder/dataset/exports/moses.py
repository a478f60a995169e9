"""A file for each side, and for each column of contexts."""

from typing import IO

import pyarrow as pa

from paracrawl_builder.dataset.exports.format import Export, Pairs, sides_with_contexts
from paracrawl_builder.files.text_files import write_lines
from paracrawl_builder.names import SIDES


class Moses(Export):
    name = "moses"

    def files(self, columns: pa.Schema) -> list[str]:
        return [*SIDES, *(f"{side}_context" for side in sides_with_contexts(columns))]

    def carried(self, side: str) -> set[str]:
        return {f"{each}_context" for each in SIDES}

    def write(self, pairs: Pairs, files: list[IO[bytes]]) -> None:
        for file, name in zip(files, self.files(pairs.batch.schema), strict=True):
            write_lines(file, pairs.sentences(name) if name in SIDES else pairs.column(name))
