"""Finds plugins through entry points. One is imported only when it is asked for, so a broken one stops no other."""

from functools import cache
from importlib.metadata import entry_points
from typing import Any, Literal

from ladder.errors import InputError, suggestion

Kind = Literal["encoder", "metric", "exporter"]


def names(kind: Kind) -> list[str]:
    return sorted(entry_points(group=f"ladder.{kind}s").names)


@cache
def load(kind: Kind, name: str) -> Any:
    """An instance of the class that is registered under `name`."""
    points = entry_points(group=f"ladder.{kind}s")
    if name not in points.names:
        raise InputError(f"unknown {kind} {name!r}; {suggestion(name, points.names)}")
    try:
        return points[name].load()()
    except Exception as error:
        raise InputError(f"the {kind} plugin {name} ({points[name].value}) is broken: {error!r}") from error
