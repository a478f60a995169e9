"""Contrastive sets: their variants as sentence pairs, and accuracy from a model's score for each of those."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from paracrawl_builder.core.arrays import lengths_of, with_columns
from paracrawl_builder.core.groups import bounds_of, owners_of, ranks_in
from paracrawl_builder.errors import InputError
from paracrawl_builder.files.lines import text_lines
from paracrawl_builder.files.source import Source

VARIANTS = "target_variants"
FURTHEST = 3  # sentences. Antecedents that are further away count together, as in ContraPro's paper.


class Share(NamedTuple):
    right: int
    examples: int

    def __str__(self) -> str:
        return f"{self.right / self.examples:.1%} of {self.examples:,}"


@dataclass(frozen=True)
class Accuracy:
    total: Share
    by_pronoun: dict[str, Share]
    by_distance: dict[str, Share]

    def __str__(self) -> str:
        lines = [f"Accuracy: {self.total}"]
        for title, shares in (("pronoun", self.by_pronoun), ("antecedent distance", self.by_distance)):
            lines += [f"By {title}:"] if shares else []
            lines += [f"  {name:<12}{share}" for name, share in shares.items()]
        return "\n".join(lines)


def with_variants(examples: pa.RecordBatch) -> pa.RecordBatch:
    """Each example with its reference, and then once with each variant in its place."""
    counts = 1 + lengths_of(examples[VARIANTS])
    owners, is_reference = owners_of(counts), ranks_in(counts) == 0
    targets = pa.concat_arrays([examples["target"], examples[VARIANTS].flatten()])
    places = np.where(is_reference, owners, len(examples) + np.cumsum(~is_reference) - 1)
    return with_columns(examples.drop_columns(VARIANTS).take(owners), target=targets.take(places))


def read_scores(source: Source) -> list[float]:
    scores = []
    for number, line in enumerate(text_lines(source), 1):
        try:
            scores += [float(line)] if line.strip() else []
        except ValueError:
            raise InputError(f"{source.location}, line {number:,}: expected one number, not {line[:40]!r}") from None
    return scores


def accuracy_of(examples: pa.RecordBatch, scores: Sequence[float], better: str | None) -> Accuracy:
    """The scores are in the order of `with_variants`. A reference must beat each of its variants: a tie is wrong."""
    bounds = bounds_of(1 + lengths_of(examples[VARIANTS]))
    if len(scores) != bounds[-1]:
        raise InputError(
            f"There are {len(scores):,} scores, but {len(examples):,} examples and their variants need {bounds[-1]:,}: "
            "one for each line that `export` writes"
        )
    if any(map(math.isnan, scores)):
        raise InputError(f"Score {np.isnan(scores).argmax() + 1:,} is not a number")
    costs = np.array(scores) * (1 if (better or _better_end(scores)) == "lower" else -1)
    as_good_as_reference = costs <= np.repeat(costs[bounds[:-1]], np.diff(bounds))
    is_right = np.add.reduceat(as_good_as_reference, bounds[:-1], dtype=np.int64) == 1

    def column(name: str) -> list:
        return examples[name].to_pylist() if name in examples.schema.names else [None] * len(examples)

    distances = [
        None if each is None else f"over {FURTHEST}" if each > FURTHEST else str(each)
        for each in column("antecedent_distance")
    ]
    total = Share(int(is_right.sum()), len(examples))
    return Accuracy(total, _shares(column("pronoun"), is_right), _shares(distances, is_right))


def _better_end(scores: Sequence[float]) -> str:
    """Log-probabilities are never positive, and losses never negative."""
    if max(scores) <= 0:
        return "higher"
    if min(scores) >= 0 and max(scores) > 1:
        return "lower"
    raise InputError("These scores are plainly neither log-probabilities nor losses: give --better higher or lower")


def _shares(groups: list[str | None], is_right: np.ndarray) -> dict[str, Share]:
    results = defaultdict(list)
    for group, result in zip(groups, is_right.tolist(), strict=True):
        if group is not None:
            results[group].append(result)
    return {group: Share(sum(own), len(own)) for group, own in sorted(results.items())}
