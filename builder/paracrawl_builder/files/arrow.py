"""Arrow record batches in files."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from paracrawl_builder.files.checksums import as_damage, check_file


def batch_writer(path: Path, schema: pa.Schema, compressed: bool = True) -> pa.ipc.RecordBatchFileWriter:
    options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 1) if compressed else None, use_threads=False)
    return pa.ipc.new_file(str(path), schema, options=options)


def read_batches(
    path: Path, numbers: Iterable[int] | None = None, columns: list[str] | None = None
) -> Iterator[pa.RecordBatch]:
    """The batches with these numbers, or all. Only the named columns are decompressed."""
    with as_damage(path), pa.OSFile(str(path)) as file:
        check_file(path)
        reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
        if columns:
            fields = [reader.schema.get_field_index(name) for name in columns]
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False, included_fields=fields))
        yield from map(reader.get_batch, range(reader.num_record_batches) if numbers is None else numbers)
