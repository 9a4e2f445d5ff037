"""Find a video's ladder."""

import argparse
from pathlib import Path

import ladder
from ladder.cli.comparison import print_comparison
from ladder.cli.options import add_cache_dir, add_force, add_jobs, add_json, add_settings, settings_from
from ladder.cli.output import print_table, say, shown_progress
from ladder.files import check_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", metavar="VIDEO")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the plan here, as JSON")
    add_json(parser)
    add_cache_dir(parser)
    add_jobs(parser)
    add_force(parser)
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    config = settings_from(args)
    if args.output:
        inputs = args.video, args.config, config.prior, config.audience, config.fixed_ladder
        check_output(Path(args.output), filter(None, inputs), _is_a_plan, args.force)
    with shown_progress() as progress:
        plan = ladder.plan(args.video, config, cache_dir=args.cache_dir, jobs=args.jobs, progress=progress)
    if args.output:
        plan.save(args.output)
    if args.json:
        print(plan.to_json(), end="")
    else:
        print_plan(plan)
    for note in plan.notes:
        say(f"note: {note}")
    return int(any(rung.geometry and not rung.geometry.ok for rung in plan.rungs))


def _is_a_plan(path: Path) -> bool:
    try:
        ladder.Plan.load(path)
    except ladder.InputError:
        return False
    return True


def print_plan(plan: "ladder.Plan") -> None:
    source = plan.source
    say(f"{source.name}: {source.size}, {float(source.fps):.5g} fps, {source.frames} frames, {source.duration_s:.1f} s")
    for decision in source.decisions:
        say(f"  {decision}")
    if plan.config.per_shot:
        say(f"  {_per_shot_summary(plan)}")
    metrics = list(plan.rungs[-1].scores)
    header = ["rung", "size", "fps", "CRF", "kbit/s", "SSIM", "worst", "PSNR", *map(str.upper, metrics), "MSIQ", "why"]
    print_table(header, [_row(rung, metrics) for rung in reversed(plan.rungs)], left=(0, len(header) - 1))
    if plan.comparison:
        print_comparison(plan.comparison)


def _per_shot_summary(plan: "ladder.Plan") -> str:
    seconds = [len(gop) / float(plan.source.fps) for gop in plan.gops()]
    offsets = [crf - rung.crf for rung in plan.rungs for crf in rung.gop_crf or ()]
    crfs = f"CRFs from {min(offsets):+.1f} to {max(offsets):+.1f} around the rung's" if offsets else "one CRF a rung"
    return f"per shot: {len(seconds)} key frames, at most {max(seconds):.2f} s apart; {crfs}"


def _row(rung: "ladder.Rung", metrics: list[str]) -> list[str]:
    rates, ssims = rung.bitrate_interval_kbps, rung.ssim_interval
    return [
        rung.name,
        str(rung.size),
        f"{float(rung.fps):.4g}",
        f"{rung.crf:.1f}",
        f"{rung.bitrate_kbps:.0f}" + (f" ±{rates[1] / rung.bitrate_kbps - 1:>3.0%}" if rates else ""),
        f"{rung.ssim:.4f}" + (f" ±{rung.ssim - ssims[0]:.4f}" if ssims else ""),
        f"{rung.worst.ssim:.4f}",
        f"{rung.psnr:.1f}",
        *(f"{rung.scores[metric]:.1f}" if metric in rung.scores else "-" for metric in metrics),
        "-" if rung.geometry is None else "ok" if rung.geometry.ok else "FAILED",
        rung.reason,
    ]
