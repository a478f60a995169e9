"""The user's list of words and phrases, found as whole words in any case."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import values_of
from paracrawl_builder.core.options import list_files
from paracrawl_builder.core.text.phrases import Phrases
from paracrawl_builder.core.text.tokens import as_text
from paracrawl_builder.files.lines import listed_entries
from paracrawl_builder.files.source import Source
from paracrawl_builder.names import SIDES
from paracrawl_builder.rows.rows import Contexts, Rows
from paracrawl_builder.rows.stage import Request, Stage


@dataclass(frozen=True)
class BlockWords(Stage):
    lists: tuple[Source, ...]
    option = list_files("block_words", "drop contexts and rows with a word or phrase listed, one to a line")
    reason: ClassVar = "blocked word"

    @classmethod
    def of(cls, value: tuple[str, ...], request: Request) -> Stage:
        return cls(tuple(map(Source.at, value)))

    @property
    def depends_on(self) -> Any:
        return _phrases(self.lists)

    def apply(self, rows: Rows) -> Rows:
        source, target = (self.hides(as_text(rows[side], " ")) for side in SIDES)
        return rows.without(source | target, self.reason).without_contexts(self._in_contexts, self.reason)

    def _in_contexts(self, side: str, contexts: Contexts) -> np.ndarray:
        following = contexts.companions.get("following")
        return self.hides(contexts.texts) | (following is not None and self.hides(following))

    def hides(self, names: pa.Array) -> np.ndarray:
        return _phrases(self.lists).occur_in(values_of(pc.utf8_lower(names)))


@lru_cache(maxsize=2)
def _phrases(lists: tuple[Source, ...]) -> Phrases:
    return Phrases(list(set(values_of(pc.utf8_lower(pa.array(listed_entries(lists), pa.string()))))))
