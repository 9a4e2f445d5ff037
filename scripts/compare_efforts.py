"""Compare a default plan with `--effort exhaustive` for one encoder: its cost, and the bitrate that its rungs waste.

    python scripts/compare_efforts.py ENCODER FOLDER CLIP... [-- MORE FLAGS FOR THE DEFAULT PLAN]

Both start from an empty cache. FOLDER keeps the plans and the exhaustive one's cost, which a later run reuses.
In the flags, {clip} stands for the clip's name.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from benchmark import hull_kbps
from plain_ffmpeg import cpu_seconds
from scipy.interpolate import pchip_interpolate

from ladder import Plan, Rung
from ladder.encoder import find_encoder
from ladder.select.candidates import decibels, ssim_of


def timed_plan(clip: str, output: Path, *flags: str) -> float:
    with tempfile.TemporaryDirectory() as cache:
        return cpu_seconds([sys.executable, "-m", "ladder", "plan", clip, "-o", output, "--cache-dir", cache, *flags])


def on_grid(grid: Plan, rung: Rung) -> tuple[float, float]:
    """The bitrate and SSIM that the exhaustive plan gives this rung's size and CRF."""
    (curve,) = (curve for curve in grid.curves if (curve.width, curve.height) == rung.size)
    *crfs, crf = map(find_encoder(rung.encoder, grid.config).x264_crf, (*curve.crf, rung.crf))
    log_kbps, quality = pchip_interpolate(
        crfs, [np.log(curve.bitrate_kbps), decibels(np.array(curve.ssim))], crf, axis=1
    )
    return float(np.exp(log_kbps)), float(ssim_of(quality))


def waste(plan: Plan, grid: Plan) -> float:
    points = [
        {"width": curve.width, "height": curve.height, "bitrate_kbps": kbps, "ssim": ssim}
        for curve in grid.curves
        for kbps, ssim in zip(curve.bitrate_kbps, curve.ssim, strict=True)
    ]
    real = [on_grid(grid, rung) for rung in plan.rungs]
    return float(np.nanmean([max(kbps / hull_kbps(points, ssim) - 1, 0) for kbps, ssim in real]))


def main(encoder: str, folder: str, *words: str) -> None:
    split = words.index("--") if "--" in words else len(words)
    for clip in words[:split]:
        flags = [flag.replace("{clip}", Path(clip).stem) for flag in words[split + 1 :]]
        name = f"{Path(clip).stem}-{encoder}"
        plan, grid, cost = (Path(folder, name + end) for end in (".json", "-exhaustive.json", "-exhaustive.seconds"))
        if not cost.exists():
            cost.write_text(str(timed_plan(clip, grid, "--encoder", encoder, "--effort", "exhaustive")))
        seconds, grid_seconds = timed_plan(clip, plan, "--encoder", encoder, *flags), float(cost.read_text())
        print(
            f"{name}: {seconds:.1f} of {grid_seconds:.0f} CPU s, {grid_seconds / seconds:.1f} times cheaper, "
            f"wastes {waste(Plan.load(plan), Plan.load(grid)):.2%}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
