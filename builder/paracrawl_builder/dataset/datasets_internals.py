"""All that relies on private parts of `datasets`. Look here first when its next major version comes."""

import sys
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

import datasets
import numpy as np
import pyarrow as pa
from datasets import Features
from datasets.iterable_dataset import ExamplesIterable

from paracrawl_builder.errors import InputError

_TELLS_EPOCH = hasattr(sys.modules[ExamplesIterable.__module__], "shift_ex_examples_rngs")


class TableBuilder(datasets.GeneratorBasedBuilder):
    """Takes any config name, writes its cache from whole tables, and streams with the epoch at hand.

    A subclass has `_generate_tables`, and a `_generate_examples` that takes `epoch`.
    """

    def _create_builder_config(self, config_name: str, custom_features: Any = None, **_: Any) -> tuple[Any, str]:
        config = self.BUILDER_CONFIG_CLASS(config_name)
        return config, config.create_config_id({}, custom_features)

    def cache_under(self, key: str) -> None:
        """`datasets` does not notice changed files."""
        self.hash = key
        self._cache_dir = self._build_cache_dir()

    def with_features(self, batch: pa.RecordBatch) -> pa.Table:
        table, schema = pa.Table.from_batches([batch]), self.info.features.arrow_schema
        return table if table.schema == schema else datasets.table.table_cast(table, schema)

    def _get_examples_iterable_for_split(self, split_generator: datasets.SplitGenerator) -> "Stream":
        return Stream(self._generate_examples, split_generator.gen_kwargs, self.info.features)

    def _download_and_prepare(self, *arguments: Any, **keywords: Any) -> None:
        """A split that the filters have emptied is left out, as a build leaves it out: `datasets` could not read it."""
        datasets.ArrowBasedBuilder._download_and_prepare(self, *arguments, **keywords)
        for name in [name for name, split in self.info.splits.items() if not split.num_examples]:
            del self.info.splits[name]
        if not self.info.splits:
            raise InputError(f"{self.config.name} has no rows with these options")

    # Several times as fast as from examples.
    _prepare_split = datasets.ArrowBasedBuilder._prepare_split
    _prepare_split_single = datasets.ArrowBasedBuilder._prepare_split_single


class Stream(ExamplesIterable):
    """Follows `set_epoch`, and skips the conversion of every row. `generate` gets the keywords and `epoch`."""

    def __init__(
        self,
        generate: Callable[..., Iterator[Any]],
        keywords: dict[str, Any],
        features: Features,
        shifts: tuple[int, ...] = (),
    ) -> None:
        super().__init__(self._examples, keywords)
        self._generate, self._features, self._shifts = generate, features, shifts

    @property
    def is_typed(self) -> bool:
        return True

    @property
    def features(self) -> Features:
        return self._features

    def _examples(self, **keywords: Any) -> Iterator[Any]:
        shifts = self._shifts
        # A DataLoader's worker shifts by its number after the epoch has; that must not change what is drawn.
        worker = sys.modules["torch"].utils.data.get_worker_info() if "torch.utils.data" in sys.modules else None
        if worker and _TELLS_EPOCH and shifts[-1:] == (worker.id,):
            shifts = shifts[:-1]
        return self._generate(**keywords, epoch=sum(shifts))

    def _with(self, keywords: dict[str, Any], *shifts: int) -> "Stream":
        return Stream(self._generate, keywords, self._features, self._shifts + shifts)

    def shift_rngs(self, value: int) -> "Stream":
        return self._with(self.kwargs, value)

    def shuffle_data_sources(self, generator: np.random.Generator) -> "Stream":
        # Older `datasets` tells a source of the epoch only through the generator with which it shuffles.
        shifts = () if _TELLS_EPOCH else (int(deepcopy(generator).integers(1 << 30)),)
        return self._with(super().shuffle_data_sources(generator).kwargs, *shifts)

    def shard_data_sources(self, *arguments: Any, **keywords: Any) -> "Stream":
        return self._with(super().shard_data_sources(*arguments, **keywords).kwargs)

    def reshard_data_sources(self) -> "Stream":
        return self._with(self.kwargs)
