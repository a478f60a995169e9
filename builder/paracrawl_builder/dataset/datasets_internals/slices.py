"""Splits as `datasets` spells them, such as `train[:500]+test`."""

import re
from dataclasses import dataclass

from datasets import ReadInstruction

from paracrawl_builder.dataset.loading.loader import Loader
from paracrawl_builder.dataset.loading.sample import SAMPLE
from paracrawl_builder.dataset.loading.split_rows import SplitRows

_ENDLESS = 1 << 62  # the length of a split, where a slice does not depend on it
_ONE = re.compile(r"(?P<split>\w+(?:\.\w+)*)(?P<bounds>\[.*)?")


@dataclass(frozen=True)
class Slice:
    split: str
    bounds: str  # such as `[:10%]`; empty for the whole split

    @classmethod
    def all_in(cls, spec: object) -> "list[Slice] | None":
        """None for what only `datasets` understands."""
        found = [_ONE.fullmatch(each.strip()) for each in str(spec).split("+")]
        if spec is None or not all(each and each["split"] != "all" for each in found):
            return None
        return [cls(each["split"], each["bounds"] or "") for each in found if each]

    def can_be_read_alone(self, loader: Loader) -> bool:
        """With filters, only reading everything tells where the end is, and so where 10% are."""
        if not self.bounds or loader.pipeline.keeps_rows:
            return True
        return SAMPLE not in loader.options and not self._needs_length and self._ends(_ENDLESS)[1] is not None

    def rows(self, loader: Loader) -> SplitRows:
        rows = loader.rows(self.split)
        if not self.bounds:
            return rows
        return rows.between(*self._ends(rows.exact_count() if self._needs_length else _ENDLESS))

    @property
    def _needs_length(self) -> bool:
        return "%" in self.bounds or "-" in self.bounds

    def _ends(self, length: int) -> tuple[int, int | None]:
        (absolute,) = ReadInstruction.from_spec(self.split + self.bounds).to_absolute({self.split: length})
        return absolute.from_, None if absolute.to == length else max(absolute.to, absolute.from_)
