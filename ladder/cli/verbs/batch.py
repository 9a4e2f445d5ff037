"""Plan, and if asked encode, a whole catalogue, on this machine or a cluster."""

import argparse
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import ladder
from ladder.cli.options import add_cache_dir, add_force, add_json, add_settings, settings_from
from ladder.cli.output import say, shown_progress

if TYPE_CHECKING:
    from ladder.catalogue.records import TitleResult


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="a video, a folder, a .txt or .csv list, or - for stdin"
    )
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="gets a folder per title, and the summary")
    parser.add_argument("--encode", action="store_true", help="encode each title too")
    parser.add_argument("--hls", action="store_true", help="encode each title, and package it as HLS")
    parser.add_argument("--dash", action="store_true", help="encode each title, and package it as DASH")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="cores to use (default: all); on a cluster, per title (1)"
    )
    add_force(parser)
    add_json(parser)
    add_cache_dir(parser)
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    from ladder.catalogue.summary import PAGE

    if args.scheduler:
        import logging

        logging.disable(logging.ERROR)  # Dask logs a traceback for each fault that the batch reports in a line
    names = "encode", "hls", "dash", "scheduler", "force", "cache_dir", "jobs"
    options = {name: getattr(args, name) for name in names}
    with shown_progress() as progress:
        result = ladder.batch(
            args.inputs, args.output, settings_from(args), progress=progress, on_title=_tell, **options
        )
    if skipped := result.passed_over:
        say(f"note: files that do not end like a video were passed over: {len(skipped)}, such as {skipped[0]}")
    if args.json:
        print(result.model_dump_json(indent=1))
    else:
        counts = Counter(title.status for title in result.titles)
        parts = [f"{counts[status]} {status}" for status in ("encoded", "planned", "failed") if counts[status]]
        print(", ".join(parts) + (f" ({result.unchanged} unchanged)" if result.unchanged else ""))
    say(f"summary: {Path(args.output) / PAGE}")
    return int(bool(result.failed))


def _tell(title: "TitleResult") -> None:
    if title.error:
        say(f"failed: {title.error}" if title.title in title.error else f"failed: {title.source}: {title.error}")
