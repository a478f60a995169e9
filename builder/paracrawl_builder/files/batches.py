"""Arrow record batches in files, and the few moves between Arrow and NumPy that every step makes."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from pathlib import Path

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from paracrawl_builder.errors import InputError


def batch_writer(path: Path, schema: pa.Schema, compressed: bool = True) -> pa.ipc.RecordBatchFileWriter:
    options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 1) if compressed else None, use_threads=False)
    return pa.ipc.new_file(str(path), schema, options=options)


def read_batches(
    path: Path, numbers: Iterable[int] | None = None, columns: list[str] | None = None
) -> Iterator[pa.RecordBatch]:
    """The batches with these numbers, or all. Only the named columns are decompressed."""
    try:
        with pa.OSFile(str(path)) as file:
            fields = [pa.ipc.open_file(file).schema.get_field_index(name) for name in columns] if columns else None
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False, included_fields=fields))
            yield from map(reader.get_batch, range(reader.num_record_batches) if numbers is None else numbers)
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"{path} cannot be read ({error}). Delete {path.parent} and build again.") from error


def regrouped(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.RecordBatch]:
    """Joins small batches until they have `size` bytes."""
    held: list[pa.RecordBatch] = []
    total = 0
    for batch in batches:
        if batch.num_rows:
            held.append(batch)
            total += batch.nbytes + 256
        if total >= size:
            yield held[0] if len(held) == 1 else pa.concat_batches(held)
            held, total = [], 0
    if held:
        yield pa.concat_batches(held)


def with_columns(batch: pa.RecordBatch, **columns: pa.Array | np.ndarray) -> pa.RecordBatch:
    """Replaces columns where they are, and adds new ones at the end."""
    return pa.record_batch({**dict(zip(batch.schema.names, batch.columns, strict=True)), **columns})


def lists_of(values: pa.Array, counts: np.ndarray) -> pa.ListArray:
    return pa.ListArray.from_arrays(bounds_of(counts).astype(np.int32), values)


def numbers_of(array: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return array.to_numpy() if isinstance(array, pa.ChunkedArray) else array.to_numpy(zero_copy_only=False)


def bytes_of(array: pa.Array) -> tuple[memoryview, np.ndarray]:
    """A string or binary array as one buffer and the bounds of its values in it, without a copy."""
    _, offsets, data = array.buffers()
    if not len(array):
        return memoryview(b""), np.zeros(1, np.int64)
    bounds = np.frombuffer(offsets, np.int32, len(array) + 1, 4 * array.offset).astype(np.int64)
    return memoryview(data or b"").cast("B")[bounds[0] : bounds[-1]], bounds - bounds[0]


def strings_from(data: bytes | bytearray | memoryview, bounds: np.ndarray) -> pa.Array:
    """The inverse of `bytes_of`, for data known to be UTF-8."""
    offsets = pa.py_buffer(bounds.astype(np.int32, copy=False))
    return pa.Array.from_buffers(pa.string(), len(bounds) - 1, [None, offsets, pa.py_buffer(data)])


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


def bounds_of(lengths: np.ndarray) -> np.ndarray:
    """Where consecutive items of these lengths start, and where the last ends."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def group_bounds(*keys: np.ndarray) -> np.ndarray:
    """Bounds of the runs of rows that are equal in every key."""
    changes = np.ones(len(keys[0]) + 1, bool)
    changes[1:-1] = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return np.flatnonzero(changes)


def ranks_within(*keys: np.ndarray) -> np.ndarray:
    """For each row, how many rows of its run (see `group_bounds`) come before it."""
    bounds = group_bounds(*keys)
    return np.arange(bounds[-1]) - np.repeat(bounds[:-1], np.diff(bounds))


def is_among(values: np.ndarray, ascending: np.ndarray) -> np.ndarray:
    if not len(ascending):
        return np.zeros(len(values), bool)
    return ascending[np.minimum(np.searchsorted(ascending, values), len(ascending) - 1)] == values


def expand(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """starts[0], starts[0] + 1, ... for counts[0] steps, then the same for every further pair."""
    bounds = bounds_of(counts)
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], counts)


def stretches(sizes: np.ndarray, limit: float) -> Iterator[slice]:
    """Cuts consecutive items into slices of at most `limit` in all, or of a single larger item."""
    bounds, start = bounds_of(sizes), 0
    while start < len(sizes):
        end = max(int(np.searchsorted(bounds, bounds[start] + int(limit), "right")) - 1, start + 1)
        yield slice(start, end)
        start = end
