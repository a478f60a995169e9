"""One config with its options: where its rows are stored, and the pipeline that they go through as they are read."""

from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import AnyOptions, Options
from paracrawl_builder.dataset.loading.columns import COLUMNS, NEUTRAL_NAMES, columns_to_read, presenting
from paracrawl_builder.dataset.loading.prebuilt import Prebuilt
from paracrawl_builder.dataset.loading.reading import StoredSplit
from paracrawl_builder.dataset.loading.sample import SAMPLE
from paracrawl_builder.dataset.loading.spans import Span
from paracrawl_builder.dataset.loading.split_rows import Passes, SplitRows
from paracrawl_builder.dataset.scope import refuse_unused
from paracrawl_builder.engine.runner import RUNNING
from paracrawl_builder.errors import OptionError
from paracrawl_builder.files.cache import PASSES
from paracrawl_builder.names import SIDES, Config
from paracrawl_builder.rows.held_out import SPLIT_BY
from paracrawl_builder.rows.pipeline import Pipeline
from paracrawl_builder.rows.stage import SEED, Surveying
from paracrawl_builder.views.registry import view_of

READING_OPTIONS: AnyOptions = (SAMPLE, COLUMNS, NEUTRAL_NAMES)  # of loading alone: nothing is built with them


class Loader(ABC):
    """Set `is_forced` and `shows_progress` before asking for rows."""

    def __init__(self, config: Config, pipeline: Pipeline, options: Options, cache: Path) -> None:
        """The pipeline is what is left to do to the stored rows, which may be of the other direction."""
        self.config, self.options, self.cache = config, options, cache
        self.pipeline = presenting(replace(pipeline, scores=cache / "scores"), config, options)
        self.takes_all_as_stored = not pipeline.stages and not options.only([SAMPLE, COLUMNS]).given
        self.is_forced = self.shows_progress = False
        self._stored_columns: pa.Schema = pipeline.columns
        sample = [options[SAMPLE], options[SEED]] if SAMPLE in options else None
        # This reads the user's lists, so that a faulty one is refused now.
        self._own_key = digest(config, self.pipeline, self.pipeline.schema.names, sample)

    @property
    @abstractmethod
    def licence(self) -> str | None: ...

    @property
    @abstractmethod
    def stored_key(self) -> str:
        """Changes whenever the stored rows may."""

    @property
    @abstractmethod
    def prebuilt(self) -> Prebuilt: ...

    def tell_of_report(self) -> None:
        """Once rows have been asked for."""
        return

    def keep_for_stream(self) -> None:
        """Tells it that the stored rows will be read for an unknown time."""
        return

    def release(self) -> None:
        """Tells it that all rows have been copied into the cache of `datasets`."""
        return

    @property
    def key(self) -> str:
        return digest(self.stored_key, self._own_key)

    def rows(self, split: str) -> SplitRows:
        """A test set is never sampled."""
        prebuilt = self.prebuilt
        if not (listed := prebuilt.splits.get(split)):
            raise OptionError(f"{self.config} has no split {split}. It has {', '.join(prebuilt.splits)}")
        columns = columns_to_read(self._stored_columns, self.pipeline)
        blanks = tuple(self._stored_columns.field(side) for side in SIDES if side not in columns)
        stored = StoredSplit(prebuilt.stored, split, prebuilt.is_test_set(split), columns, blanks)
        passes = Passes(self.cache / PASSES / self.key, self.options.only(RUNNING), self.shows_progress)
        rows = SplitRows(stored, tuple(map(Span, listed.shards)), listed.rows, self.pipeline, passes)
        size = self.options[SAMPLE]
        return rows.sample(size, self.options[SEED]) if size and not stored.is_test_set else rows


class PrebuiltLoader(Loader):
    def __init__(self, prebuilt: Prebuilt, options: Options) -> None:
        self._prebuilt = prebuilt
        pipeline = Pipeline.of(prebuilt.stored, options, prebuilt.offer, prebuilt.cache / "scores")
        honoured = [*READING_OPTIONS]
        if any(isinstance(stage, Surveying) for stage in pipeline.stages):
            honoured += RUNNING
        if SAMPLE in options or SEED in view_of(prebuilt.stored).honoured(Options({SPLIT_BY.name: "none"})):
            honoured.append(SEED)
        refuse_unused(options, honoured, pipeline, is_prebuilt=True)
        super().__init__(prebuilt.config, pipeline, options, prebuilt.cache)

    @property
    def licence(self) -> str | None:
        return self._prebuilt.licence

    @property
    def stored_key(self) -> str:
        return self._prebuilt.key

    @property
    def prebuilt(self) -> Prebuilt:
        return self._prebuilt
