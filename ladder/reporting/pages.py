"""Fills the HTML templates. All that goes into one is escaped."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ladder.files import starts_with
from ladder.reporting.figures import FILTERS

if TYPE_CHECKING:
    import jinja2

REPORT = "report.html"
SIGNATURE = "<!doctype html><!-- made by ladder -->"


def render(template: str, **values: object) -> str:
    page = SIGNATURE + _environment().get_template(template).render(values)
    return page.encode(errors="backslashreplace").decode()  # a file's name need not be valid UTF-8


def is_page(path: Path) -> bool:
    return starts_with(path, SIGNATURE)


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    loader = jinja2.PackageLoader("ladder.reporting")
    environment = jinja2.Environment(
        loader=loader,
        autoescape=True,
        optimized=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= FILTERS
    return environment
