"""Finished rows as the Arrow files of `datasets`. Each is committed by itself, so an interrupted load goes on."""

import math
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pyarrow as pa

from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.loading.loader import Loader
from paracrawl_builder.dataset.loading.reading import Reading
from paracrawl_builder.dataset.loading.room import LARGE, LESS, finished_bytes, remote_bytes, require_room
from paracrawl_builder.dataset.loading.split_rows import SplitRows
from paracrawl_builder.engine import Job, Runner, Step
from paracrawl_builder.engine.budget import WORKERS
from paracrawl_builder.errors import logger
from paracrawl_builder.files.ahead import mapped_ahead, read_ahead
from paracrawl_builder.files.cache import LOADING
from paracrawl_builder.files.disk import shown_size

_FILE = "rows.arrow"
_SMALL_TASK, _LARGE_TASK, _ENOUGH_TASKS = 16 << 20, 256 << 20, 16  # stored bytes
_DOWNLOADS_AT_ONCE = 4

Cast = Callable[[pa.RecordBatch], pa.Table]


@dataclass(frozen=True)
class ArrowFile:
    path: Path
    rows: int
    size: int


@dataclass(frozen=True)
class WriteArrow(Step[int]):
    """Its result is the number of rows."""

    reading: Reading
    schema: pa.Schema
    cast: Cast

    def run(self, job: Job) -> int:
        rows = 0
        with pa.ipc.new_stream(str(job.folder / _FILE), self.schema) as file:
            for place, batch in read_ahead(self.reading.batches()):
                file.write_table(self.cast(batch))
                rows += len(batch)
                job.progress(place / len(self.reading.pieces))
        return rows


@dataclass(frozen=True)
class ArrowLoad:
    loader: Loader
    key: str
    schema: pa.Schema
    cast: Cast
    processes: int

    @property
    def scratch(self) -> Path:
        return self.loader.cache / LOADING / self.key

    def files(self, splits: Mapping[str, SplitRows], is_whole: bool) -> dict[str, list[ArrowFile]]:
        """Shards are downloaded only if all of them is wanted. Otherwise nothing but the finished rows is written."""
        downloads = is_whole and self.loader.takes_all_as_stored
        self._check_room(splits, downloads)
        if downloads:
            self._download()
        alone = self.processes == 1 or self.loader.pipeline.uses_every_core
        options = Options().having(WORKERS, self.processes)
        with closing(Runner.of(options, self.scratch, self.loader.shows_progress)) as runner:
            written = {
                name: runner.map(f"load {name}", self._steps(rows.reading), alone) for name, rows in splits.items()
            }
        return {
            name: [ArrowFile(done.folder / _FILE, done.value, done.sizes[_FILE]) for done in results if done.value]
            for name, results in written.items()
        }

    def _steps(self, reading: Reading) -> list[WriteArrow]:
        size, pieces = sum(piece.weight for piece in reading.pieces), len(reading.pieces)
        count = min(math.ceil(max(min(size / _SMALL_TASK, _ENOUGH_TASKS), size / _LARGE_TASK, 1)), pieces)
        cuts = [pieces * number // count for number in range(count + 1)]
        return [WriteArrow(reading.of(range(first, last)), self.schema, self.cast) for first, last in pairwise(cuts)]

    def _check_room(self, splits: Mapping[str, SplitRows], downloads: bool) -> None:
        fetched = sum(remote_bytes(rows.pieces) for rows in splits.values())
        finished = sum(finished_bytes(rows.pieces, rows.pipeline) for rows in splits.values())
        there = sum(path.stat().st_size for path in self.scratch.glob(f"*/[!.]*/{_FILE}"))
        needs = {self.loader.cache: max(finished - there, 0)}
        if downloads and fetched:
            needs = {Path(self.loader.prebuilt.shards[0].local_path).parent: fetched} | needs
        require_room(self.loader.config, needs)
        if fetched >= LARGE:
            logger.warning(
                f"{self.loader.config}: fetching about {shown_size(fetched)} from the Hub, for about "
                f"{shown_size(finished + fetched * downloads)} on disk. An interrupted load goes on. {LESS}"
            )

    def _download(self) -> None:
        if commit := self.loader.prebuilt.listing.commit:
            force = self.loader.is_forced
            paths = [shard.path for shard in self.loader.prebuilt.shards if force or shard.is_remote]
            for _ in mapped_ahead(lambda path: commit.download(path, force), paths, _DOWNLOADS_AT_ONCE):
                pass
