"""Times `ladder report` on a delivered folder whose plan is stretched to the length of a film.

The pictures come from the folder's real encodes.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from ladder import Plan


def stretched(plan: Plan, hours: float, rungs: int) -> Plan:
    """With the plan's GOPs over and over, each 2 s long, a shot every 4 s, and copies of its rungs."""
    gop, gops = 2 * round(plan.source.fps), round(hours * 1800)
    source = plan.source.model_copy(update={"frames": gop * gops, "duration_s": float(gop * gops / plan.source.fps)})
    copies = [rung.model_copy(update={"name": f"copy{n}"}) for n, rung in enumerate(islice(cycle(plan.rungs), rungs))]
    longer = [
        rung.model_copy(update={name: (getattr(rung, name) * gops)[:gops] for name in ("gop_kbps", "gop_ssim")})
        for rung in (*plan.rungs, *copies[len(plan.rungs) :])
    ]
    starts = range(0, source.frames, source.frames // 500)
    probes = tuple(probe.model_copy(update={"start": at}) for at, probe in zip(starts, cycle(plan.probes)))
    keyframes = tuple(range(0, source.frames, gop))
    changes = {"source": source, "rungs": tuple(longer), "keyframes": keyframes, "cuts": keyframes[1::2]}
    return plan.model_copy(update=changes | {"probes": probes})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="one that `ladder encode` filled")
    parser.add_argument("--hours", type=float, default=2)
    parser.add_argument("--rungs", type=int, default=9)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(args.folder, Path(scratch) / "title"))
        short = Plan.load(copy / "delivered.json")
        (long := stretched(short, args.hours, args.rungs)).save(copy / "delivered.json")
        for rung, original in islice(zip(long.rungs, cycle(short.rungs)), len(short.rungs), None):
            shutil.copy(copy / f"{original.name}.mp4", copy / f"{rung.name}.mp4")
        start = time.perf_counter()
        page = subprocess.check_output([sys.executable, "-m", "ladder", "report", copy, "-o", "-"])
        wall, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    pictures = page.count(b"<img")
    print(
        f"{len(page) / 1e6:.2f} MB, {pictures} pictures, {wall:.2f} s, {usage.ru_utime + usage.ru_stime:.2f} s of CPU"
    )


if __name__ == "__main__":
    main()
