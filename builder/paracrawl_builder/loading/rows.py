"""One config with its options: which shards hold its rows, and what is still to be done to them as they are read."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from paracrawl_builder.build.plan import Plan, origin_of, plan_configs
from paracrawl_builder.build.run import build_planned
from paracrawl_builder.build.session import store_of
from paracrawl_builder.errors import OptionError
from paracrawl_builder.files.commit import remove
from paracrawl_builder.files.parquet import read_ahead
from paracrawl_builder.filters.judge import Judge, has_bicleaner, passing
from paracrawl_builder.loading.prebuilt import Prebuilt, Shard, Token
from paracrawl_builder.names import Config
from paracrawl_builder.options import ROW_OPTIONS, Options
from paracrawl_builder.options.contexts import Contexts
from paracrawl_builder.output.columns import schema_of, sentence_columns
from paracrawl_builder.output.folder import OutFolder
from paracrawl_builder.shape.finish import Finish, check_lists
from paracrawl_builder.shape.shaper import Shaper

# These are left to the reader of regenerated rows too, so that each epoch can draw anew.
_LATE_OPTIONS = ("draw", "epoch")


@dataclass(frozen=True)
class Reader:
    """Turns a shard into finished rows. Small, and sent to every worker."""

    finish: Finish
    judge: Judge
    min_bicleaner: float | None = None

    def batches(self, shard: Shard, epoch: int = 0, eager: bool = False) -> Iterator[pa.RecordBatch]:
        """`eager` is for a caller that will take every row."""
        batches = self._finished(read_ahead(shard.batches()) if eager else shard.batches(), shard, epoch)
        return read_ahead(batches) if self.finish.shaper.is_needed and not self.judge.filters else batches

    def _finished(self, batches: Iterator[pa.RecordBatch], shard: Shard, epoch: int) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            if self.judge.filters or self.min_bicleaner:
                reasons = np.full(batch.num_rows, None)
                if self.min_bicleaner:
                    reasons[~has_bicleaner(batch["bicleaner"], self.min_bicleaner)] = "low score"
                source, target = sentence_columns(self.finish.shaper.config)
                self.judge(batch[source], batch[target], reasons)
                batch = batch.filter(passing(reasons))
            # A training set's rows go; a test set's own sentences must not.
            is_training = os.path.basename(shard.path).startswith("train-")
            if (batch := self.finish(batch, epoch, keep_tests=not is_training)[0]).num_rows:
                yield batch


class PrebuiltRows:
    def __init__(
        self, config: Config, keywords: dict[str, Any], cache: Path, where: Any, revision: str | None, token: Token
    ) -> None:
        self.config, self.options, self._cache = config, Options.of(**keywords), cache
        self._given = {name for name in ("window", "max_contexts") if keywords.get(name) is not None}
        self._where, self._revision, self._token = where, revision, token
        self.options.check_honoured({config.view})
        if refused := sorted(self.options.changed().keys() - ROW_OPTIONS):
            raise OptionError(
                f"{', '.join(refused)}: prebuilt rows do not have the pages and units that this needs. "
                "Regenerate them with raw_dir=, or from a store with store=."
            )
        check_lists(self.options)

    @cached_property
    def _prebuilt(self) -> Prebuilt:
        return Prebuilt.find(self.config, self._where, self._revision, self._token)

    @cached_property
    def _stored_schema(self) -> pa.Schema:
        # The published configs can be described without the network.
        return schema_of(self.config, Options()) if self._where is None else self._prebuilt.schema()

    @cached_property
    def reader(self) -> Reader:
        options, columns = self.options, self._stored_schema.names
        made = self._prebuilt.entry if self._where is not None else None
        cut = Contexts(**made.origin.options) if made else Contexts()
        if "window" in self._given and options.contexts.window > cut.window:
            raise OptionError(
                f"window: these contexts were cut at {cut.window} tokens. For more, use raw_dir= or store=."
            )
        if options.contexts.block_domains and not any(name.endswith(("_url", "_urls")) for name in columns):
            raise OptionError("block_domains: these rows have no URLs. Use raw_dir= or store=, or block_words.")
        if options.filters.min_bicleaner and (self.config.view != "aligned_contexts" or "bicleaner" not in columns):
            raise OptionError("min_bicleaner: these rows have no Bicleaner score of their own. Use raw_dir= or store=.")
        kept = {name: getattr(cut, name) for name in ("window", "max_contexts") if name not in self._given}
        shaper = Shaper(self.config, options.replace(**kept), cut.window, cut.max_contexts)
        judge = Judge.of(self.config.pair, options.filters, self._cache / "scores", os.cpu_count() or 1)
        return Reader(Finish(shaper, options.filters.exclude_tests), judge, options.filters.min_bicleaner)

    @property
    def schema(self) -> pa.Schema:
        return self.reader.finish.shaper.schema(self._stored_schema)

    @property
    def licence(self) -> str | None:
        if self._where is None:
            return "cc0-1.0"
        return self._prebuilt.entry.origin.licence if self._prebuilt.entry else None

    @property
    def key(self) -> str:
        return origin_of("load", str(self.config), [self._prebuilt.key, sorted(self._given)], None, self.options).key

    def shards(self, progress: bool = False, force: bool = False) -> dict[str, list[Shard]]:
        return self._prebuilt.splits


class RegeneratedRows:
    """Built into the cache as `build` would build them, and then read as prebuilt rows are."""

    def __init__(self, config: Config, keywords: dict[str, Any], cache: Path) -> None:
        options = Options.of(**keywords)
        options.check_honoured({config.view})
        late = {name: getattr(options.shaping, name) for name in _LATE_OPTIONS}
        self.config, self._cache, self._late = config, cache, late
        self._options = options.replace(**dict.fromkeys(late), store=options.running.store or cache / "store")
        shaper = Shaper(config, Options.of(**late, seed=options.contexts.seed))
        self.reader = Reader(Finish(shaper, ()), Judge((), cache))
        self.schema = Shaper(config, options).schema(schema_of(config, options))

    @cached_property
    def _plan(self) -> Plan:
        (plan,) = plan_configs([self.config], self._options, store_of(self._cache / "built", self._options.running))
        return plan

    @property
    def licence(self) -> str | None:
        return self._plan.origin.licence

    @property
    def key(self) -> str:
        return f"{self._plan.origin.key}-{int(self._late['draw'])}-{self._late['epoch']}"

    def shards(self, progress: bool = False, force: bool = False) -> dict[str, list[Shard]]:
        out = self._cache / "built" / self._plan.origin.key
        if force:
            remove(out)
        if not OutFolder(out).current(self.config, self._plan.origin.key):
            build_planned([self._plan], self._options, out, progress)
        return Prebuilt.in_folder(self.config, out).splits


def rows_of(
    name: str,
    keywords: dict[str, Any],
    cache: Path,
    prebuilt: Any = None,
    revision: str | None = None,
    token: Token = None,
) -> PrebuiltRows | RegeneratedRows:
    config, options = Config.parse(name), Options.of(**keywords)
    if not options.sources.given and not options.running.store:
        return PrebuiltRows(config, keywords, cache, prebuilt, revision, token)
    if prebuilt is not None or revision:
        raise OptionError(
            "prebuilt and revision name built rows; raw_dir, tmx, crawl and store regenerate them. Give one kind."
        )
    return RegeneratedRows(config, keywords, cache)
