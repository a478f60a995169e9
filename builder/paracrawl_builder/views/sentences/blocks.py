"""Inputs are first read into blocks of a fixed number of pairs, which later tasks take up side by side."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from paracrawl_builder.engine import KEPT, Job, Runner, Step, Tally
from paracrawl_builder.files.arrow import batch_writer, read_batches
from paracrawl_builder.names import SIDES, Pair
from paracrawl_builder.sources.bitext.inputs import Input
from paracrawl_builder.sources.bitext.readers import BITEXT_DAMAGE, read_pairs
from paracrawl_builder.sources.bitext.reading import INPUT, Reading

# Saved scores and translations are found again by their block, so it must not change with the workers or the memory.
BLOCK, BLOCK_BYTES = 4096, 8 << 20
PAIRS_FILE = "pairs.arrow"
PAIR_SCHEMA = pa.schema([(side, pa.string()) for side in SIDES])


@dataclass(frozen=True)
class Bitext:
    inputs: list[Input]
    licence: None = None


@dataclass(frozen=True)
class Block:
    input: str  # its name
    path: Path
    number: int  # in that file
    size: int

    def read(self) -> pa.RecordBatch:
        (batch,) = read_batches(self.path, [self.number])
        return batch


def read_blocks(inputs: list[Input], pair: Pair, max_damaged: float, runner: Runner) -> tuple[list[Block], Tally]:
    """The tally has what could not be read."""
    blocks, unread = [], Tally()
    for each, done in zip(inputs, runner.map("read", [ReadInput(each, pair) for each in inputs]), strict=True):
        unread.add(done.tally)
        done.tally.count((INPUT, each.name), KEPT, done.value.pairs)
        done.tally.check_damage((INPUT, each.name), BITEXT_DAMAGE, max_damaged, each.files[0].location)
        blocks += [Block(each.name, done.folder / PAIRS_FILE, *block) for block in enumerate(done.value.block_sizes)]
    return blocks, unread


def grouped(blocks: list[Block], count: int) -> list[list[Block]]:
    count = min(count, len(blocks))
    return [blocks[len(blocks) * n // count : len(blocks) * (n + 1) // count] for n in range(count)]


class InputRead(NamedTuple):
    pairs: int
    block_sizes: list[int]


@dataclass(frozen=True)
class ReadInput(Step[InputRead]):
    input: Input
    pair: Pair

    @property
    def weight(self) -> float:
        return sum(file.size for file in self.input.files)

    def run(self, job: Job) -> InputRead:
        pairs, sizes = 0, []
        with batch_writer(job.folder / PAIRS_FILE, PAIR_SCHEMA) as writer:
            for batch in _in_blocks(read_pairs(Reading(self.input, self.pair, job.tally))):
                writer.write_batch(batch)
                pairs += len(batch)
                sizes.append(batch.nbytes)
        return InputRead(pairs, sizes)


def _in_blocks(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    held = pa.RecordBatch.from_pylist([], PAIR_SCHEMA)
    for batch in batches:
        held = pa.concat_batches([held, batch])
        while held.num_rows >= BLOCK or held.nbytes > BLOCK_BYTES:
            yield pa.concat_batches([held.slice(0, BLOCK)])
            held = held.slice(min(BLOCK, held.num_rows))
    if held.num_rows:
        yield pa.concat_batches([held])
