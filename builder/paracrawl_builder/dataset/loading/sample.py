"""A seeded sample that is spread over a whole split, and reads little of it.

Row groups are chosen at even distances, and an equal share of each one's rows is picked at random.
"""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from paracrawl_builder.core.groups import bounds_of, mixed, owners_of, ranks_in, run_bounds
from paracrawl_builder.core.options import Option
from paracrawl_builder.dataset.loading.spans import FOOTERS_AT_ONCE, GroupRows, Span, rows_in
from paracrawl_builder.dataset.shard import Shard
from paracrawl_builder.files.ahead import mapped_ahead

_ROWS_READ_PER_ROW = 2
# Even a small sample comes from this many row groups: the fewest, or the share of all, up to the most.
_FEWEST_GROUPS, _SHARE_OF_GROUPS, _MOST_FOR_SPREAD = 10, 0.02, 32
_FEWEST_SHARDS = 16  # of a split that has more, since a published shard's footer is larger than a row group


def _sample_size(value: Any) -> int | float:
    number = int(value) if re.fullmatch(r"\d[\d_]*", str(value)) else float(value)
    if isinstance(value, bool) or not 0 < number < 2**62 or (number > 1 and number != int(number)):
        raise ValueError("must be a share such as 0.01, or a number of rows such as 10000")
    return int(number) if number > 1 else number


SAMPLE: Option[int | float | None] = Option(
    "sample", _sample_size, None, "a seeded sample: a share such as 0.01, or a number of rows", "SIZE"
)


def sampled(shards: Sequence[Shard], size: int | float, seed: int, total: int | None) -> tuple[Span, ...]:
    """`size` is a number of rows or, as a float, a share of the `total`."""
    first = shards[0].footer
    total = total or round(first.metadata.num_rows * sum(shard.size for shard in shards) / shards[0].size)
    rows_in_group = max(first.metadata.num_rows / max(len(first.group_rows), 1), 1)
    groups_needed = math.ceil(_ROWS_READ_PER_ROW * _rows_wanted(size, total) / rows_in_group)
    chosen = [shards[number] for number in _spread(len(shards), max(groups_needed, _FEWEST_SHARDS), seed)]
    if rows_in(map(Span, chosen)) <= _rows_wanted(size, total):  # the first shard was not like the others
        chosen = list(shards)
    group_rows = list(mapped_ahead(lambda shard: shard.footer.group_rows, chosen, FOOTERS_AT_ONCE))
    rows = sum(int(each.sum()) for each in group_rows)
    wanted = _rows_wanted(size, rows if len(chosen) == len(shards) else total)
    return tuple(map(Span, chosen)) if wanted >= rows else _picked(chosen, group_rows, wanted, seed)


def _rows_wanted(size: int | float, total: int) -> int:
    return max(round(size * total), 1) if isinstance(size, float) else size


def _picked(shards: Sequence[Shard], group_rows: list[np.ndarray], wanted: int, seed: int) -> tuple[Span, ...]:
    counts, rows = np.array([len(each) for each in group_rows]), np.concatenate(group_rows)
    for_spread = min(max(int(_SHARE_OF_GROUPS * len(rows)), _FEWEST_GROUPS), _MOST_FOR_SPREAD, wanted)
    count = max(math.ceil(_ROWS_READ_PER_ROW * wanted * len(rows) / rows.sum()), for_spread)
    while rows[groups := _spread(len(rows), count, seed)].sum() < wanted:
        count *= 2
    quotas = shared_out(wanted, rows[groups])
    groups, quotas = groups[quotas > 0], quotas[quotas > 0]
    shard_of, number_in_shard = owners_of(counts)[groups], ranks_in(counts)[groups]
    spans = []
    for first, last in pairwise(run_bounds(shard_of)):
        own_seed = int(mixed(seed, shard_of[first])[0])
        own = zip(number_in_shard[first:last].tolist(), quotas[first:last].tolist(), strict=True)
        chosen = tuple(GroupRows(group, 0, quota, quota, own_seed) for group, quota in own)
        spans.append(Span(shards[shard_of[first]], chosen))
    return tuple(spans)


def _spread(total: int, count: int, seed: int) -> np.ndarray:
    """Of the numbers below `total`, one from each of `count` equal stretches."""
    if count >= total:
        return np.arange(total)
    cuts = np.arange(count + 1) * total // count
    return cuts[:-1] + mixed(seed, total, np.arange(count)) % np.diff(cuts)


def shared_out(wanted: int, sizes: np.ndarray) -> np.ndarray:
    """In proportion to the sizes: 5 over [10, 10, 30] gives [1, 1, 3]."""
    bounds = bounds_of(sizes).tolist()
    return np.diff([bound * wanted // bounds[-1] for bound in bounds])
