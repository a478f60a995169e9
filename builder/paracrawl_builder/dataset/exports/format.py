"""What an export is, and the rows that it is given."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import is_list, lengths_of, lists_of, numbers_of
from paracrawl_builder.core.groups import ranks_in
from paracrawl_builder.core.options import Option, choice
from paracrawl_builder.core.text.running_context import followed_by_space, preceding
from paracrawl_builder.core.text.tokens import as_text
from paracrawl_builder.names import SIDES, Pair
from paracrawl_builder.rows.shaping.counting import Counting

CONTEXT_SIDE = choice("side", SIDES, None, "whose context is written (the first that has one)")


@dataclass(frozen=True)
class Pairs:
    """A batch of any view, with neutral names, seen as sentence pairs."""

    batch: pa.RecordBatch
    pair: Pair
    side: str  # whose context is written
    window: int  # for contexts that are made from a row's own earlier sentences
    counting: Counting  # of that window
    first: int  # number of its first pair in the export, from 0

    @property
    def are_lists(self) -> bool:
        return is_list(self.batch["source"])

    def documents(self, side: str) -> pa.ListArray:
        return self.batch[side] if self.are_lists else lists_of(self.batch[side], np.ones(len(self.batch), np.int64))

    def sentences(self, side: str) -> pa.Array:
        return self.documents(side).flatten()

    def passages(self, side: str) -> pa.Array:
        """The text of each row, or of each stretch between its gaps, with a line for each paragraph."""
        if not self.are_lists:
            return self.batch[side]
        sentences, opens_row = self.sentences(side), ranks_in(lengths_of(self.batch[side])) == 0
        opens_passage = opens_row | self._flags("gap")
        paragraphs = np.flatnonzero(opens_passage | self._flags("new_paragraph"))
        spaced = followed_by_space(sentences, self.pair.languages[SIDES.index(side)])
        lines = pc.ascii_rtrim(as_text(lists_of(spaced, np.diff(paragraphs, append=len(sentences))), ""), " ")
        return as_text(lists_of(lines, np.diff(np.flatnonzero(opens_passage[paragraphs]), append=len(lines))), "\n")

    def _flags(self, name: str) -> np.ndarray | bool:
        return numbers_of(self.batch[name].flatten()) if name in self.batch.schema.names else False

    def contexts(self, side: str) -> pa.Array:
        if not self.are_lists:
            return self.column(f"{side}_context")
        contexts, language = [], self.pair.languages[SIDES.index(side)]
        for row in self.batch.select(
            [name for name in self.batch.schema.names if name in (side, "new_paragraph")]
        ).to_pylist():
            starts_paragraph = row.get("new_paragraph") or [False] * len(row[side])
            contexts += preceding(row[side], starts_paragraph, self.window, language, self.counting.tokens)[:]
        return pa.array(contexts, pa.string())

    def column(self, name: str) -> pa.Array:
        """As one text a row; empty if the view has no such column."""
        return as_text(self.batch[name]) if name in self.batch.schema.names else pa.repeat("", len(self.batch))


class Export(ABC):
    name: str
    writes_contexts = True
    all_contexts = False  # of a sentence that has several, unless the user says how many
    joins_contexts = True  # False if it cannot write several at all

    def options(self, columns: pa.Schema) -> list[Option[Any]]:
        """That it honours for rows with these columns, besides those of the pipeline."""
        return []

    def files(self, columns: pa.Schema) -> list[str]:
        """If it writes several: the columns that they are named for."""
        return []

    def carried(self, side: str) -> set[str]:
        """The columns besides the sentences that reach its files, when that side's context is written."""
        return {f"{side}_context"}

    @abstractmethod
    def write(self, pairs: Pairs, files: list[IO[bytes]]) -> None: ...


def sides_with_contexts(columns: pa.Schema) -> list[str]:
    return [side for side in SIDES if f"{side}_context" in columns.names]
