"""Doing the next piece of work on another thread while the caller uses this one."""

import atexit
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import closing
from functools import partial
from itertools import islice
from queue import SimpleQueue
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_GRACE_AT_EXIT = 2  # seconds
_unfinished: set[Future[Any]] = set()


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """One item ahead, but only once the second is asked for: a look at the first costs nothing more."""
    yield from islice(items, 1)
    with closing(_Helpers()) as helpers:
        coming = helpers.submit(partial(next, items, None))
        while (item := coming.result()) is not None:
            coming = helpers.submit(partial(next, items, None))
            yield item


def mapped_ahead(function: Callable[[Item], Result], items: Iterable[Item], most: int) -> Iterator[Result]:
    """As `map`. It goes one further ahead each time that the caller has had to wait, up to `most` at once."""
    waiting, coming, depth = iter(items), deque[Future[Result]](), 0
    with closing(_Helpers()) as helpers:
        while True:
            for item in islice(waiting, depth + 1 - len(coming)):
                coming.append(helpers.submit(partial(function, item), threads=depth + 1))
            if not coming:
                return
            if not coming[0].done():
                depth = min(depth + 1, most - 1)
            yield coming.popleft().result()


class _Helpers:
    """A `ThreadPoolExecutor` would hold up the end of the program while one of its threads waits out an outage."""

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._threads = 0

    def submit(self, call: Callable[[], Result], threads: int = 1) -> Future[Result]:
        future: Future[Result] = Future()
        _unfinished.add(future)
        self._calls.put((call, future))
        if self._threads < threads:
            self._threads += 1
            threading.Thread(target=self._serve, daemon=True).start()
        return future

    def close(self) -> None:
        for _ in range(self._threads):
            self._calls.put(None)

    def _serve(self) -> None:
        for call, future in iter(self._calls.get, None):
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)
            _unfinished.discard(future)


@atexit.register
def _let_helpers_finish() -> None:
    """A thread that is stopped inside Arrow aborts the process."""
    wait(_unfinished.copy(), _GRACE_AT_EXIT)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unfinished.clear)
