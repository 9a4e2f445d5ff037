"""Flags that several verbs share."""

import argparse
from collections.abc import Sequence
from typing import get_origin

from ladder.config import Config, load_config
from ladder.config.settings import GROUPS
from ladder.config.values import Record


def add_cache_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cache-dir", metavar="DIR", help="default: $LADDER_CACHE_DIR, or the user's cache folder")


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=int, metavar="N", help="cores to use (default: all)")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace files that ladder did not make")


def add_settings(parser: argparse.ArgumentParser, groups: Sequence[type[Record]] = GROUPS) -> None:
    """--config, and a flag for each setting in `groups`."""
    parser.add_argument("--config", metavar="FILE|NAME", help="a YAML file or a preset; flags override it")
    for group in groups:
        section = parser.add_argument_group((group.__doc__ or "").rstrip("."))
        for name, field in group.model_fields.items():
            flag, text = "--" + name.replace("_", "-"), (field.description or "").replace("%", "%%")
            if field.annotation is bool:
                section.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
            elif get_origin(field.annotation) is dict:
                section.add_argument(flag, action=_AddPair, metavar="KEY=VALUE", help=text)
            else:
                default = f" Default: {field.default}." if field.default else ""
                section.add_argument(flag, metavar="VALUE", help=text + default)


def setting_flags(args: argparse.Namespace) -> dict[str, object]:
    """The settings that were given as flags."""
    return {name: value for name in Config.model_fields if (value := getattr(args, name, None)) is not None}


def settings_from(args: argparse.Namespace) -> Config:
    return load_config(args.config, **setting_flags(args))


class _AddPair(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, args: argparse.Namespace, pair: object, *_: object) -> None:
        key, equals, value = str(pair).partition("=")
        if not equals:
            parser.error(f"{self.option_strings[0]} takes KEY=VALUE, not {pair!r}")
        setattr(args, self.dest, (getattr(args, self.dest) or {}) | {key: value})
