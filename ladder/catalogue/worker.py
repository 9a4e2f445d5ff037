"""A worker process: tasks come on stdin, and results go to stdout."""

import os
import pickle
import queue
import signal
import sys
import threading
from typing import Any


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the batch's to answer
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not pass for a result
    tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(tasks,), daemon=True).start()
    while True:
        task = tasks.get()
        from ladder.catalogue.work import do_title  # not sooner: the other thread imports as it unpickles

        pickle.dump(do_title(task), results)
        results.flush()


def _listen(tasks: queue.SimpleQueue[Any]) -> None:
    """Stdin ends when the parent does, even by SIGKILL, and takes this process with it."""
    try:
        while True:
            tasks.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(1)


if __name__ == "__main__":
    serve()
