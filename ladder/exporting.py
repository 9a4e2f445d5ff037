"""Writes a plan in a form that another tool takes."""

from pathlib import Path

from ladder import registry
from ladder.caching import Cache
from ladder.errors import LadderError
from ladder.exporter import Exporter
from ladder.files import StrPath, check_output, starts_with, write_text
from ladder.media.fingerprint import locate
from ladder.schema import Plan


def export(
    plan: Plan | StrPath,
    format: str = "ffmpeg",
    output: StrPath | None = None,
    *,
    source: StrPath | None = None,
    force: bool = False,
    cache_dir: StrPath | None = None,
) -> str:
    """The plan as a script or table, which is also written to `output`. `source` is the video's path if it moved."""
    exporter: Exporter = registry.load("exporter", format, Exporter)
    loaded = Plan.load(plan)
    inputs = [path for path in (plan, source, loaded.source.path) if not isinstance(path, Plan | None)]
    if output is not None:
        check_output(Path(output), inputs, lambda path: starts_with(path, exporter.signature), force)
    for rung in loaded.rungs:
        if rung.geometry and not rung.geometry.ok:
            cause = rung.geometry.cause or "no cause was recorded"
            raise LadderError(f"rung {rung.name} failed its geometry check ({cause}), so nothing is exported")
    if exporter.names_source or source is not None:
        loaded = loaded.model_copy(update={"source": locate(loaded.source, source, Cache(cache_dir))})
    text = exporter.render(loaded)
    if output is not None:
        write_text(Path(output), text, exporter.executable)
    return text
