"""The few moves between Arrow and NumPy that every step makes."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from paracrawl_builder.core.groups import bounds_of, mixed

_BATCH_OVERHEAD, _VALUE_OVERHEAD = 256, 4  # bytes
_LONG_RUN = 32 << 10  # bytes, from which a run of rows is quicker to copy whole than row by row
Values = TypeVar("Values", pa.Array, pa.RecordBatch)


def regrouped(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.RecordBatch]:
    """Joins small batches until they have `size` bytes."""
    held: list[pa.RecordBatch] = []
    total = 0
    for batch in batches:
        if batch.num_rows:
            held.append(batch)
            total += batch.nbytes + _BATCH_OVERHEAD
        if total >= size:
            yield held[0] if len(held) == 1 else pa.concat_batches(held)
            held, total = [], 0
    if held:
        yield pa.concat_batches(held)


def columns_of(batch: pa.RecordBatch) -> dict[str, pa.Array]:
    return dict(zip(batch.schema.names, batch.columns, strict=True))


def with_columns(batch: pa.RecordBatch, /, **columns: pa.Array | np.ndarray) -> pa.RecordBatch:
    """Replaces columns where they are, and adds new ones at the end."""
    return pa.record_batch(columns_of(batch) | columns)


def numbers_of(array: pa.Array) -> np.ndarray:
    return array.to_numpy(zero_copy_only=False)


def numbers_in(batch: pa.RecordBatch, *names: str) -> list[np.ndarray]:
    return [numbers_of(batch[name]) for name in names]


def is_list(column: pa.Array | pa.Field) -> bool:
    return pa.types.is_list(column.type)


def lengths_of(array: pa.Array) -> np.ndarray:
    """Of lists in items, or of strings in bytes; 0 for a null."""
    lengths = pc.list_value_length(array) if is_list(array) else pc.binary_length(array)
    return numbers_of(lengths.fill_null(0) if lengths.null_count else lengths).astype(np.int64)


def matching(texts: pa.Array, pattern: str) -> np.ndarray:
    """Whether a regular expression occurs in each. Not in a null."""
    return numbers_of(pc.match_substring_regex(texts, pattern).fill_null(False))


def row_sizes(batch: pa.RecordBatch) -> np.ndarray:
    """About the bytes of each row."""
    return np.sum([_value_sizes(column) for column in batch.columns], axis=0)


def _value_sizes(array: pa.Array) -> np.ndarray:
    if is_list(array):
        return _VALUE_OVERHEAD + np.diff(bounds_of(_value_sizes(array.flatten()))[bounds_of(lengths_of(array))])
    return _VALUE_OVERHEAD + (lengths_of(array) if pa.types.is_string(array.type) else np.zeros(len(array), np.int64))


def lists_of(values: pa.Array, counts: np.ndarray) -> pa.ListArray:
    return pa.ListArray.from_arrays(bounds_of(counts).astype(np.int32), values)


def filtered(values: Values, chosen: np.ndarray) -> Values:
    """As Arrow's `filter`, which is up to six times as slow on long texts."""
    runs = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    if not len(runs) or values.nbytes * chosen.mean() < _LONG_RUN * len(runs):
        return values.take(np.flatnonzero(chosen))
    concatenated = pa.concat_batches if isinstance(values, pa.RecordBatch) else pa.concat_arrays
    return concatenated([values.slice(start, end - start) for start, end in runs.tolist()])


def take_or_null(array: pa.Array, rows: np.ndarray) -> pa.Array:
    """Null where a row is negative."""
    return array.take(pa.array(rows, mask=rows < 0))


def bytes_of(array: pa.Array) -> tuple[memoryview, np.ndarray]:
    """A string or binary array as one buffer and the bounds of its values in it, without a copy."""
    _, offsets, data = array.buffers()
    if not len(array):
        return memoryview(b""), np.zeros(1, np.int64)
    bounds = np.frombuffer(offsets, np.int32, len(array) + 1, 4 * array.offset).astype(np.int64)
    return memoryview(data or b"").cast("B")[bounds[0] : bounds[-1]], bounds - bounds[0]


def positions_of(character: str, data: bytes | memoryview) -> np.ndarray:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord(character))


def strings_from(data: bytes | bytearray | memoryview, bounds: np.ndarray) -> pa.Array:
    """The inverse of `bytes_of`, for data known to be UTF-8."""
    offsets = pa.py_buffer(bounds.astype(np.int32, copy=False))
    return pa.Array.from_buffers(pa.string(), len(bounds) - 1, [None, offsets, pa.py_buffer(data)])


def is_utf8(data: bytes) -> bool:
    try:
        strings_from(data, np.array([0, len(data)])).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def slices_of(data: bytes | memoryview, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
    """Ascending ranges of UTF-8 that do not overlap, as strings."""
    cuts = np.zeros(2 * len(starts) + 1, np.int32)
    cuts[1::2], cuts[2::2] = starts, ends
    return strings_from(data, cuts).take(np.arange(1, len(cuts), 2))


def values_of(strings: pa.Array) -> list[bytes]:
    """Each string as UTF-8; empty for a null."""
    values = numbers_of(strings.view(pa.binary())).tolist()
    return [value or b"" for value in values] if strings.null_count else values


def hashes_of(strings: pa.Array, seed: int = 0) -> np.ndarray:
    """63-bit hashes that are the same on every machine and in every release."""
    values = values_of(strings)
    hashes = map(xxh3_64_intdigest, values, repeat(seed)) if seed else map(xxh3_64_intdigest, values)
    return (np.fromiter(hashes, np.uint64, len(values)) >> 1).view(np.int64)


def fingerprints(source: pa.Array, target: pa.Array) -> dict[str, np.ndarray]:
    """Two hashes of each pair. With 126 bits, a billion pairs will not hold two that are wrongly called equal."""
    return {name: mixed(hashes_of(source, seed), hashes_of(target, seed)) for seed, name in enumerate(["key", "check"])}
