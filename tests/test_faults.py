"""Signals, a cache that cannot be relied on, and a disk that fills."""

import errno
import os
import random
import resource
import signal
import subprocess
import sys
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path

import pytest
from support import make_clip, run_ladder

import ladder
from ladder import planner
from ladder.search import probe
from ladder.workers import Workers


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    return ladder.plan(make_clip(folder / "a.mp4", 256, 144, frames=60), cache_dir=folder / "cache")


# The command, which a worker signals as it starts the first probe. The scan is finished by then.
STOPPED = """
import itertools, os, sys
from ladder.cli.main import main
from ladder.search import probe

def encode_stretch(*args, real=probe.encode_stretch, calls=itertools.count(), **options):
    if not next(calls):
        os.kill(os.getpid(), int(sys.argv[1]))
    return real(*args, **options)

probe.encode_stretch = encode_stretch
sys.exit(main(sys.argv[2:]))
"""


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_plan_leaves_no_output_and_the_next_run_reuses_its_work(undisturbed, tmp_path, sent):
    video, output = undisturbed.source.path, tmp_path / "out" / "plan.json"
    argv = [sys.executable, "-c", STOPPED, str(sent.value), "plan", video, "-o", output]
    run = subprocess.run(argv, capture_output=True, text=True, check=False)
    assert (run.returncode, run.stderr) == ((-9, "") if sent == signal.SIGKILL else (130, "ladder: interrupted\n"))
    assert not output.exists()
    again = ladder.plan(video)
    assert again.rungs == undisturbed.rungs
    assert again.stats.frames_encoded <= undisturbed.stats.frames_encoded - undisturbed.source.frames


def test_a_probe_stops_while_its_encoder_is_being_flushed(undisturbed, monkeypatch):
    """x264 holds back 40 frames, which take seconds at 1080p."""
    workers, finished = Workers(1), []

    def encode_stretch(recipe, frames, *args, real=probe.encode_stretch):
        frames = list(frames)
        workers._stopping.set()
        finished.append(real(recipe, frames, *args))

    monkeypatch.setattr(planner, "Workers", lambda jobs: workers)
    monkeypatch.setattr(probe, "encode_stretch", encode_stretch)
    with pytest.raises(CancelledError):
        ladder.plan(undisturbed.source.path)
    assert not finished


def test_four_runs_at_once_share_one_cache(undisturbed, tmp_path):
    def plan(number):
        assert run_ladder("plan", undisturbed.source.path, "-o", tmp_path / f"{number}.json").returncode == 0
        return ladder.Plan.load(tmp_path / f"{number}.json").rungs

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(plan, range(4))) == [undisturbed.rungs] * 4
    assert ladder.plan(undisturbed.source.path).stats.frames_encoded == 0


def flip_some_bits(data, seed):
    data, places = bytearray(data), random.Random(seed)
    for _ in range(3):
        data[places.randrange(len(data))] ^= 1 << places.randrange(8)
    return data


@pytest.mark.parametrize(
    "damage",
    [lambda data, _: b"", lambda data, _: data[: len(data) // 2], lambda data, _: bytes(len(data)), flip_some_bits],
)
def test_a_damaged_cache_gives_the_right_result_and_is_mended(undisturbed, tmp_path, damage):
    video = undisturbed.source.path
    ladder.plan(video)
    for seed, entry in enumerate(sorted((tmp_path / "cache").iterdir())):
        entry.write_bytes(damage(entry.read_bytes(), seed))
    assert ladder.plan(video).rungs == undisturbed.rungs
    assert ladder.plan(video).stats.frames_encoded == 0


def test_a_cache_that_cannot_be_made_is_done_without(undisturbed, tmp_path):
    (tmp_path / "file").touch()
    assert ladder.plan(undisturbed.source.path, cache_dir=tmp_path / "file" / "cache").rungs == undisturbed.rungs


@pytest.mark.parametrize("code", [errno.EROFS, errno.ENOSPC])
def test_a_cache_that_takes_no_writes_is_done_without(undisturbed, tmp_path, monkeypatch, code):
    """Permissions do not bind root, so the refusal is staged."""

    def open_unless_writing(path, mode="r", *args, open=Path.open, **options):
        if "w" in mode and path.parent.name == "cache":
            raise OSError(code, os.strerror(code))
        return open(path, mode, *args, **options)

    monkeypatch.setattr(Path, "open", open_unless_writing)
    assert ladder.plan(undisturbed.source.path).rungs == undisturbed.rungs
    assert not list((tmp_path / "cache").iterdir())


def test_a_plan_that_does_not_fit_leaves_the_old_one_whole(undisturbed, tmp_path):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    ladder.plan(undisturbed.source.path)
    undisturbed.save(output := tmp_path / "out" / "plan.json")
    run = run_ladder("plan", undisturbed.source.path, "-o", output, preexec_fn=small_files)
    assert (run.returncode, run.stderr) == (1, f"ladder: {output}: cannot write: File too large\n")
    assert list(output.parent.iterdir()) == [output]
    assert output.read_text() == undisturbed.to_json()
