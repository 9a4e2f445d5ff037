"""Check that an encode kept its source's geometry."""

import argparse

import ladder
from ladder.cli.options import add_cache_dir, add_jobs, add_json, add_settings, settings_from
from ladder.cli.output import say, shown_progress
from ladder.config.source import SourceOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", metavar="VIDEO", help="the source")
    parser.add_argument("encode", metavar="ENCODE", help="an encode of it, of any size and frame rate")
    add_json(parser)
    add_cache_dir(parser)
    add_jobs(parser)
    add_settings(parser, [SourceOptions])


def run(args: argparse.Namespace) -> int:
    with shown_progress() as progress:
        found = ladder.check(
            args.video, args.encode, settings_from(args), cache_dir=args.cache_dir, jobs=args.jobs, progress=progress
        )
    if args.json:
        print(found.model_dump_json(indent=1))
    else:
        print("ok: the geometry is kept" if found.ok else f"FAILED: {found.cause}")
        print(f"shown as  {found.source_size} and {found.encode_size}, shapes {abs(found.shape_error):.2%} apart")
        print(f"MSIQ      RMSE {found.msiq_rmse:.1e}, W {found.msiq_w:.1e}, normalised {found.msiq_normalised:.1e}")
        print(f"frames    {len(found.times_s)}, from {found.times_s[0]:.2f} s to {found.times_s[-1]:.2f} s")
        for note in found.notes:
            say(f"note: {note}")
    return 0 if found.ok else 1
