"""Feeds one stream of frames to many encoders, on a fixed number of workers and in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from typing import TypeVar

from ladder.workers import Workers

Item = TypeVar("Item")

MOST_WAITING = 3


def fan_out(items: Iterable[Item], consumers: Sequence[Callable[[Item], None]], workers: Workers) -> None:
    """Give every item to every consumer, in order, and never to one consumer on two threads at once.

    Earlier consumers go first. List the slowest first, and no core is left alone with it at the end.
    """
    unread = iter(items)
    exhausted = False
    queues: list[deque[Item]] = [deque() for _ in consumers]
    running: dict[Future[None], int] = {}
    while not exhausted or running or any(queues):
        for number, queue in enumerate(queues):
            if queue and number not in running.values() and len(running) < workers.jobs:
                running[workers.submit(partial(consumers[number], queue.popleft()))] = number
        reading = not exhausted and max(map(len, queues)) < MOST_WAITING
        if reading:
            try:
                item = next(unread)
            except StopIteration:
                exhausted = True
            else:
                for queue in queues:
                    queue.append(item)
        for finished in wait(running, 0 if reading else None, FIRST_COMPLETED).done:
            del running[finished]
            finished.result()
