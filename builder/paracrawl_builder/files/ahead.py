"""Doing the next piece of work on another thread while the caller uses this one."""

import atexit
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice
from queue import SimpleQueue
from typing import Any, TypeVar
from weakref import WeakSet, WeakValueDictionary

Item = TypeVar("Item")
Result = TypeVar("Result")
_GRACE_AT_EXIT = 2  # seconds


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """One item ahead, but only once the second is asked for: a look at the first costs nothing more."""
    yield from islice(items, 1)
    with closing(_Helpers()) as helpers:
        coming = helpers.submit(partial(next, items, None))
        while (item := coming.result()) is not None:
            coming = helpers.submit(partial(next, items, None))
            yield item


def mapped_ahead(function: Callable[[Item], Result], items: Iterable[Item], most: int) -> Iterator[Result]:
    """As `map`. It goes one further ahead each time that the caller has had to wait, up to `most` at once.

    Several that run the same function share `most`, as the ten readers of a shuffled stream do.
    """
    waiting, coming, depth = iter(items), deque[Future[Result]](), 0
    alike = _mapping[function.__qualname__]
    with closing(_Helpers()) as helpers, ExitStack() as at_end:
        alike.add(helpers)
        at_end.callback(alike.discard, helpers)  # a traceback may keep it alive long after
        while True:
            for item in islice(waiting, max(depth + 1 - len(coming), 0)):
                coming.append(helpers.submit(partial(function, item), threads=depth + 1))
            if not coming:
                return
            depth += not coming[0].done()
            depth = min(depth, max(most // len(alike) - 1, 1))
            yield coming.popleft().result()


class _Helpers:
    """A `ThreadPoolExecutor` would hold up the end of the program while one of its threads waits out an outage."""

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self.threads: list[threading.Thread] = []
        self.unfinished: set[Future[Any]] = set()
        _all_helpers[id(self)] = self

    def submit(self, call: Callable[[], Result], threads: int = 1) -> Future[Result]:
        future: Future[Result] = Future()
        self.unfinished.add(future)
        self._calls.put((call, future))
        if len(self.threads) < threads:
            self.threads.append(threading.Thread(target=self._serve, daemon=True))
            self.threads[-1].start()
        return future

    def close(self) -> None:
        for _ in self.threads:
            self._calls.put(None)

    def _serve(self) -> None:
        for call, future in iter(self._calls.get, None):
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)
            self.unfinished.discard(future)
            del call, future  # or an idle thread would keep their bytes


_all_helpers: WeakValueDictionary[int, _Helpers] = WeakValueDictionary()  # a running thread keeps its own among them
_mapping: defaultdict[str, WeakSet[_Helpers]] = defaultdict(WeakSet)  # by the name of their function


@atexit.register
def _let_helpers_finish() -> None:
    """A thread that is stopped inside Arrow aborts the process. One that waits for the network may be left."""
    deadline = time.monotonic() + _GRACE_AT_EXIT
    while any(helpers.unfinished for helpers in _existing_helpers()) and time.monotonic() < deadline:
        time.sleep(0.005)  # none is closed yet, since one may be about to give work to another
    for helpers in _existing_helpers():
        helpers.close()
        for thread in () if helpers.unfinished else helpers.threads:
            thread.join(_GRACE_AT_EXIT)


def _existing_helpers() -> list[_Helpers]:
    """As a copy, since other threads may add to them."""
    return [helpers for reference in _all_helpers.valuerefs() if (helpers := reference())]
