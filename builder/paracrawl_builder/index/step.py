"""The driver cuts the TMX into blocks while workers parse them into the store."""

import json
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.errors import InputError
from paracrawl_builder.files.batches import batch_writer
from paracrawl_builder.files.commit import remove
from paracrawl_builder.files.source import Source
from paracrawl_builder.index.tmx_chunks import Chunk, Envelope, read_tmx, unit_starts
from paracrawl_builder.index.tmx_units import DAMAGE, LANGUAGES, SIDES, UNIT_SCHEMA, UNITS, UnitParser
from paracrawl_builder.names import Pair
from paracrawl_builder.store.units import UNITS_FILE, Units
from paracrawl_builder.tasks.runner import Runner
from paracrawl_builder.tasks.tally import KEPT
from paracrawl_builder.tasks.task import Done, Job, Task

COMMONEST = 100


def block_size(number: int) -> int:
    """Small files get many tasks and huge ones few, the same ones whatever the workers or the memory."""
    return 4 << 20 << min(number // 32, 6)


def index_all(
    files: list[tuple[Source, Pair, Path]], first_units: int | None, scratch: Path, runner: Runner
) -> list[Units]:
    """Each TMX into its folder of the store, unless it is there already."""
    found = {folder: Units.load(folder) for _, _, folder in files}
    missing = [each for each in files if not found[each[2]]]
    # One thread inflates for about four parsers.
    threads = max(runner.budget.workers // 4, 1) if runner.is_local else 1
    lists = (_tasks(tmx, pair, first_units, folder, scratch / folder.name, threads) for tmx, pair, folder in missing)
    blocks = runner.run("index the TMX", chain.from_iterable(lists), total=len(missing))
    remove(scratch)
    return [
        units or Units.save(folder, [b for b in blocks if b.folder.parent == folder]) for folder, units in found.items()
    ]


def check_units(units: Units, tmx: Source, pair: Pair, max_damaged: float) -> None:
    tally = units.tally
    tally.check_damage(UNITS, DAMAGE, max_damaged, tmx.location)
    if not tally[UNITS].total():
        raise InputError(f"{tmx.location} holds no translation units")
    if not tally[UNITS][KEPT]:
        present = ", ".join(sorted(tally[LANGUAGES])) or "none"
        raise InputError(f"{tmx.location} has no unit with text in both languages of {pair}. Its languages: {present}")
    if not any(units.urls):
        raise InputError(
            f'{tmx.location} names no URLs (<prop type="source-document">), so its pages cannot be found. '
            "Use the TMX of a ParaCrawl release, which has them."
        )


def _tasks(tmx: Source, pair: Pair, first: int | None, folder: Path, scratch: Path, threads: int) -> Iterator[Task]:
    scratch.mkdir(parents=True, exist_ok=True)
    read = [0.0]
    envelope, chunks = read_tmx(tmx, threads, lambda share: read.__setitem__(0, share))
    if first:
        chunks = _first_units(chunks, first)
    number, before = 0, 0.0
    waiting: deque[Path] = deque(maxlen=256)
    while chunk := next(chunks, None):
        target, block = folder / f"{number:05}", scratch / f"{number:05}.xml"
        needed, size = Done.load(target) is None, 0
        if needed:
            remove(target)
        with block.open("wb") as file:
            while chunk:
                if needed:
                    file.write(json.dumps([len(chunk.data), chunk.line, chunk.ends_unit]).encode() + b"\n")
                    file.write(chunk.data)
                size += len(chunk.data)
                chunk = None if chunk.ends_unit and size >= block_size(number) else next(chunks, None)
        waiting.append(block)
        yield Task(target, _index_block, (block, envelope, pair, tmx.label), read[0] - before)
        number, before = number + 1, read[0]
        # Not the task's to delete: it may be lost before it commits, and be run again.
        for parsed in [path for path in waiting if (folder / path.stem).exists()]:
            waiting.remove(parsed)
            parsed.unlink()


def _first_units(chunks: Iterator[Chunk], count: int) -> Iterator[Chunk]:
    for chunk in chunks:
        starts = unit_starts(chunk.data)
        if len(starts) > count:
            yield Chunk(chunk.data[: starts[count]], chunk.line, True)
            return
        count -= len(starts)
        yield chunk


def _saved_chunks(block: Path) -> Iterator[Chunk]:
    with block.open("rb") as file:
        while header := file.readline():
            size, line, ends_unit = json.loads(header)
            yield Chunk(file.read(size), line, ends_unit)


def _index_block(job: Job, block: Path, envelope: Envelope, pair: Pair, label: str) -> dict[str, Any]:
    rows, urls, routed = [], [0, 0], []
    common: dict[str, Counter[str]] = {name: Counter() for name in ("collection", "source_host", "target_host")}
    with batch_writer(job.folder / UNITS_FILE, UNIT_SCHEMA) as writer:
        for batch in UnitParser(envelope, pair, label, job.tally).batches(_saved_chunks(block)):
            writer.write_batch(batch)
            rows.append(batch.num_rows)
            routed.append(0)
            for number, side in enumerate(SIDES):
                counts = pc.list_value_length(batch[f"{side}_urls"]).to_numpy().astype(np.int64)
                urls[number] += int(counts.sum())
                routed[-1] += int(counts @ (pc.binary_length(batch[side]).to_numpy() + 20))
            for name, seen in common.items():
                seen.update(_top_counts(batch[name]))
    commonest = {name: dict(seen.most_common(COMMONEST)) for name, seen in common.items()}
    return {"rows": rows, "sizes": routed, "urls": urls, "common": commonest}


def _top_counts(values: pa.Array) -> dict[str, int]:
    counts = pc.value_counts(values)
    top = counts.take(np.argsort(-counts.field("counts").to_numpy(), kind="stable")[:COMMONEST])
    return {each["values"]: each["counts"] for each in top.to_pylist() if each["values"]}
