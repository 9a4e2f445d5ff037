"""Write a plan as an ffmpeg script, argument lists, a table or another tool's config."""

import argparse
import sys

import ladder
from ladder.cli.options import add_cache_dir, add_force


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("plan", metavar="PLAN")
    parser.add_argument(
        "--format", default="ffmpeg", help="ffmpeg (a shell script, the default), json, csv, shaka, or a plugin's name"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="default: stdout")
    parser.add_argument("--source", metavar="VIDEO", help="where the plan's video is now, if it has moved")
    add_force(parser)
    add_cache_dir(parser)


def run(args: argparse.Namespace) -> int:
    output = None if args.output == "-" else args.output
    text = ladder.export(args.plan, args.format, output, source=args.source, force=args.force, cache_dir=args.cache_dir)
    if output is None:
        sys.stdout.buffer.write(text.encode())  # UTF-8 in any locale, or the source's path would change
    return 0
