"""Grouping, joining and cutting up rows that are given as NumPy arrays, one for each column."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


class Groups:
    """Rows that are equal in all `keys`. Within a group they go in ascending order of the columns `by`.

    groups = Groups([7, 3, 7], by=[[2, 9, 1]])
    groups.order == [1, 2, 0] and groups.firsts == [1, 2] and groups.ranks == [1, 0, 0]
    """

    def __init__(self, *keys: np.ndarray, by: Sequence[np.ndarray] = ()) -> None:
        self.order = _sorted_rows([*keys, *by])
        self.bounds = run_bounds(*(key[self.order] for key in keys))  # of each group in `order`
        self.sizes = np.diff(self.bounds)

    @property
    def firsts(self) -> np.ndarray:
        return self.order[self.bounds[:-1]]

    def first(self, count: int) -> np.ndarray:
        """The first `count` rows of each group, in order."""
        return self.order[ranks_in(self.sizes) < count]

    @property
    def ranks(self) -> np.ndarray:
        """For each row, how many of its group come before it."""
        return self._by_row(ranks_in(self.sizes))

    def reduce(self, function: np.ufunc, values: np.ndarray) -> np.ndarray:
        """One value for each group, such as the sum for `np.add`."""
        return function.reduceat(values[self.order], self.bounds[:-1])

    def spread(self, of_groups: np.ndarray) -> np.ndarray:
        """For each row, the value of its group."""
        return self._by_row(np.repeat(of_groups, self.sizes))

    def _by_row(self, ordered: np.ndarray) -> np.ndarray:
        values = np.empty_like(ordered)
        values[self.order] = ordered
        return values


def _sorted_rows(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Stable. Arrow looks at a later column only to break ties, and so is up to ten times as quick as `lexsort`."""
    rows = pa.record_batch({str(number): column for number, column in enumerate(columns)})
    return pc.sort_indices(rows, [(name, "ascending") for name in rows.schema.names]).to_numpy().astype(np.int64)


def bounds_of(lengths: np.ndarray) -> np.ndarray:
    """Where consecutive items of these lengths start, and where the last ends."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def sums_between(values: np.ndarray, first: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Of whole numbers, for each range."""
    before = bounds_of(values)
    return before[end] - before[first]


def run_bounds(*keys: np.ndarray) -> np.ndarray:
    """Bounds of the runs of consecutive rows that are equal in every key."""
    changes = np.ones(len(keys[0]) + 1, bool)
    changes[1:-1] = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return np.flatnonzero(changes)


def ranks_within(*keys: np.ndarray) -> np.ndarray:
    """For each row, how many rows of its run (see `run_bounds`) come before it."""
    return ranks_in(np.diff(run_bounds(*keys)))


def ranks_in(counts: np.ndarray) -> np.ndarray:
    """[2, 3] gives [0, 1, 0, 1, 2]."""
    return expand(np.zeros(len(counts), np.int64), counts)


def owners_of(counts: np.ndarray) -> np.ndarray:
    """[2, 3] gives [0, 0, 1, 1, 1]."""
    return np.repeat(np.arange(len(counts)), counts)


def expand(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """[5, 20] and [2, 3] give [5, 6, 20, 21, 22]."""
    bounds = bounds_of(counts)
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], counts)


def is_among(values: np.ndarray, ascending: np.ndarray) -> np.ndarray:
    if not len(ascending):
        return np.zeros(values.shape, bool)
    return ascending[np.minimum(np.searchsorted(ascending, values), len(ascending) - 1)] == values


def equal_range(values: np.ndarray, ascending: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each value, where it first stands in `ascending`, and how often."""
    first = np.searchsorted(ascending, values)
    return first, np.searchsorted(ascending, values, "right") - first


def equal_pairs(
    values: np.ndarray, ascending: np.ndarray, limit: int, sizes: np.ndarray | int = 1
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """A join: rows of `values` and of `ascending` that are equal, in portions whose `sizes` add up to `limit`."""
    first, counts = equal_range(values, ascending)
    for part in stretches(counts * sizes, limit):
        yield part.start + owners_of(counts[part]), expand(first[part], counts[part])


def stretches(sizes: np.ndarray, limit: float) -> Iterator[slice]:
    """Cuts consecutive items into slices of at most `limit` in all, or of a single larger item."""
    bounds, start = bounds_of(sizes), 0
    while start < len(sizes):
        end = max(int(np.searchsorted(bounds, bounds[start] + int(limit), "right")) - 1, start + 1)
        yield slice(start, end)
        start = end


def powers_of_two(sizes: np.ndarray) -> np.ndarray:
    """The exponent of the first that is not below each: the classes are 1, 2, 3 to 4, 5 to 8 and so on."""
    _, exponents = np.frexp(np.maximum(sizes, 1) - 1)
    return exponents


def mixed(*columns: np.ndarray | int) -> np.ndarray:
    """One well-spread 63-bit key from several numbers a row (SplitMix64's finaliser)."""
    state = np.zeros(1, np.uint64)
    for column in columns:
        state = (state ^ np.asarray(column).astype(np.uint64)) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ state >> 30) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ state >> 27) * np.uint64(0x94D049BB133111EB)
        state ^= state >> 31
    return (state >> 1).view(np.int64)
