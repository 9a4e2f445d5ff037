"""Tiny titles, and an encoder plugin that crashes or waits when a title's name says so."""

import json
import os
import subprocess
import sys
import time

import psutil
from support import make_clip

TRAP = """
import os, pathlib, signal, time
from ladder_plugins.x264 import X264

class Trap(X264):
    def options(self, recipe):
        here, name = pathlib.Path(__file__).parent, recipe.source.name
        if "crash" in name:
            os.write(2, b"out of luck\\n")
            os.kill(os.getpid(), signal.SIGKILL)
        if "bug" in name:
            print("chatter", flush=True)
            raise ZeroDivisionError("oops")
        while "hold" in name and not (here / "release").exists():
            (here / f"{os.getpid()}.held").touch()
            time.sleep(0.05)
        return super().options(recipe)
"""


def make_titles(folder, *names, seed=0):
    for number, name in enumerate(names, seed):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        make_clip(folder / "clip.mp4", 96, 64, 8, shots=1, seed=number).rename(folder / name)
    return folder


def install_trap(folder, monkeypatch):
    """For the processes that the test starts, as the encoder `trap`."""
    (info := folder / "trap-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: trap\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[ladder.encoders]\ntrap = trap:Trap\n")
    (folder / "trap.py").write_text(TRAP)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    return folder


def start_batch(*words):
    argv = [sys.executable, "-m", "ladder", "batch", *map(str, words)]
    return subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True)


def eventually(find):
    for _ in range(3600):
        if found := find():
            return found
        time.sleep(0.05)
    raise AssertionError("it never happened")


def held_process(trap, batch):
    eventually(lambda: any(trap.glob("*.held")) or batch.poll() is not None)
    assert batch.returncode is None, batch.communicate()
    return psutil.Process(int(next(trap.glob("*.held")).stem))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def rungs_in(output):
    return {plan.parent.name: json.loads(plan.read_text())["rungs"] for plan in output.glob("*/plan.json")}
