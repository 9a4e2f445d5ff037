"""Check the top rung of a default plan and of one for a VMAF target, with plain ffmpeg and libvmaf on every frame.

python scripts/benchmark_vmaf.py TARGET CLIP...
"""

import sys
import tempfile
from pathlib import Path
from statistics import fmean

from compare_efforts import timed_plan
from full_vmaf import file_scores
from plain_ffmpeg import Clip, encode

from ladder import Plan, Rung


def real_vmaf(clip: Clip, rung: Rung) -> float:
    with tempfile.TemporaryDirectory() as folder:
        output, cap = (
            Path(folder, "top.mp4"),
            ("-maxrate", f"{rung.maxrate_kbps}k", "-bufsize", f"{rung.bufsize_kbps}k"),
        )
        encode(clip, rung.size, rung.crf, output, cap)
        return fmean(file_scores(str(clip.path), str(output)))


def main(target: str, *clips: str) -> None:
    for name in clips:
        clip, costs = Clip.open(Path(name)), []
        for flags in (), ("--target", f"vmaf={target}"):
            with tempfile.TemporaryDirectory() as folder:
                costs.append(timed_plan(name, file := Path(folder, "plan.json"), *flags))
                top = Plan.load(file).rungs[-1]
            figures = f"CRF {top.crf:g}, VMAF {real_vmaf(clip, top):.2f}, {costs[-1] / costs[0]:.2f} times the cost"
            print(f"{clip.path.stem}: {top.name}, {figures} ({top.reason})", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
