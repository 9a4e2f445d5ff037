"""Runs titles on a Dask cluster. Each worker thread hands its title to a process, as a local run does."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from distributed import Client, Worker, WorkerPlugin, as_completed, get_worker

from ladder.catalogue.processes import Processes, Results
from ladder.catalogue.records import TitleResult
from ladder.catalogue.task import Task, failure
from ladder.errors import InputError, LadderError

CONNECT_S, FIRST_WORKER_S = 10, 120


class WorkerProcesses(WorkerPlugin):
    """Dask cannot stop a running task, but removing this plugin ends the processes that do the work."""

    def setup(self, worker: Worker) -> None:
        self.processes = Processes()

    def teardown(self, worker: Worker) -> None:
        self.processes.close()


def run_title(task: Task, plugin: str) -> TitleResult:
    return cast(WorkerProcesses, get_worker().plugins[plugin]).processes.run(task)


def run_on_cluster(tasks: Sequence[Task], address: str) -> Results:
    plugin = f"ladder-{secrets.token_hex(6)}"
    with _connect(address) as client:
        try:
            _prepare(client, plugin, address)
            keys = [f"{plugin}-{number}" for number in range(len(tasks))]
            asked = dict(zip(keys, tasks, strict=True))
            for future in as_completed(client.map(run_title, tasks, key=keys, plugin=plugin), loop=client.loop):
                try:
                    yield future.result()
                except Exception as error:
                    if future.status == "cancelled":
                        raise LadderError(f"{address}: the scheduler was lost; finished titles are kept") from error
                    yield failure(asked[future.key].title, f"the cluster could not run this title: {error}")
        finally:
            with suppress(Exception):  # the scheduler may be gone
                if client.status == "running":
                    client.unregister_worker_plugin(plugin)


def _connect(address: str) -> Client:
    try:
        if not address.strip():  # Dask would start a cluster of its own
            raise ValueError
        return Client(address, timeout=CONNECT_S, set_as_default=False)
    except ValueError as error:
        raise InputError(f"{address!r} is not a scheduler's address, such as tcp://HOST:8786") from error
    except OSError as error:
        raise LadderError(f"{address}: no Dask scheduler answered in {CONNECT_S} s") from error


def _prepare(client: Client, plugin: str, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=FIRST_WORKER_S)
        client.register_plugin(WorkerProcesses(), name=plugin)
    except TimeoutError as error:
        raise LadderError(f"{address}: no worker joined in {FIRST_WORKER_S} s; start one with `dask worker`") from error
    except ImportError as error:
        raise LadderError(f"{address}: every worker needs ladder installed: {error}") from error
