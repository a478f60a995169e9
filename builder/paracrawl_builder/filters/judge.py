"""Running filters over batches of pairs: cheap ones first, and no score computed twice."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128_hexdigest

from paracrawl_builder.files.batches import hashes_of, numbers_of
from paracrawl_builder.files.commit import committed
from paracrawl_builder.files.keys import digest
from paracrawl_builder.filters.language import LanguageCheck
from paracrawl_builder.filters.lingua import LinguaCheck
from paracrawl_builder.filters.similarity import Similarity
from paracrawl_builder.names import Pair
from paracrawl_builder.options.filters import Filters

SAVED_EVERY = 2048  # pairs


def passing(reasons: np.ndarray) -> np.ndarray:
    """Which pairs have no reason against them yet."""
    return np.equal(reasons, np.array(None))


def has_bicleaner(scores: pa.Array, least: float) -> np.ndarray:
    """A pair without a score fails. Scores are float32, and so is the threshold, or 0.9 would be under 0.9."""
    return numbers_of(scores) >= np.float32(least)


class Filter(Protocol):
    @property
    def name(self) -> str:
        """Of its score, as a column."""

    @property
    def reason(self) -> str: ...

    @property
    def identity(self) -> Any:
        """Whatever its scores depend on besides the pair. Not its threshold."""

    def score(self, source: list[str], target: list[str]) -> np.ndarray: ...

    def accepts(self, scores: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Judge:
    filters: tuple[Filter, ...]
    saved: Path  # scores, by filter and by the content of a batch

    @classmethod
    def of(cls, pair: Pair, options: Filters, saved: Path, threads: int = 1) -> "Judge":
        filters: list[Filter] = []
        if options.language_check in ("lenient", "lingua"):
            filters.append(LanguageCheck(pair) if options.language_check == "lenient" else LinguaCheck(pair))
        if options.min_similarity:
            filters.append(Similarity(options.model, options.min_similarity, threads))
        return cls(tuple(filters), saved)

    def __call__(self, source: pa.Array, target: pa.Array, reasons: np.ndarray) -> dict[str, np.ndarray]:
        """Judges the pairs whose reason is still None, and gives those that fail one. Returns the scores."""
        scores = {}
        for each in self.filters:
            rows = np.flatnonzero(passing(reasons))
            scores[each.name] = np.full(len(source), np.nan, np.float32)
            scores[each.name][rows] = self._scores(each, source, target, rows)
            reasons[rows[~each.accepts(scores[each.name][rows])]] = each.reason
        return scores

    def _scores(self, filter: Filter, source: pa.Array, target: pa.Array, rows: np.ndarray) -> np.ndarray:
        name = xxh3_128_hexdigest(hashes_of(source).tobytes() + hashes_of(target).tobytes())
        path = self.saved / digest(filter.identity) / name[:2] / f"{name}.f32"
        scores = np.fromfile(path, "<f4") if path.exists() else np.zeros(0, "<f4")
        if len(scores) != len(source):
            scores = np.full(len(source), np.nan, "<f4")
        missing = rows[np.isnan(scores[rows])]
        for first in range(0, len(missing), SAVED_EVERY):
            some = missing[first : first + SAVED_EVERY]
            scores[some] = filter.score(source.take(some).to_pylist(), target.take(some).to_pylist())
            with committed(path) as partial:
                scores.tofile(partial)
        return scores[rows]
