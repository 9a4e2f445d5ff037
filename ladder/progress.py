"""How long-running functions tell their caller where they are."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Called with a stage's name, the work done and the work in all, from the thread that called the verb."""


def silent(stage: str, done: float, total: float) -> None:
    """The default: report nothing."""
