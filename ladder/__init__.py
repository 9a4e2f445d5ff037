"""Per-title video encoding ladders. Each verb of the `ladder` command is a function of the same name here."""

from importlib import import_module
from typing import TYPE_CHECKING

from ladder.errors import InputError, LadderError

if TYPE_CHECKING:
    from ladder.caching import cache
    from ladder.catalogue.run import batch
    from ladder.checking import check
    from ladder.config import Config, load_config
    from ladder.deliver.run import encode
    from ladder.estimating.run import estimate
    from ladder.exporting import export
    from ladder.planner import plan
    from ladder.reporting.run import report
    from ladder.schema import Plan, Rung

# Imported on first use, so that `ladder --help` does not wait for NumPy and FFmpeg.
_HOMES = {
    "Config": "config",
    "Plan": "schema",
    "Rung": "schema",
    "batch": "catalogue.run",
    "cache": "caching",
    "check": "checking",
    "encode": "deliver.run",
    "estimate": "estimating.run",
    "export": "exporting",
    "load_config": "config",
    "plan": "planner",
    "report": "reporting.run",
}

__all__ = [
    "Config",
    "InputError",
    "LadderError",
    "Plan",
    "Rung",
    "batch",
    "cache",
    "check",
    "encode",
    "estimate",
    "export",
    "load_config",
    "plan",
    "report",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'ladder' has no attribute {name!r}")
        return getattr(import_module(f"ladder.{_HOMES[name]}"), name)
