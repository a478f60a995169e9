"""A TMX becomes numbered units. The driver cuts it into blocks while workers parse those into the store."""

import json
import os
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from paracrawl_builder.core.options import Options
from paracrawl_builder.engine import KEPT, Done, Job, Runner, Step
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.errors import DamagedFile, InputError
from paracrawl_builder.files.commit import remove
from paracrawl_builder.names import Pair
from paracrawl_builder.sources.bitext.placed import PlacedBitext
from paracrawl_builder.sources.raw import FIRST_UNITS, RawPair
from paracrawl_builder.sources.tmx.chunks import Chunk, Envelope, read_tmx, unit_starts
from paracrawl_builder.sources.tmx.units import DAMAGE, LANGUAGES, UNITS, UnitParser, check_languages
from paracrawl_builder.store.store import Store
from paracrawl_builder.store.tables import IndexTables
from paracrawl_builder.store.units import UnitBlock, Units, write_units

_PARSERS_PER_INFLATER = 4


def block_size(number: int) -> int:
    """Small files get many tasks and huge ones few, the same ones whatever the workers or the memory."""
    return (4 << 20) * 2 ** min(number // 32, 6)


@dataclass(frozen=True)
class IndexBlock(Step[UnitBlock]):
    block: Path  # chunks, each after a line of JSON that describes it
    envelope: Envelope
    pair: Pair
    label: str
    share: float  # of the TMX

    @property
    def weight(self) -> float:
        return self.share

    def run(self, job: Job) -> UnitBlock:
        return write_units(
            job.folder, UnitParser(self.envelope, self.pair, self.label, job.tally).batches(self._chunks())
        )

    def _chunks(self) -> Iterator[Chunk]:
        with self.block.open("rb") as file:
            while header := file.readline():
                size, line, ends_unit = json.loads(header)
                yield Chunk(file.read(size), line, ends_unit)


def index_all(store: Store, raws: Mapping[Path, RawPair], options: Options, runner: Runner) -> dict[Path, Units]:
    """Each TMX into its folder of the store, unless it is there already, and whole."""
    stored = {}
    for folder in raws:
        with suppress(DamagedFile):
            stored[folder] = Units.read(folder, checked=True)
    if missing := [folder for folder in raws if folder not in stored]:
        store.require_writable("index the TMX")
    steps = chain.from_iterable(_steps(raws[folder], folder, options[FIRST_UNITS], runner) for folder in missing)
    blocks = runner.fill("index the TMX", steps, total=len(missing))
    remove(runner.scratch)
    for folder in missing:
        stored[folder] = Units.save(folder, [block for block in blocks if block.folder.parent == folder])
    for folder, raw in raws.items():
        _check(stored[folder], raw, options[MAX_DAMAGED])
    return stored


def _steps(
    raw: RawPair, folder: Path, first_units: int | None, runner: Runner
) -> Iterator[tuple[Path, Step[UnitBlock]]]:
    if isinstance(raw.tmx, PlacedBitext):
        yield folder / "00000", IndexTables(raw.tmx, raw.pair, first_units)
        return
    scratch = runner.scratch / folder.name
    scratch.mkdir(parents=True, exist_ok=True)
    read: deque[float] = deque([0.0], maxlen=1)  # the share of the TMX that has been
    envelope, chunks = read_tmx(raw.tmx, max(runner.budget.busy_cores // _PARSERS_PER_INFLATER, 1), read.append)
    if first_units:
        chunks = _first_units(chunks, first_units)
    before, waiting = 0.0, deque[Path](maxlen=256)
    for number, first in enumerate(chunks):
        target, block = folder / f"{number:05}", scratch / f"{number:05}.xml"
        is_needed = not Done.load(target, UnitBlock, checked=True)
        if is_needed:
            remove(target)
        _save_block(chain([first], chunks), block_size(number), block if is_needed else Path(os.devnull))
        yield target, IndexBlock(block, envelope, raw.pair, raw.tmx.label, read[-1] - before)
        before = read[-1]
        # A block is not its step's to delete: that may be lost before it commits, and be run again.
        waiting.append(block)
        for parsed in [path for path in waiting if (folder / path.stem).exists()]:
            waiting.remove(parsed)
            parsed.unlink(missing_ok=True)


def _save_block(chunks: Iterator[Chunk], size: int, path: Path) -> None:
    with path.open("wb") as file:
        for chunk in chunks:
            file.write(json.dumps([len(chunk.data), chunk.line, chunk.ends_unit]).encode() + b"\n")
            file.write(chunk.data)
            size -= len(chunk.data)
            if chunk.ends_unit and size <= 0:
                break


def _first_units(chunks: Iterator[Chunk], count: int) -> Iterator[Chunk]:
    for chunk in chunks:
        starts = unit_starts(chunk.data)
        if len(starts) > count:
            yield Chunk(chunk.data[: starts[count]], chunk.line, True)
            return
        count -= len(starts)
        yield chunk


def _check(units: Units, raw: RawPair, max_damaged: float) -> None:
    tally, where = units.tally, raw.tmx.location
    if isinstance(raw.tmx, PlacedBitext):
        raw.tmx.check_damage(tally, max_damaged)
        return
    tally.check_damage(UNITS, DAMAGE, max_damaged, where)
    if not tally[UNITS].total():
        raise InputError(f"{where} holds no translation units")
    if not check_languages(tally, raw.pair, where) or not tally[UNITS][KEPT]:
        present = ", ".join(sorted(tally[LANGUAGES])) or "none"
        raise InputError(f"{where} has no unit with text in both languages of {raw.pair}. Its languages: {present}")
    if not any(any(block.value.urls) for block in units.blocks):
        raise InputError(
            f'{where} names no URLs (<prop type="source-document">), so its pages cannot be found. '
            "Use the TMX of a ParaCrawl release, which has them."
        )
