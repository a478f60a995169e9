"""Feeding tasks to anything that is a `concurrent.futures.Executor`."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait

from paracrawl_builder.engine.step import Task


def feed(submit: Callable[[Task], Future[None]], tasks: Iterable[Task], ahead: int) -> Iterator[Task | None]:
    """Keeps at most `ahead` tasks submitted, so that a generator does not run far ahead of the workers."""
    pending: dict[Future[None], Task] = {}

    def wait_until(most: int) -> Iterator[Task | None]:
        while len(pending) > most:
            ready = wait(pending, timeout=1, return_when=FIRST_COMPLETED).done
            for future in ready:
                future.result()
                yield pending.pop(future)
            if not ready:
                yield None

    for task in tasks:
        pending[submit(task)] = task
        yield from wait_until(ahead - 1)
    yield from wait_until(0)
