"""Write a plan, or a folder of encodes, as one self-contained HTML page."""

import argparse
import sys

import ladder
from ladder.cli.options import add_cache_dir, add_force
from ladder.cli.output import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("plan", metavar="PLAN|DIR", help="a plan, or a folder that encode or batch filled")
    parser.add_argument(
        "-o", "--output", default="report.html", metavar="FILE", help="default: report.html; - is stdout"
    )
    parser.add_argument("--source", metavar="VIDEO", help="where the plan's video is now, if it has moved")
    parser.add_argument("--no-pictures", action="store_true", help="show no frame of the video")
    add_force(parser)
    add_cache_dir(parser)


def run(args: argparse.Namespace) -> int:
    output = None if args.output == "-" else args.output
    options = {name: getattr(args, name) for name in ("source", "force", "cache_dir")}
    page = ladder.report(args.plan, output, pictures=not args.no_pictures, **options)
    if output is None:
        sys.stdout.buffer.write(page.encode())
    else:
        say(f"report: {output}")
    return 0
