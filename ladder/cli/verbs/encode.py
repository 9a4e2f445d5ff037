"""Encode a plan or a video, check the rungs, and package them as HLS or DASH."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import ladder
from ladder.cli.options import add_cache_dir, add_force, add_jobs, add_json, add_settings, settings_from
from ladder.cli.output import print_table, say, shown_progress

if TYPE_CHECKING:
    from ladder.deliver.record import DeliveredRung
    from ladder.schema import Plan, Rung

HEADER = ("rung", "size", "CRF", "kbit/s planned", "real", "SSIM planned", "real", "worst GOP", "checks")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="PLAN|VIDEO", help="several plans of one video share a package")
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="the folder to deliver into")
    parser.add_argument("--hls", action="store_true", help="write master.m3u8 and its segments")
    parser.add_argument("--dash", action="store_true", help="write manifest.mpd and its segments")
    parser.add_argument("--source", metavar="VIDEO", help="where the plan's video is now, if it has moved")
    add_force(parser)
    add_json(parser)
    add_jobs(parser)
    add_cache_dir(parser)
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    from ladder.deliver.checks import ChecksFailed

    options = {name: getattr(args, name) for name in ("hls", "dash", "source", "force", "cache_dir", "jobs")}
    try:
        with shown_progress() as progress:
            first = ladder.encode(args.inputs, args.output, config=settings_from(args), progress=progress, **options)
    except ChecksFailed as failure:
        _show(failure.plans, args.json)
        raise
    assert first.delivery
    folder = Path(args.output)
    _show([first, *(ladder.Plan.load(folder / name) for name in first.delivery.plans[1:])], args.json)
    say("delivered: " + ", ".join(str(folder / name) for name in (*first.delivery.manifests, *first.delivery.plans)))
    say(f"report: {folder / 'report.html'}")
    return 0


def _show(plans: Sequence["Plan"], as_json: bool) -> None:
    rungs = [pair for plan in plans if plan.delivery for pair in zip(plan.rungs, plan.delivery.rungs, strict=True)]
    if as_json:
        print(plans[0].to_json(), end="")
    else:
        print_table(HEADER, [_row(*pair) for pair in rungs], left=(0, len(HEADER) - 1))
    for note in dict.fromkeys(note for plan in plans for note in (*plan.source.decisions, *plan.notes)):
        say(f"note: {note}")
    for _, record in rungs:
        for correction in record.corrections:
            say(f"note: {record.name}: {correction}")


def _row(rung: "Rung", record: "DeliveredRung") -> list[str]:
    planned, failed = record.planned, [check.name for check in record.checks if not check.ok]
    return [
        rung.name,
        str(rung.size),
        "2 passes" if rung.two_pass_kbps else f"{rung.crf:.1f}",
        f"{planned.bitrate_kbps:.0f}" if planned else "-",
        f"{rung.bitrate_kbps:.0f}",
        f"{planned.ssim:.4f}" if planned else "-",
        f"{rung.ssim:.4f}",
        f"{rung.worst.ssim:.4f}",
        f"FAILED: {', '.join(failed)}" if failed else "ok, corrected" if record.corrections else "ok",
    ]
