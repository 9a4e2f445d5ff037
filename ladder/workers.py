"""A thread pool for FFmpeg work, which releases the GIL."""

import ctypes
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Generic, Self, TypeVar

from threadpoolctl import threadpool_limits

from ladder.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def give_back_memory() -> None:
    """glibc keeps what an encoder freed for the thread that took it, and the next encoder may open on another."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class Workers:
    """Leaving the `with` block stops the tasks, so an error or Ctrl-C does not wait for them to finish."""

    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"jobs must be at least 1, not {jobs}")
        self.jobs = jobs or usable_cores()
        self._pool = ThreadPoolExecutor(self.jobs)
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        # Our matrices are small, and the idle threads of NumPy's BLAS would spin on the cores that the workers need.
        self._blas = threadpool_limits(1, "blas")
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._pool.shutdown(cancel_futures=True)
        self._blas.restore_original_limits()

    def until_stopped(self, items: Iterable[Item]) -> Iterator[Item]:
        """A task loops over its frames through this."""
        for item in items:
            if self._stopping.is_set():
                raise CancelledError
            yield item

    def submit(self, task: Callable[[], Result]) -> Future[Result]:
        return self._pool.submit(task)

    def map(self, task: Callable[[Item], Result], items: Iterable[Item], ahead: int) -> Iterator[Result]:
        """Results in order, with at most `ahead` items taken from `items` and not yet finished."""
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(self._pool.submit(task, item))
            while running and (len(running) >= ahead or running[0].done()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


class Allowance:
    """An amount that threads share. One that asks for more than all of it waits to be alone."""

    def __init__(self, total: int) -> None:
        self._total, self._held, self._freed = total, 0, threading.Condition()

    @contextmanager
    def holding(self, amount: int) -> Iterator[None]:
        with self._freed:
            self._freed.wait_for(lambda: not self._held or self._held + amount <= self._total)
            self._held += amount
        try:
            yield
        finally:
            with self._freed:
                self._held -= amount
                self._freed.notify_all()


class PerThread(threading.local, Generic[Item, Result]):
    """Each thread's own `make(key)`, made once. Filter graphs are costly to set up and cannot be shared."""

    def __init__(self, make: Callable[[Item], Result]) -> None:
        self._make = make
        self._made: dict[Item, Result] = {}

    def __getitem__(self, key: Item) -> Result:
        if key not in self._made:
            self._made[key] = self._make(key)
        return self._made[key]
