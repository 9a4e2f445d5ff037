"""Fills the HTML templates. All that goes into one is escaped."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jinja2

SIGNATURE = "<!doctype html><!-- made by ladder -->"


def render(template: str, **values: object) -> str:
    return SIGNATURE + _environment().get_template(template).render(values)


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    loader = jinja2.PackageLoader("ladder.reporting")
    return jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
