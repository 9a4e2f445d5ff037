"""Runs each title in a process that holds no other, so that a crash costs that title alone.

The standard pools give up all their tasks when one process dies, outlive a parent that is killed, and run the
caller's script again in each child.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import replace

from ladder.catalogue.records import TitleResult
from ladder.catalogue.task import Task, failure

Results = Generator[TitleResult, None, None]


class Crash(Exception):
    pass


class Process:
    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        argv, pipe = [sys.executable, "-P", "-m", "ladder.catalogue.worker"], subprocess.PIPE
        self.child = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=self._log, env=environment)

    def run(self, task: Task) -> TitleResult:
        assert self.child.stdin and self.child.stdout
        logged = self._log.seek(0, os.SEEK_END)
        try:
            pickle.dump(task, self.child.stdin)
            self.child.stdin.flush()
            result: TitleResult = pickle.load(self.child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            status = self.child.wait()
            cause = str(signal.strsignal(-status)).lower() if status < 0 else f"exit status {status}"
            self._log.seek(max(logged, self._log.seek(0, os.SEEK_END) - 200))
            last_words = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
            raise Crash(": ".join([cause, *last_words])) from error
        return result

    def close(self) -> None:
        with suppress(OSError), self._log, self.child:
            self.child.kill()


class Processes:
    """Any thread may call `run`. A process is reused, since starting one costs more than a short title does."""

    def __init__(self) -> None:
        self._idle: list[Process] = []
        self._busy: set[Process] = set()
        self._lock = threading.Lock()
        self._closed = False

    def run(self, task: Task) -> TitleResult:
        with suppress(Crash):  # the cause may not be the title, so it gets a second try
            return self._attempt(task)
        try:
            return self._attempt(task)
        except Crash as crash:
            return failure(task.title, f"the worker process crashed twice on this title ({crash})")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._busy:
                process.child.kill()
            while self._idle:
                self._idle.pop().close()

    def _attempt(self, task: Task) -> TitleResult:
        with self._lock:
            if self._closed:
                raise CancelledError
            process = self._idle.pop() if self._idle else Process()
            self._busy.add(process)
        try:
            return process.run(task)
        finally:
            with self._lock:
                self._busy.remove(process)
                if self._closed or process.child.poll() is not None:
                    process.close()
                else:
                    self._idle.append(process)


def run_locally(tasks: Sequence[Task], jobs: int) -> Results:
    """One title on each core. A title that is a large share of all the work gets that share of the cores."""
    total = sum(task.title.size for task in tasks) or 1
    shared = [replace(task, jobs=max(1, round(jobs * task.title.size / total))) for task in tasks]
    threads = ThreadPoolExecutor(jobs)
    try:
        with closing(Processes()) as processes:
            for future in as_completed([threads.submit(processes.run, task) for task in shared]):
                yield future.result()
    finally:
        threads.shutdown(cancel_futures=True)
