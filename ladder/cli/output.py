"""Tables on stdout; messages and progress on stderr."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ladder.progress import Progress

SECONDS_BETWEEN_LINES = 5


def printable(text: str) -> str:
    """Control characters, which a file name may hold, are shown as escapes."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def say(message: str) -> None:
    """One line on stderr."""
    print(printable(message), file=sys.stderr)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> None:
    """Columns are aligned right, but for those in `left`."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        cells = (cell.ljust(widths[i]) if i in left else cell.rjust(widths[i]) for i, cell in enumerate(row))
        print("  ".join(cells).rstrip())


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """A bar on a terminal, and an occasional line elsewhere. Both give the time left."""
    if not sys.stderr.isatty():
        yield _ProgressLines()
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bars:
        tasks: dict[str, rich.progress.TaskID] = {}

        def update(stage: str, done: float, total: float) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(rich.markup.escape(stage))
            bars.update(tasks[stage], completed=done, total=total)

        yield update


class _ProgressLines:
    def __init__(self) -> None:
        self._starts: dict[str, float] = {}
        self._last_line = time.monotonic()

    def __call__(self, stage: str, done: float, total: float) -> None:
        now = time.monotonic()
        spent = now - self._starts.setdefault(stage, now)
        if spent and 0 < done < total and now - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = now
            say(f"{stage}: {done / total:.0%}, about {spent * (total / done - 1):.0f} s left")
