"""One config with its options: which shards hold its rows, and the pipeline that they go through as they are read."""

import os
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.cache import BUILT, PASSES
from paracrawl_builder.dataset.entry import Entry
from paracrawl_builder.dataset.folder import OutFolder
from paracrawl_builder.dataset.plan import Plan
from paracrawl_builder.dataset.prebuilt import Prebuilt
from paracrawl_builder.dataset.replacing import current_entry
from paracrawl_builder.dataset.scope import all_options, refuse_unused
from paracrawl_builder.dataset.shard import Shard
from paracrawl_builder.dataset.writing import write_dataset
from paracrawl_builder.engine import Job, Runner, Tally
from paracrawl_builder.engine.budget import WORKERS
from paracrawl_builder.engine.runner import RUNNING
from paracrawl_builder.errors import OptionError
from paracrawl_builder.files.commit import locked, remove
from paracrawl_builder.files.parquet import read_ahead
from paracrawl_builder.names import PUBLISHED_MAX_CONTEXTS, Config
from paracrawl_builder.rows.held_out import SPLIT_BY
from paracrawl_builder.rows.passes import prepared
from paracrawl_builder.rows.pipeline import Part, Pipeline
from paracrawl_builder.rows.shaping.cap import MAX_CONTEXTS
from paracrawl_builder.rows.stage import SEED, Surveying
from paracrawl_builder.sources.raw import RAW_PLACES
from paracrawl_builder.store.store import STORE, Store
from paracrawl_builder.views.contexts.funnel import CONTEXT_COUNTS
from paracrawl_builder.views.registry import view_of

_STREAMED = ".streamed"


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
            for batch in file.batches():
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

    def release(self) -> None:
        """Tells it that the rows have been copied into the cache of `datasets`."""
        return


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
            scratch = self._cache / PASSES / self.key
            with locked(scratch), closing(Runner.of(self._options, scratch, shows_progress)) as runner:
                pipeline = prepared(pipeline, parts, runner)
        return _readers(parts, pipeline)


class RegeneratingLoader(Loader):
    """Builds into the cache as `build` would. What must follow the epoch is left to the readers."""

    def __init__(self, config: Config, options: Options, cache: Path) -> None:
        options = options.having(STORE, options[STORE] or str(cache / "store"))
        plan = Plan.of(config, options, Store.beside(cache / BUILT, options))
        once, self.pipeline = plan.pipeline.split_at_epoch()
        self._seeded, self._cache = replace(plan, pipeline=once), cache
        if plan.store.format() and not plan.store.is_read_only:
            plan.store.known_inputs.remember()  # or a copied input would be read again by every call

    @cached_property
    def _plan(self) -> Plan:
        """Without the seed where that changes nothing that is built, so that all seeds share one copy."""
        seeded, options = self._seeded, self._seeded.options
        is_split = len(seeded.view.splits(options)) > 1
        if SEED not in options or is_split or MAX_CONTEXTS in options:
            return seeded
        unseeded = replace(seeded, options=options.without([SEED]))
        if self.pipeline.stages:  # the seed is the draw's, and the rows are those that would be prebuilt
            return unseeded
        entry = current_entry(self._folder(unseeded), unseeded, checked=False) or self._build(unseeded, False)
        histograms = [counts for ledger, counts in entry.tally.ledgers.items() if ledger[0] == CONTEXT_COUNTS]
        if all(int(most) < PUBLISHED_MAX_CONTEXTS for counts in histograms for most in counts):
            return unseeded
        self._drop_shards(unseeded)
        return seeded

    @property
    def licence(self) -> str | None:
        return self._seeded.origin.licence

    @property
    def key(self) -> str:
        return digest(self._plan.origin.key, self.pipeline)

    def readers(
        self, download: bool = False, force: bool = False, shows_progress: bool = False
    ) -> dict[str, list[Reader]]:
        folder = self._folder(self._plan)
        if force:
            remove(folder.path)
        entry = current_entry(folder, self._plan, checked=False)
        if not entry or not all((folder.path / name).exists() for name in entry.files):
            self._build(self._plan, shows_progress)
        if not download:
            (folder.path / _STREAMED).touch()
        return _readers(_parts(Prebuilt(self._plan.config, folder.path)), self.pipeline)

    def release(self) -> None:
        if not self.pipeline.stages:  # otherwise the next epoch's rows are drawn from them
            self._drop_shards(self._plan)

    def _folder(self, plan: Plan) -> OutFolder:
        return OutFolder(self._cache / BUILT / plan.origin.key)

    def _build(self, plan: Plan, shows_progress: bool) -> Entry:
        (entry,) = write_dataset([plan], self._folder(plan).path, shows_progress)
        return entry

    def _drop_shards(self, plan: Plan) -> None:
        """Unless a stream may be reading them. The report stays, and the store can give them again."""
        folder = self._folder(plan).path
        if not (folder / _STREAMED).exists():
            remove(folder / plan.view.name)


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
