"""Processes on this machine."""

import ctypes
import gc
import importlib
import multiprocessing
import os
import platform
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import pyarrow as pa

from paracrawl_builder.engine.budget import Budget
from paracrawl_builder.engine.futures import feed
from paracrawl_builder.engine.step import Task
from paracrawl_builder.errors import RunError


def in_this_process(tasks: Iterable[Task], report: Callable[[], None] | None = None) -> Iterator[Task | None]:
    for task in tasks:
        task.run(report)
        yield task


class LocalEngine:
    def __init__(self, budget: Budget) -> None:
        self._workers, self.cores = budget.workers, budget.busy_cores
        self._pool: ProcessPoolExecutor | None = None

    def execute(self, tasks: Iterable[Task]) -> Iterator[Task | None]:
        if multiprocessing.current_process().daemon:  # such as a DataLoader's worker, which may have no children
            yield from in_this_process(tasks)
            return
        try:
            pool = self._started()
            yield from feed(lambda task: pool.submit(task.run), tasks, 2 * self._workers + 1)
        except BrokenProcessPool as error:
            raise RunError(
                "A worker process was killed, perhaps for want of memory (see --memory). "
                "Finished work is kept: run the same command again."
            ) from error

    def _started(self) -> ProcessPoolExecutor:
        """Forks before the first task is made. Making it may open pipes, which a worker must not keep open."""
        if self._pool is None:
            importlib.import_module("numpy.ma")  # or `np.unique` would, in each worker
            # Forked workers start at once, and do not run a training script's top level again.
            context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
            self._pool = ProcessPoolExecutor(self._workers, context, initializer=_start_worker)
            self._pool.submit(os.getpid)  # the pool forks when it is first given work
        return self._pool

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            # Python has no public way to do this before 3.14, and a task can take hours.
            for process in list((pool._processes or {}).values()):
                process.kill()
            pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C for all
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    pa.set_cpu_count(1)
    gc.freeze()  # the parent's objects are not walked, and so their pages stay shared
    gc.set_threshold(100_000)
    _keep_freed_memory()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _keep_freed_memory() -> None:
    """glibc hands each batch's buffers back to the kernel, which zeroes them again for the next: 3% of a build."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, libc = -1, -3, ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 32 << 20)
        libc.mallopt(mmap_threshold, 16 << 20)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
