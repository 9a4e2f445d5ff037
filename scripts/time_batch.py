"""Runs `ladder batch` twice on short generated titles, one in twenty of them bad, and prints what it took.

The share of the cores means something only on a machine that is otherwise idle.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import av
import psutil

from ladder.workers import usable_cores

FRAMES = 24
FAULTS = (
    lambda data: b"",
    lambda data: b"not a video",
    lambda data: data[:200],
    lambda data: data[: len(data) // 2],
    lambda data: bytes(100) + data[100:],
)


def make_title(path: Path, number: int) -> None:
    picture = f"testsrc2=size=320x180:rate=24,hue=h={number * 7},noise=c0_strength={number % 9}:c0_seed={number}"
    graph = f"{picture},format=yuv420p,trim=end_frame={FRAMES}"
    with av.open(str(path), "w", options={"movflags": "faststart"}) as output, av.open(graph, format="lavfi") as made:
        stream = output.add_stream("libx264", 24, {"preset": "ultrafast", "crf": "14"})
        stream.codec_context.width, stream.codec_context.height = 320, 180
        for frame in made.decode(video=0):
            frame.pict_type = av.video.frame.PictureType.NONE
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    if number % 20 == 10:
        path.write_bytes(FAULTS[number // 20 % len(FAULTS)](path.read_bytes()))


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_batch(root: Path) -> tuple[str, list[int]]:
    """What it printed and took, and the memory of all its processes, four times a second."""
    argv = [sys.executable, "-m", "ladder", "batch", "titles", "-o", "out", "--cache-dir", "cache"]
    start, spent, memory = time.perf_counter(), cpu_seconds(), []
    with subprocess.Popen(argv, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as batch:
        parent = psutil.Process(batch.pid)
        while batch.poll() is None:
            with suppress(psutil.NoSuchProcess, subprocess.TimeoutExpired):
                memory.append(sum(process.memory_info().rss for process in (parent, *parent.children())))
                batch.wait(0.25)
        wall, cpu = time.perf_counter() - start, cpu_seconds() - spent
        printed = batch.communicate()[0].strip()
    busy = f"{cpu / wall / usable_cores():.0%} of {usable_cores()} cores"
    return f"{printed}; exit {batch.returncode}; {wall:.1f} s, {cpu:.1f} s of CPU, {busy}", memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--titles", type=int, default=200)
    count = parser.parse_args().titles
    with tempfile.TemporaryDirectory() as scratch:
        (titles := Path(scratch, "titles")).mkdir()
        for number in range(count):
            make_title(titles / f"title-{number:04}.mp4", number)
        first, memory = run_batch(Path(scratch))
        quarters = (memory[len(memory) * n // 4 : len(memory) * (n + 1) // 4 + 1] for n in range(4))
        print("first run:", first)
        print("peak memory in each quarter of it, MB:", *(max(quarter) // 10**6 for quarter in quarters))
        print("second run:", run_batch(Path(scratch))[0])
        print("plans on disk:", len(list(Path(scratch).glob("out/*/plan.json"))))
        for title in json.loads(Path(scratch, "out/summary.json").read_bytes())["titles"]:
            if title["error"]:
                print(" ", title["error"].removeprefix(f"{titles.resolve()}/"))


if __name__ == "__main__":
    main()
