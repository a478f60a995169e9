"""Inputs are first read into blocks of a fixed number of pairs, which later tasks take up side by side."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from paracrawl_builder.bitext.inputs import Input
from paracrawl_builder.bitext.readers import DAMAGE, Reading
from paracrawl_builder.files.batches import batch_writer, read_batches
from paracrawl_builder.index.tmx_units import SIDES
from paracrawl_builder.names import Pair
from paracrawl_builder.tasks.runner import Runner
from paracrawl_builder.tasks.tally import KEPT, Tally
from paracrawl_builder.tasks.task import Job, Task

# Saved scores and translations are found again by their block, so it must not change with the workers or the memory.
BLOCK, BLOCK_BYTES = 4096, 8 << 20
PAIRS_FILE = "pairs.arrow"
_SCHEMA = pa.schema([(side, pa.string()) for side in SIDES])


@dataclass(frozen=True)
class Block:
    input: str  # its name
    path: Path
    number: int  # in that file
    first: int  # number of its first pair among those of all inputs
    rows: int
    size: int

    def read(self) -> pa.RecordBatch:
        (batch,) = read_batches(self.path, [self.number])
        return batch


def read_blocks(
    inputs: list[Input], pair: Pair, max_damaged: float, scratch: Path, runner: Runner
) -> tuple[list[Block], Tally]:
    """The tally has what could not be read."""
    tasks = [
        Task(scratch / f"read-{n}", _read, (each, pair), sum(f.size for f in each.files))
        for n, each in enumerate(inputs)
    ]
    blocks: list[Block] = []
    results = runner.run("read", tasks)
    for each, done in zip(inputs, results, strict=True):
        whole = Tally.sum([done.tally])
        whole.count(Reading(each, pair, whole).ledger, KEPT, sum(rows for rows, _ in done.value))
        whole.check_damage(Reading(each, pair, whole).ledger, DAMAGE, max_damaged, each.files[0].location)
        for number, (rows, size) in enumerate(done.value):
            first = blocks[-1].first + blocks[-1].rows if blocks else 0
            blocks.append(Block(each.name, done.folder / PAIRS_FILE, number, first, rows, size))
    return blocks, Tally.sum(done.tally for done in results)


def grouped(blocks: list[Block], count: int) -> list[list[Block]]:
    count = min(count, len(blocks))
    return [blocks[len(blocks) * n // count : len(blocks) * (n + 1) // count] for n in range(count)]


def _read(job: Job, input: Input, pair: Pair) -> list[tuple[int, int]]:
    sizes = []
    with batch_writer(job.folder / PAIRS_FILE, _SCHEMA) as writer:
        for batch in _in_blocks(Reading(input, pair, job.tally).pairs()):
            writer.write_batch(batch)
            sizes.append((batch.num_rows, batch.nbytes))
    return sizes


def _in_blocks(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    held = pa.RecordBatch.from_pylist([], _SCHEMA)
    for batch in batches:
        held = pa.concat_batches([held, batch])
        while held.num_rows >= BLOCK or held.nbytes > BLOCK_BYTES:
            yield pa.concat_batches([held.slice(0, BLOCK)])
            held = held.slice(min(BLOCK, held.num_rows))
    if held.num_rows:
        yield pa.concat_batches([held])
