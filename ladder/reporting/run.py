"""`ladder.report`: a plan, or a delivered folder, as one page."""

from pathlib import Path

from ladder.files import StrPath, check_output, starts_with, write_text
from ladder.reporting.pages import SIGNATURE, render
from ladder.schema import Plan


def report(
    plan: Plan | StrPath, output: StrPath | None = None, *, force: bool = False, cache_dir: StrPath | None = None
) -> str:
    """The page, which is also written to `output`."""
    if not isinstance(plan, Plan) and Path(plan).is_dir():
        plan = Path(plan) / "delivered.json"
    page = render("report.html", plan=Plan.load(plan))
    if output is not None:
        check_output(Path(output), [], lambda path: starts_with(path, SIGNATURE), force)
        write_text(Path(output), page)
    return page
