"""For each rung, the other size that comes nearest to giving its quality for its bitrate."""

import math
from typing import NamedTuple

import numpy as np

from ladder.config.values import Size
from ladder.select.candidates import ssim_of
from ladder.select.rungs import Selection


class Rival(NamedTuple):
    size: Size
    crf: float
    margin: float
    """The logarithm of its bitrate over the rung's."""
    log_kbps_per_ssim: float
    """The slope of its curve there."""


def rivals(selection: Selection) -> list[Rival | None]:
    """From the lowest rung up. None where no other size reaches the quality."""
    candidates, nodes = selection.candidates, selection.nodes
    crfs, (low, high) = candidates.crfs, candidates.scale.useful
    usual = (low <= crfs) & (crfs <= high)
    found: list[Rival | None] = []
    for node in reversed(selection.path):
        qualities = nodes.quality[node] - np.array([0, 0.2])
        needs = candidates.kbps_for(qualities, usual)
        needs[nodes.row[node]] = np.inf
        row = int(needs[:, 0].argmin())
        if math.isinf(needs[row, 0]):
            found.append(None)
            continue
        crf = crfs[np.abs(candidates.kbps[row] - needs[row, 0]).argmin()]
        slope = math.log(needs[row, 0] / needs[row, 1]) / -np.diff(ssim_of(qualities))[0]
        found.append(Rival(candidates.sizes[row], float(crf), math.log(needs[row, 0] / nodes.kbps[node]), slope))
    return found
