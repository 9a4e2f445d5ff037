"""Every error that ladder raises on purpose. A message is one line that names the cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class LadderError(Exception):
    """The work could not be done, or its result failed a check."""

    exit_status = 1


class InputError(LadderError):
    """A file, setting or argument is at fault."""

    exit_status = 2


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word: its nearest valid spelling, or else all of them."""
    valid = sorted(choices)
    nearest = get_close_matches(word.lower(), valid, n=1)
    return f"did you mean {nearest[0]}?" if nearest else f"choose from {', '.join(valid)}"
