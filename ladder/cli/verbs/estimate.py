"""Estimate the SSIM of your own encode from its PSNR or MSE."""

import argparse

import ladder
from ladder.cli.options import add_cache_dir, add_jobs, add_json, add_settings, settings_from
from ladder.cli.output import say, shown_progress
from ladder.config.source import SourceOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", metavar="VIDEO", help="the source")
    figures = parser.add_mutually_exclusive_group(required=True)
    figures.add_argument("--psnr", type=decibels, metavar="DB", help="of luma, from the mean MSE of all frames")
    figures.add_argument("--mse", type=float, metavar="X", help="of luma, the mean of all frames")
    figures.add_argument("--log", metavar="FILE", help="vstats, the psnr filter's stats file, x265's CSV or a CSV")
    parser.add_argument(
        "--size", metavar="WxH", help="where the error was measured, or 720p (default: the encode's, or the source's)"
    )
    parser.add_argument("--encoded", metavar="FILE", help="calibrate on a few frames of the encode")
    add_json(parser)
    add_cache_dir(parser)
    add_jobs(parser)
    add_settings(parser, [SourceOptions])


def decibels(text: str) -> float:
    return float(text.strip().lower().removesuffix("db").replace(",", "."))


def run(args: argparse.Namespace) -> int:
    given = {name: getattr(args, name) for name in ("psnr", "mse", "log", "size", "encoded", "cache_dir", "jobs")}
    with shown_progress() as progress:
        found = ladder.estimate(args.video, settings_from(args), progress=progress, **given)
    if args.json:
        print(found.model_dump_json(indent=1))
        return 0
    low, high = found.ssim_interval
    figures = "one average" if found.kind == "average" else "a figure per frame"
    frames = found.calibrated_frames
    calibration = f"calibrated on {frames} frames" if frames else "not calibrated (--encoded does that)"
    print(f"SSIM  {found.ssim:.5f}")
    print(f"range {low:.4f} to {high:.4f}, nine times in ten")
    print(f"kind  from {figures}, {calibration}")
    print(f"input {found.psnr:.2f} dB at {found.width}x{found.height}, mean k {found.k:.3g}")
    print(f"loss  {found.scaling_loss:.4f} by scaling, {found.coding_loss:.4f} by coding")
    for note in found.notes:
        say(f"note: {note}")
    return 0
