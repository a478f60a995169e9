"""The examples of a stream, made to follow `set_epoch` and to skip `datasets`' conversion of every row."""

import sys
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

import numpy as np
from datasets import Features
from datasets.iterable_dataset import ExamplesIterable

_TELLS_EPOCH = hasattr(sys.modules[ExamplesIterable.__module__], "shift_ex_examples_rngs")


class Stream(ExamplesIterable):
    """`generate` gets the keywords and `epoch`."""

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
