"""Parses the command line, runs a verb and turns its errors into one line and an exit status."""

import argparse
import io
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from ladder.cli import verbs
from ladder.cli.output import say
from ladder.errors import InputError, LadderError

INTERRUPTED = 130


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


class ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print("ladder", version("ladder-optimizer"))
        parser.exit()


def build_parser() -> Parser:
    parser = Parser(prog="ladder", description="Give a video its own adaptive-streaming ladder.")
    parser.add_argument("--version", action=ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(verbs.__path__):
        verb = import_module(f"{verbs.__name__}.{found.name}")
        command = commands.add_parser(found.name, help=verb.__doc__, description=verb.__doc__, allow_abbrev=False)
        verb.add_arguments(command)
        command.set_defaults(run=verb.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and our matrices are small
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # plans and scripts are UTF-8 in any locale
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        args = build_parser().parse_args(argv)
        status: int = args.run(args)
        sys.stdout.flush()
        return status
    except LadderError as error:
        say(f"ladder: {error}")
        return error.exit_status
    except KeyboardInterrupt:
        say("ladder: interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again at exit
        return 1
    except OSError as error:
        say(f"ladder: {error}")
        return 1
