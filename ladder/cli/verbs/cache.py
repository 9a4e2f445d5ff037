"""Show or clear the cache."""

import argparse

import ladder
from ladder.cli.options import add_cache_dir


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["info", "clear"])
    add_cache_dir(parser)


def run(args: argparse.Namespace) -> int:
    summary = ladder.cache(args.action, cache_dir=args.cache_dir)
    verb = "removed" if args.action == "clear" else "holds"
    print(f"{summary.folder}: {verb} {summary.entries} entries, {summary.bytes / 1e6:.1f} MB")
    return 0
