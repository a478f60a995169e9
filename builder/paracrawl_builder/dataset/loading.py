"""One config with its options: which shards hold its rows, and the pipeline that they go through as they are read."""

import os
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.folder import OutFolder
from paracrawl_builder.dataset.plan import Plan
from paracrawl_builder.dataset.prebuilt import Prebuilt, Shard
from paracrawl_builder.dataset.scope import all_options, refuse_unused
from paracrawl_builder.dataset.writing import write_dataset
from paracrawl_builder.engine import Job, Runner, Tally
from paracrawl_builder.engine.budget import WORKERS
from paracrawl_builder.engine.runner import RUNNING
from paracrawl_builder.errors import OptionError
from paracrawl_builder.files.commit import locked, remove
from paracrawl_builder.files.parquet import read_ahead, read_shard
from paracrawl_builder.names import Config
from paracrawl_builder.rows.held_out import SPLIT_BY
from paracrawl_builder.rows.passes import prepared
from paracrawl_builder.rows.pipeline import Part, Pipeline
from paracrawl_builder.rows.stage import SEED, Surveying
from paracrawl_builder.sources.raw import RAW_PLACES
from paracrawl_builder.store.store import STORE, Store
from paracrawl_builder.views.registry import view_of


@dataclass(frozen=True)
class StoredRows(Part):
    shard: Shard
    config: Config
    split_name: str
    holds_test_set: bool

    @property
    def split(self) -> str:
        return self.split_name

    @property
    def is_test_set(self) -> bool:
        return self.holds_test_set

    def batches(self, job: Job | None = None) -> Iterator[pa.RecordBatch]:
        with self.shard.opened() as file:
            for batch in read_shard(file):
                yield batch.rename_columns(view_of(self.config).neutral_names(batch.schema.names, self.config.pair))


@dataclass(frozen=True)
class Reader:
    """Turns one shard into finished rows. Small, and sent to a worker."""

    part: StoredRows
    number: int
    pipeline: Pipeline

    def batches(self, tally: Tally, epoch: int = 0, eager: bool = False) -> Iterator[pa.RecordBatch]:
        """`eager` is for a caller that will take every row."""
        trip = replace(self.pipeline.trip(self.part, self.number, tally, os.cpu_count() or 1), epoch=epoch)
        stored = read_ahead(self.part.batches()) if eager else self.part.batches()
        finished = (self.pipeline.finished(rows) for batch in stored if (rows := self.pipeline.run(batch, trip)))
        return read_ahead(finished) if self.pipeline.stages and not self.pipeline.is_slow else finished


class Loader(ABC):
    pipeline: Pipeline

    @property
    @abstractmethod
    def licence(self) -> str | None: ...

    @property
    @abstractmethod
    def key(self) -> str:
        """Changes whenever the rows may."""

    @abstractmethod
    def readers(
        self, download: bool = False, force: bool = False, shows_progress: bool = False
    ) -> dict[str, list[Reader]]:
        """By split."""


class PrebuiltLoader(Loader):
    def __init__(self, prebuilt: Prebuilt, options: Options, cache: Path) -> None:
        self._prebuilt, self._options, self._cache = prebuilt, options, cache
        self.pipeline = Pipeline.of(prebuilt.config, options, prebuilt.offer, cache / "scores")
        self._has_passes = any(isinstance(stage, Surveying) for stage in self.pipeline.stages)
        honoured = [*RUNNING] if self._has_passes else []
        if SEED in view_of(prebuilt.config).honoured(Options({SPLIT_BY.name: "none"})):
            honoured.append(SEED)
        refuse_unused(options, honoured, self.pipeline, is_prebuilt=True)
        self._pipeline_key = digest(self.pipeline)  # reads the user's lists, so that a faulty one is refused now

    @property
    def licence(self) -> str | None:
        return self._prebuilt.licence

    @property
    def key(self) -> str:
        return digest(self._prebuilt.config, self._prebuilt.found.key, self._pipeline_key)

    def readers(
        self, download: bool = False, force: bool = False, shows_progress: bool = False
    ) -> dict[str, list[Reader]]:
        parts, pipeline = _parts(self._prebuilt, download, force), self.pipeline
        if self._has_passes:
            scratch = self._cache / "passes" / self.key
            with locked(scratch), closing(Runner.of(self._options, scratch, shows_progress)) as runner:
                pipeline = prepared(pipeline, parts, runner)
        return _readers(parts, pipeline)


class RegeneratingLoader(Loader):
    """Builds into the cache as `build` would. What must follow the epoch is left to the readers."""

    def __init__(self, config: Config, options: Options, cache: Path) -> None:
        options = options.having(STORE, options[STORE] or str(cache / "store"))
        plan = Plan.of(config, options, Store.beside(cache / "built", options))
        once, self.pipeline = plan.pipeline.split_at_epoch()
        self._plan = replace(plan, pipeline=once)
        self._out = cache / "built" / self._plan.origin.key

    @property
    def licence(self) -> str | None:
        return self._plan.origin.licence

    @property
    def key(self) -> str:
        return digest(self._plan.origin.key, self.pipeline)

    def readers(
        self, download: bool = False, force: bool = False, shows_progress: bool = False
    ) -> dict[str, list[Reader]]:
        if force:
            remove(self._out)
        if not OutFolder(self._out).current(self._plan.config, self._plan.origin):
            write_dataset([self._plan], self._out, shows_progress)
        return _readers(_parts(Prebuilt(self._plan.config, self._out)), self.pipeline)


def loader_of(
    name: str,
    keywords: dict[str, Any],
    cache: Path,
    where: Any,
    revision: str | None,
    token: str | bool | None,
    num_proc: int | None,
) -> Loader:
    config, options = Config.parse(name), Options.parse(keywords, all_options())
    if not options.only([*RAW_PLACES, STORE]).given:
        return PrebuiltLoader(Prebuilt(config, where, revision, token), options, cache)
    if where is not None or revision:
        raise OptionError(
            "prebuilt and revision name built rows; raw_dir, tmx, crawl and store regenerate them. Give one kind."
        )
    return RegeneratingLoader(config, Options.parse({WORKERS.name: num_proc}, [WORKERS]) | options, cache)


def _parts(prebuilt: Prebuilt, download: bool = False, force: bool = False) -> list[StoredRows]:
    return [
        StoredRows(shard.downloaded(force) if download else shard, prebuilt.config, split, prebuilt.is_test_set(split))
        for split, shards in prebuilt.found.splits.items()
        for shard in shards
    ]


def _readers(parts: list[StoredRows], pipeline: Pipeline) -> dict[str, list[Reader]]:
    readers = defaultdict(list)
    for number, part in enumerate(parts):
        readers[part.split].append(Reader(part, number, pipeline))
    return dict(readers)
