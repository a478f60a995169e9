"""A file for each side, with `<d>` before each row's sentences."""

from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import lengths_of
from paracrawl_builder.core.groups import bounds_of
from paracrawl_builder.dataset.exports.format import Export, Pairs
from paracrawl_builder.files.text_files import on_one_line, write_lines
from paracrawl_builder.names import DOCUMENT, SIDES


class GTransformer(Export):
    name = "g-transformer"
    writes_contexts = False

    def files(self, columns: pa.Schema) -> list[str]:
        return list(SIDES)

    def carried(self, side: str) -> set[str]:
        return set()

    def write(self, pairs: Pairs, files: list[IO[bytes]]) -> None:
        for file, side in zip(files, SIDES, strict=True):
            sentences = pc.replace_substring(on_one_line(pairs.sentences(side)), DOCUMENT, "‹d›")
            starts, marker = bounds_of(lengths_of(pairs.documents(side)))[:-1], len(sentences)
            order = np.insert(np.arange(len(sentences)), starts, marker)
            write_lines(file, pa.concat_arrays([sentences, pa.array([DOCUMENT])]).take(order))
