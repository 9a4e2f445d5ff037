"""Finds plugins through entry points. One is imported only when it is asked for, so a broken one stops no other."""

from functools import cache
from importlib.metadata import entry_points
from typing import Any, Literal

from ladder.errors import InputError, suggestion

Kind = Literal["encoder", "metric", "exporter"]


def names(kind: Kind) -> list[str]:
    return sorted(name.lower() for name in entry_points(group=f"ladder.{kind}s").names)


@cache
def load(kind: Kind, name: str, contract: type) -> Any:
    """An instance of the class that is registered under `name`."""
    points = entry_points(group=f"ladder.{kind}s")
    point = next((point for point in points if point.name.lower() == name.lower()), None)
    if point is None:
        raise InputError(f"unknown {kind} {name!r}; {suggestion(name, points.names)}")
    broken = f"the {kind} plugin {name} ({point.value}) is broken"
    try:
        plugin = point.load()()
    except (Exception, SystemExit) as error:
        raise InputError(f"{broken}: {error!r}") from error
    if not isinstance(plugin, contract):
        raise InputError(f"{broken}: it is not a {contract.__module__}.{contract.__name__}")
    if missing := [attribute for attribute in contract.__annotations__ if not hasattr(plugin, attribute)]:
        raise InputError(f"{broken}: it lacks {', '.join(missing)}")
    return plugin
