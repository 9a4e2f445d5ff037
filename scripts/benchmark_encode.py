"""Time `ladder encode` beside the two usual ways with the ffmpeg program, or compare its memory at two lengths.

    python scripts/benchmark_encode.py CLIP... [--memory] [-- MORE FLAGS FOR ladder plan]

The ffmpeg commands are those that `ladder export` writes. Clips must be progressive, with square pixels and a
constant rate. Wall times mean something only on an idle machine.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ladder import Plan, Rung
from ladder.cli.output import print_table

LADDER = (sys.executable, "-m", "ladder")
QUIET = ("-loglevel", "error")
SHORT_S = 30


class Cost(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float


def cost_of(commands: Iterable[Sequence[object]]) -> Cost:
    """Runs them one after another, in an empty folder."""
    usages = []
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        for command in commands:
            with subprocess.Popen(list(map(str, command)), cwd=folder, stdout=subprocess.DEVNULL) as process:
                _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise SystemExit(f"failed: {' '.join(map(str, command))}")
            usages.append(usage)
        wall_s = time.perf_counter() - started
    return Cost(sum(u.ru_utime + u.ru_stime for u in usages), wall_s, max(u.ru_maxrss for u in usages) / 1024)


def ssim_pass(plan: Plan, rung: Rung) -> list[str]:
    source = plan.source
    encoded = f"[0:v]scale={source.width}:{source.height}:flags=bicubic,settb=1,setpts=N[encoded]"
    reference = f"[1:v]framestep={source.fps / rung.fps},settb=1,setpts=N[reference]"
    graph = f"{encoded};{reference};[encoded][reference]ssim"
    inputs = ["-i", f"{rung.name}.mp4", "-i", source.path]
    return ["ffmpeg", *QUIET, *inputs, "-lavfi", graph, "-an", "-fps_mode", "passthrough", "-f", "null", "-"]


def planned(clip: Path, flags: Sequence[str], folder: Path) -> tuple[Path, list[object]]:
    """The plan's file, and the command that delivers it."""
    plan, cache = folder / "plan.json", ("--cache-dir", folder / "cache")
    cost_of([[*LADDER, "plan", clip.resolve(), "-o", plan, *cache, *flags]])
    return plan, [*LADDER, "encode", plan, "-o", "out", *cache]


def speed_row(clip: Path, flags: Sequence[str], folder: Path) -> list[str]:
    file, encode = planned(clip, flags, folder)
    plan = Plan.load(file)
    exported = json.loads(subprocess.check_output([*LADDER, "export", file, "--format", "json"]))
    ours = cost_of([encode])
    at_once = cost_of([*command, *QUIET] for command in exported["commands"])
    encodes = [[*command, *QUIET] for rung in exported["rungs"] for command in rung["commands"]]
    apart = cost_of([*encodes, *(ssim_pass(plan, rung) for rung in plan.rungs)])
    ratios = ours.cpu_s / at_once.cpu_s, ours.wall_s / at_once.wall_s, apart.cpu_s / ours.cpu_s
    return [clip.name, f"{ours.cpu_s:.1f}", f"{ours.wall_s:.1f}", *(f"{ratio:.2f}" for ratio in ratios)]


def memory_row(clip: Path, flags: Sequence[str], folder: Path) -> list[str]:
    short, whole = (
        cost_of([[*planned(clip, [*flags, *trim], folder)[1], "--hls", "--dash"]]).peak_mb
        for trim in (["--end", str(SHORT_S)], [])
    )
    return [clip.name, f"{short:.0f}", f"{whole:.0f}", f"{whole / short - 1:+.1%}"]


def main() -> None:
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="+", type=Path, metavar="CLIP")
    parser.add_argument("--memory", action="store_true", help=f"peak memory, whole and on the first {SHORT_S} s")
    args = parser.parse_args(words[:split])
    rows = []
    for clip in args.clips:
        with tempfile.TemporaryDirectory() as folder:
            rows.append((memory_row if args.memory else speed_row)(clip, words[split + 1 :], Path(folder)))
    if args.memory:
        print_table(["clip", f"MB, first {SHORT_S} s", "MB, whole", "growth"], rows)
    else:
        ratios = "CPU / one command's", "wall / one command's", "CPU of encode and ssim per rung / ours"
        print_table(["clip", "CPU s", "wall s", *ratios], rows)


if __name__ == "__main__":
    main()
