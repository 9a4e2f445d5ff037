"""Time the exhaustive ffmpeg grid and `ladder plan` on the same clips, and check each plan with ffmpeg.

    python scripts/benchmark.py CLIP... [--keep-grids] [-- MORE FLAGS FOR ladder plan]

The grid takes about as long as 22 encodes of the clip. In the flags, {clip} stands for the clip's name.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from plain_ffmpeg import Clip, Point, cpu_seconds, encode, measured
from scipy.interpolate import pchip_interpolate

from ladder import Plan, Rung
from ladder.cli.output import print_table
from ladder.config.values import Size
from ladder.search.grid import X264_CRFS
from ladder.select.candidates import decibels
from ladder.select.sizes import usual_sizes
from ladder.workers import usable_cores

UNIT_CRF = 22  # costs are counted in encodes of the whole clip at its own size and this CRF


class Miss(NamedTuple):
    """How one rung's plan compares with its real encode."""

    bitrate: float
    ssim: float
    scaled_ssim: float
    over_hull: float
    bitrate_inside: bool
    ssim_inside: bool


class Result(NamedTuple):
    name: str
    encodes: float
    times_cheaper: float
    misses: list[Miss]


def grid_and_unit(clip: Clip, keep: bool, pool: ThreadPoolExecutor) -> tuple[dict[str, Any], float]:
    """A kept grid's cost is in units, so only the unit is timed again."""
    file = clip.path.parent / "truth" / f"{clip.path.stem}.json"
    if keep and file.exists():
        with tempfile.TemporaryDirectory() as folder:
            return json.loads(file.read_text()), encode(clip, clip.size, UNIT_CRF, Path(folder, "unit.mp4"))
    cells = [(size, crf) for size in reversed(usual_sizes(clip.size)) for crf in X264_CRFS]
    points = list(pool.map(lambda cell: measured(clip, *cell), cells))
    unit = points[cells.index((clip.size, UNIT_CRF))]["encode_cpu_s"]
    grid = {
        "grid_cost": sum(point["encode_cpu_s"] + point["measure_cpu_s"] for point in points) / unit,
        "points": points,
    }
    if keep:
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps(grid))
    return grid, unit


def hull_kbps(points: Sequence[Point], ssim: float) -> float:
    """The least that any size of the grid needs for this SSIM. NaN if none spans it."""
    needs, wanted = [], decibels(np.array(ssim))
    for size in {Size(point["width"], point["height"]) for point in points}:
        curve = np.array([(p["ssim"], p["bitrate_kbps"]) for p in points if (p["width"], p["height"]) == size])
        qualities, rows = np.unique(decibels(curve[:, 0]), return_index=True)
        if len(rows) > 1 and qualities[0] <= wanted <= qualities[-1]:
            needs.append(float(np.exp(pchip_interpolate(qualities, np.log(curve[rows, 1]), wanted))))
    return min(needs, default=np.nan)


def miss(clip: Clip, rung: Rung, points: Sequence[Point]) -> Miss:
    cap = "-maxrate", f"{rung.maxrate_kbps}k", "-bufsize", f"{rung.bufsize_kbps}k"
    real = measured(clip, rung.size, rung.crf, cap, round(clip.fps / rung.fps))
    kbps, ssim = real["bitrate_kbps"], real["ssim"]
    assert rung.bitrate_interval_kbps and rung.ssim_interval
    return Miss(
        bitrate=abs(rung.bitrate_kbps / kbps - 1),
        ssim=abs(rung.ssim - ssim),
        scaled_ssim=abs(rung.ssim - ssim) * min(1, 0.1 / max(1 - ssim, 1e-9)),
        over_hull=kbps / hull_kbps(points, ssim) - 1 if rung.fps == clip.fps else np.nan,
        bitrate_inside=rung.bitrate_interval_kbps[0] <= kbps <= rung.bitrate_interval_kbps[1],
        ssim_inside=rung.ssim_interval[0] <= ssim <= rung.ssim_interval[1],
    )


def race(clip: Clip, flags: Sequence[str], keep: bool, pool: ThreadPoolExecutor) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        file, name = Path(folder, "plan.json"), clip.path.stem
        command = [sys.executable, "-m", "ladder", "plan", clip.path, "-o", file, "--cache-dir", folder]
        cpu = cpu_seconds([*command, *(flag.replace("{clip}", name) for flag in flags)])
        plan = Plan.load(file)
    grid, unit = grid_and_unit(clip, keep, pool)
    misses = list(pool.map(lambda rung: miss(clip, rung, grid["points"]), plan.rungs[::-1]))
    return Result(name, cpu / unit, grid["grid_cost"] * unit / cpu, misses)


def row(name: str, results: Sequence[Result]) -> list[str]:
    """Costs are geometric means over clips, and mean errors are means of each clip's mean."""
    encodes, cheaper = np.exp(np.log([(result.encodes, result.times_cheaper) for result in results]).mean(0))
    tables = [np.ma.masked_invalid(np.array(result.misses, float)) for result in results]
    mean, every = (
        Miss(*np.ma.mean([table.mean(0) for table in tables], 0)),
        np.ma.masked_invalid(np.concatenate(tables)),
    )
    worst, count = Miss(*every.max(0).filled(np.nan)), Miss(*every.sum(0))
    return [
        name,
        f"{encodes:.2f}",
        f"{cheaper:.1f}",
        f"{mean.bitrate:.1%} / {worst.bitrate:.1%}",
        f"{mean.ssim:.4f} / {worst.scaled_ssim:.4f}",
        f"{mean.over_hull:.2%} / {worst.over_hull:.1%}",
        f"{count.bitrate_inside:.0f}, {count.ssim_inside:.0f} of {len(every)}",
    ]


def main() -> None:
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="+", type=Path, metavar="CLIP")
    parser.add_argument(
        "--keep-grids", action="store_true", help="save each grid as truth/NAME.json beside its clip, or reuse it"
    )
    args = parser.parse_args(words[:split])
    with ThreadPoolExecutor(usable_cores()) as pool:
        results = [race(Clip.open(path), words[split + 1 :], args.keep_grids, pool) for path in args.clips]
    header = ["clip", "encodes", "times cheaper", "bitrate error", "SSIM error", "over hull", "inside intervals"]
    print_table(header, [*(row(result.name, [result]) for result in results), row("all", results)])
    print("Errors are mean / worst. Below SSIM 0.9 the worst is scaled by 0.1 / (1 − SSIM).")


if __name__ == "__main__":
    main()
