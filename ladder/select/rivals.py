"""For each rung, the other sizes that come near to giving its quality for its bitrate."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ladder.config.values import Size
from ladder.select.candidates import ssim_of
from ladder.select.rungs import Selection

WIDEST_MARGIN = 0.6


class Rival(NamedTuple):
    rung: int
    """Counted from the lowest."""
    size: Size
    crf: float
    margin: float
    """The logarithm of its bitrate over the rung's."""
    log_kbps_per_ssim: float
    """The slope of its curve there."""


def rivals(selection: Selection) -> Iterator[Rival]:
    candidates, nodes = selection.candidates, selection.nodes
    crfs, (low, high) = candidates.crfs, candidates.scale.useful
    for rung, node in enumerate(reversed(selection.path)):
        qualities = nodes.quality[node] - np.array([0, 0.2])
        for row, (need, less) in enumerate(candidates.kbps_for(qualities, (low <= crfs) & (crfs <= high))):
            if row != nodes.row[node] and (margin := math.log(need / nodes.kbps[node])) < WIDEST_MARGIN:
                crf = float(crfs[np.abs(candidates.kbps[row] - need).argmin()])
                slope = math.log(need / less) / -np.diff(ssim_of(qualities))[0]
                yield Rival(rung, candidates.sizes[row], crf, margin, slope)
