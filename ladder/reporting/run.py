"""`ladder.report`: a plan, or a delivered folder, as one page."""

import os
from collections.abc import Sequence
from pathlib import Path

from ladder.caching import Cache
from ladder.errors import InputError
from ladder.files import StrPath, check_output, write_text
from ladder.reporting.commands import commands
from ladder.reporting.crops import MOST_PICTURES, Encodes, worst_crops
from ladder.reporting.pages import is_page, render
from ladder.reporting.rate_chart import rate_charts
from ladder.reporting.time_chart import time_charts
from ladder.reporting.view import LadderView
from ladder.schema import Plan

IN_A_FOLDER = ("delivered.json", "plan.json")


def report(
    plan: Plan | StrPath,
    output: StrPath | None = None,
    *,
    source: StrPath | None = None,
    pictures: bool = True,
    force: bool = False,
    cache_dir: StrPath | None = None,
) -> str:
    """A plan, or a folder that `encode` or `batch` filled, as a self-contained page, which is also written to `output`.

    With `pictures`, encodes that lie beside a delivered plan are shown. `source` is the video's path if it has moved.
    """
    files = [] if isinstance(plan, Plan) else [_plan_file(Path(plan))]
    plans = [Plan.load(files[0] if files else plan)]
    if not isinstance(plan, Plan) and Path(plan).is_dir() and plans[0].delivery:
        files += [Path(plan) / Path(name).name for name in plans[0].delivery.plans[1:]]
        plans += map(Plan.load, files[1:])
    if output is not None:
        check_output(Path(output), [*files, source or plans[0].source.path], is_page, force)
    encodes = Encodes(files[0].parent, source, Cache(cache_dir)) if files and pictures else None
    plan_name = files[0].name if files and not plans[0].delivery and files[0].suffix == ".json" else "plan.json"
    page = page_of(plans, encodes, plan_name)
    if output is not None:
        write_text(Path(output), page)
    return page


def page_of(plans: Sequence[Plan], encodes: Encodes | None, plan_name: str = "plan.json") -> str:
    """The plans are of one video."""
    ladders, pictures = [], max(MOST_PICTURES // len(plans), 4)
    for number, view in enumerate(map(LadderView, plans), 1):
        has_crops = view.plan.delivery and number * pictures <= MOST_PICTURES
        crops = worst_crops(view, encodes, pictures) if encodes and has_crops else None
        charts = {"rate_charts": list(rate_charts(view)), "time_charts": list(time_charts(view))}
        ladders.append({"view": view, "crops": crops, "commands": commands(view.plan, plan_name), **charts})
    return render("report.html", name=plans[0].source.name, ladders=ladders)


def _plan_file(path: Path) -> Path:
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on some names)
        return path
    for name in IN_A_FOLDER:
        if (path / name).is_file():
            return path / name
    raise InputError(f"{path}: this folder has no {' or '.join(IN_A_FOLDER)}; name a plan, or a title's folder")
