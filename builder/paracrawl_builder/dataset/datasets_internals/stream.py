"""An `IterableDataset` that skips without reading, and whose draw follows the epoch into what is made of it."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import wraps
from itertools import count
from typing import Any

from datasets import IterableDataset
from datasets.iterable_dataset import FormattedExamplesIterable, _BaseExamplesIterable

from paracrawl_builder.dataset.datasets_internals.source import Source

# Each of these returns a plain IterableDataset.
_DERIVING = (
    "add_column batch cast cast_column decode filter map remove_columns rename_column rename_columns reshard "
    "select_columns shard take with_format"
)


class Stream(IterableDataset):
    def set_epoch(self, epoch: int) -> None:
        super().set_epoch(epoch)
        self._ex_iterable: Any = _with_sources(
            self._ex_iterable, lambda source: replace(source, epoch=int(epoch), shifts=())
        )

    def iter(self, batch_size: int, drop_last_batch: bool = False) -> Iterator[Any]:
        """`datasets` would take each table apart into examples, and put those together again."""
        if self._formatting or not isinstance(self._ex_iterable, Source) or not batch_size or batch_size < 0:
            yield from super().iter(batch_size, drop_last_batch)
            return
        rows = self._prepare_ex_iterable_for_iteration()
        while not isinstance(rows, Source):
            rows = rows.ex_iterable
        for table in rows.tables_of(batch_size):
            if len(table) == batch_size or not drop_last_batch:
                yield table.to_pydict()

    def shuffle(self, *arguments: Any, **keywords: Any) -> "Stream":
        """As tables where it can be: examples would each be handed from thread to thread, at a third of the speed."""
        stream = _as_stream(super().shuffle(*arguments, **keywords))
        rows = stream._ex_iterable
        if rows.iter_arrow and rows.is_typed and not self._formatting:
            stream._with_rows(FormattedExamplesIterable(rows, None, rows.features, self._token_per_repo_id))
        return stream

    def skip(self, n: int) -> "Stream":
        stream = _as_stream(super().skip(n))
        if isinstance(self._ex_iterable, Source) and (rest := self._ex_iterable.without_first(n)):
            stream._with_rows(rest)
        return stream

    def repeat(self, num_times: int | None) -> "Stream":
        stream = _as_stream(super().repeat(num_times))
        stream._with_rows(_Passes(self._ex_iterable, num_times))
        return stream

    def _with_rows(self, rows: Any) -> None:
        self._ex_iterable = rows
        self._prepare_ex_iterable_for_iteration()  # for the state that it starts in


def _as_stream(dataset: IterableDataset) -> Stream:
    dataset.__class__ = Stream
    return dataset


def _staying_a_stream(method: Callable[..., IterableDataset]) -> Callable[..., Stream]:
    @wraps(method)
    def derive(*arguments: Any, **keywords: Any) -> Stream:
        return _as_stream(method(*arguments, **keywords))

    return derive


for _name in _DERIVING.split():
    if hasattr(IterableDataset, _name):
        setattr(Stream, _name, _staying_a_stream(getattr(IterableDataset, _name)))


def _with_sources(rows: Any, change: Callable[[Source], Source]) -> Any:
    """A copy of a tree of iterables, with each source at its leaves changed."""
    if isinstance(rows, Source):
        return change(rows)
    rows = copy(rows)
    if hasattr(rows, "ex_iterable"):
        rows.ex_iterable = _with_sources(rows.ex_iterable, change)
    if hasattr(rows, "ex_iterables"):
        rows.ex_iterables = [_with_sources(each, change) for each in rows.ex_iterables]
    return rows


@dataclass(eq=False)
class _Passes(_BaseExamplesIterable):
    """The `repeat` of `datasets`, but each pass draws as the next epoch would."""

    ex_iterable: Any
    times: int | None

    def __post_init__(self) -> None:
        super().__init__()

    @property
    def is_typed(self) -> bool:
        return self.ex_iterable.is_typed

    @property
    def features(self) -> Any:
        return self.ex_iterable.features

    @property
    def num_shards(self) -> int:
        return self.ex_iterable.num_shards

    @property
    def iter_arrow(self) -> Any:
        return self._iter_arrow if self.ex_iterable.iter_arrow else None

    def _init_state_dict(self) -> dict[str, Any]:
        self._state_dict = {"passes": 0, "pass": None, "type": type(self).__name__}
        return self._state_dict

    def __iter__(self) -> Iterator[Any]:
        return self._of_each_pass(iter)

    def _iter_arrow(self) -> Iterator[Any]:
        return self._of_each_pass(lambda rows: rows.iter_arrow())

    def _of_each_pass(self, items_of: Callable[[Any], Iterator[Any]]) -> Iterator[Any]:
        state: dict[str, Any] = self._state_dict or {"passes": 0, "pass": None}
        for number in count(state["passes"]) if self.times is None else range(state["passes"], self.times):
            rows, is_resumed = self._pass(number), state["pass"] is not None
            rows._init_state_dict()
            if is_resumed:
                rows.load_state_dict(state["pass"])
            state["pass"], is_empty = rows._state_dict, True
            for item in items_of(rows):
                is_empty = False
                yield item
            state.update({"passes": number + 1, "pass": None})
            if is_empty and not is_resumed:
                return

    def _pass(self, number: int) -> Any:
        return _with_sources(self.ex_iterable, lambda source: replace(source, repeats=source.repeats + number))

    def shuffle_data_sources(self, generator: Any) -> "_Passes":
        return _Passes(self.ex_iterable.shuffle_data_sources(generator), self.times)

    def shard_data_sources(self, num_shards: int, index: int, contiguous: bool = True) -> "_Passes":
        return _Passes(self.ex_iterable.shard_data_sources(num_shards, index, contiguous=contiguous), self.times)

    def reshard_data_sources(self) -> "_Passes":
        return _Passes(self.ex_iterable.reshard_data_sources(), self.times)
