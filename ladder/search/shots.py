"""Finds cuts and still frames while the frames stream past."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import av
import numpy as np

from ladder.media.pictures import luma

NEIGHBOURS = 2  # on each side, so that one repeated frame does not make motion look like a cut
CUT_OVER_NEIGHBOURS = 2.5
CUT_OVER_CONTRAST = 0.25
LEAST_CUT_CHANGE = 3.0
STILL_CHANGE = 0.005
BLACK_CONTRAST = 0.5


class Watched(NamedTuple):
    frame: av.VideoFrame
    small: av.VideoFrame
    cut: bool
    idle: bool
    """Blank, or the same as the frame before."""


def watch(pairs: Iterable[tuple[av.VideoFrame, av.VideoFrame]]) -> Iterator[Watched]:
    """A cut is a change that is large for the picture's contrast, and far larger than the changes around it."""
    changes = deque([0.0] * 2 * NEIGHBOURS, maxlen=2 * NEIGHBOURS + 1)
    waiting: deque[tuple[av.VideoFrame, av.VideoFrame, float]] = deque()

    def judged() -> Watched:
        frame, small, contrast = waiting.popleft()
        around = list(changes)
        change = around.pop(NEIGHBOURS)
        cut = change > max(CUT_OVER_NEIGHBOURS * max(around), CUT_OVER_CONTRAST * contrast, LEAST_CUT_CHANGE)
        return Watched(frame, small, cut, change < STILL_CHANGE or contrast < BLACK_CONTRAST)

    before = None
    for frame, small in pairs:
        now = luma(small)[::3, ::3].astype(np.float32)
        changes.append(0.0 if before is None else float(np.abs(now - before).sum()) / now.size)
        waiting.append((frame, small, float(now.std())))
        before = now
        if len(waiting) > NEIGHBOURS:
            yield judged()
    for missing in range(NEIGHBOURS):
        changes.append(0.0)
        if len(waiting) + missing >= NEIGHBOURS:
            yield judged()
