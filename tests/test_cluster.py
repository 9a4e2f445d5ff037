"""A real scheduler and two workers, on loopback."""

import json
import signal
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest
from batch_support import eventually, has_ended, held_process, install_trap, make_titles, rungs_in, start_batch
from support import run_ladder

pytest.importorskip("distributed", reason="needs the distributed extra")

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """The scheduler's address and process, and the trap's folder."""
    trap, contact = install_trap(tmp_path / "trap", monkeypatch), tmp_path / "scheduler.json"
    monkeypatch.setenv("LADDER_CACHE_DIR", str(tmp_path / "cluster-cache"))
    with ExitStack() as running:

        def dask(*words):
            argv = [sys.executable, "-m", "dask", *words, *LOOPBACK, "--scheduler-file", contact]
            process = running.enter_context(subprocess.Popen(argv, cwd=trap))
            running.callback(process.kill)
            return process

        scheduler = dask("scheduler", "--port", "0")
        for _ in range(2):
            dask("worker", "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path)
        eventually(lambda: contact.exists() and contact.read_text().endswith("}"))
        yield json.loads(contact.read_text())["address"], scheduler, trap


def test_a_cluster_gives_the_local_rungs_though_a_worker_is_killed(tmp_path, monkeypatch, cluster):
    address, scheduler, trap = cluster
    monkeypatch.chdir(tmp_path)
    make_titles(tmp_path / "in", "a.mp4", "b.mp4", "c.mp4", "hold.mp4")
    (tmp_path / "in/bad.mp4").write_text("not a video")
    (tmp_path / "viewers.csv").write_text("bandwidth\n500\n")
    words = "in", "--encoder", "trap", "--audience", "viewers.csv"

    def held_batch(output):
        for mark in trap.glob("*.held"):
            mark.unlink()
        batch = start_batch(*words, "-o", output, "--scheduler", address)
        return batch, held_process(trap, batch)

    interrupted, held = held_batch("remote")
    interrupted.send_signal(signal.SIGINT)
    assert interrupted.communicate()[1].endswith("ladder: interrupted\n") and interrupted.returncode == 130
    assert eventually(lambda: has_ended(held))

    batch, held = held_batch("remote")
    worker = held.parent()
    assert worker.parent() == psutil.Process() and worker.pid not in (scheduler.pid, batch.pid)
    worker.kill()
    assert eventually(lambda: has_ended(held))
    (trap / "release").touch()
    stdout, stderr = batch.communicate()
    assert stdout.startswith("4 planned, 1 failed") and "bad.mp4: not a video" in stderr and batch.returncode == 1

    run_ladder("batch", *words, "-o", "local", "--cache-dir", "local-cache")
    assert rungs_in(tmp_path / "remote") == rungs_in(tmp_path / "local")
    assert (tmp_path / "remote/summary.csv").read_bytes() == (tmp_path / "local/summary.csv").read_bytes()

    (trap / "release").unlink()
    make_titles(tmp_path / "in", "hold too.mp4", seed=9)
    orphaned, held = held_batch("remote")
    scheduler.kill()
    stderr = orphaned.communicate()[1]
    assert stderr.endswith("the scheduler was lost; finished titles are kept\n") and "Traceback" not in stderr
