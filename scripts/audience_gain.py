"""Prints what placing rungs for an audience gains over even steps, and what even steps save against the fixed ladder.

usage: python scripts/audience_gain.py VIDEO... [--audience FILE|NAME]...

The figures are the plans' own. The optimum has at most as many rungs as the steps.
"""

import argparse
from pathlib import Path
from statistics import fmean

import ladder
from ladder.config.loading import presets
from ladder.select.comparison import Comparison


def compared(video: Path, audience: str, goal: str) -> Comparison:
    comparison = ladder.plan(video, audience=audience, optimise=goal).comparison
    assert comparison
    return comparison


def gains(video: Path, audience: str) -> list[float]:
    """SSIM gained by the best quality, and the share of traffic saved by the least traffic."""
    steps, best, least = (compared(video, audience, goal).ladder for goal in ("steps", "quality", "traffic"))
    return [best.ssim - steps.ssim, 1 - least.traffic_kbps / steps.traffic_kbps]


def print_row(name: str, row: list[float], mark: str = "") -> None:
    pairs = (f"{ssim:+.4f}, {traffic:.1%}" for ssim, traffic in zip(row[1::2], row[2::2], strict=True))
    print(f"| {name} | {' | '.join(pairs)} | {row[0]:.0%}{mark} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", nargs="+", type=Path, metavar="VIDEO")
    parser.add_argument("--audience", action="append", help="default: every preset")
    args = parser.parse_args()
    audiences, rows = args.audience or list(presets("audiences")), []
    print(f"| Clip | {' | '.join(audiences)} | Steps against the fixed ladder |\n|{'---|' * (len(audiences) + 2)}")
    for video in args.videos:
        steps = compared(video, audiences[0], "steps")
        rows.append([steps.traffic_saved, *(gain for audience in audiences for gain in gains(video, audience))])
        print_row(video.stem, rows[-1], "\\*" * ("traffic_kbps" in steps.fixed_at_equal_quality.extrapolated))
    print_row("Mean", [fmean(column) for column in zip(*rows, strict=True)])


if __name__ == "__main__":
    main()
