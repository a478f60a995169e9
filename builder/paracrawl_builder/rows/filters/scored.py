"""Filters that score apart from deciding, so that no score is computed twice."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128, xxh3_128_hexdigest

from paracrawl_builder.core.arrays import hashes_of
from paracrawl_builder.core.keys import digest
from paracrawl_builder.files.commit import committed
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.stage import Request, Stage

_SAVED_EVERY = 2048  # pairs


@dataclass(frozen=True)
class Scored(Stage):
    rewritten_by: tuple[tuple[str, int], ...]  # the earlier stages that have changed the sentences
    score_name: ClassVar[str]  # as a column
    reason: ClassVar[str]
    uses_every_core: ClassVar = False
    reads_contexts = False
    drops_sentences = True

    @property
    @abstractmethod
    def method(self) -> Any:
        """Whatever its scores depend on besides the pair. Not its threshold."""

    @abstractmethod
    def score(self, source: list[str], target: list[str], threads: int) -> np.ndarray: ...

    @abstractmethod
    def accepts(self, scores: np.ndarray) -> np.ndarray: ...

    def apply(self, rows: Rows) -> Rows:
        scores = self.scores_of(rows)
        if rows.trip.rejected is not None:
            rows = rows.with_columns(**{self.score_name: pa.array(scores, mask=np.isnan(scores))})
        return rows.without_pairs(~self.accepts(scores) & ~np.isnan(scores), self.reason)

    def scores_of(self, rows: Rows) -> np.ndarray:
        """NaN for a pair that is kept without one."""
        return self.some_scores(rows, np.arange(len(rows.pair_numbers)))

    def some_scores(self, rows: Rows, wanted: np.ndarray) -> np.ndarray:
        """They are saved by the batch as it set out, which other filters and thresholds do not change."""
        name = xxh3_128_hexdigest(b"".join(hashes_of(side).tobytes() for side in rows.first_pairs))
        path = rows.trip.scores / digest(self.method, *self.rewritten_by) / name[:2] / f"{name}.f32"
        scores = _saved_scores(path, len(rows.first_pairs[0]))
        (source, target), missing = rows.pairs, wanted[np.isnan(scores[rows.pair_numbers[wanted]])]
        for first in range(0, len(missing), _SAVED_EVERY):
            some = missing[first : first + _SAVED_EVERY]
            texts = source.take(some).to_pylist(), target.take(some).to_pylist()
            scores[rows.pair_numbers[some]] = self.score(*texts, rows.trip.threads)
            with committed(path) as partial:
                partial.write_bytes(scores.tobytes() + xxh3_128(scores.tobytes()).digest())
        return scores[rows.pair_numbers[wanted]]


def _saved_scores(path: Path, count: int) -> np.ndarray:
    """NaN for those that are not known. A checksum follows them, except in format 1; damaged ones count as unknown."""
    scores, saved = np.full(count, np.nan, "<f4"), path.read_bytes() if path.exists() else b""
    data, checksum = saved[: scores.nbytes], saved[scores.nbytes :]
    is_whole = len(data) == scores.nbytes and checksum in (b"", xxh3_128(data).digest())
    return np.frombuffer(data, "<f4").copy() if is_whole else scores


def rewriters(request: Request) -> tuple[tuple[str, int], ...]:
    return tuple((stage.name, stage.version) for stage in request.earlier if stage.rewrites_sentences)
