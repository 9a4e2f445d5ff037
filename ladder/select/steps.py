"""The rungs below the top: the cheapest path down through the candidates, by dynamic programming."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ladder.config.limits import Limits
from ladder.quality.ssim import Floats
from ladder.select.top import Mask

DEFAULT_STEPS = (1.5, 2.0)
STEP_TOLERANCE = 1.01  # a CRF cannot hit a bitrate exactly, and min_step may equal max_step
LEAST_STEP = 1.03
LEAST_GAIN = 1e-3  # of quality
MOST_RUNGS = 30
# Costs, in the unit of one rung's wasted share of its bitrate.
UNEVEN_STEP, DISTANT_BOTTOM, OUTSIDE_DEFAULT_STEPS = 0.6, 0.5, 20.0


class Nodes(NamedTuple):
    """Candidates. The first is the top rung."""

    row: NDArray[Any]
    column: NDArray[Any]
    kbps: Floats
    quality: Floats
    cost: Floats


def path_rules(nodes: Nodes, limits: Limits, forced_rows: list[int]) -> tuple[Mask, Mask, Mask]:
    """Which nodes may be the top rung, which may come next below each, and which may be the bottom."""
    forced_below = np.searchsorted(sorted(forced_rows), nodes.row)
    forced_up_to = np.searchsorted(sorted(forced_rows), nodes.row, "right")
    log_step = np.subtract.outer(np.log(nodes.kbps), np.log(nodes.kbps))
    may_follow = (
        (log_step >= math.log(max((limits.min_step or 1) / STEP_TOLERANCE, LEAST_STEP)))
        & (log_step <= math.log((limits.max_step or math.inf) * STEP_TOLERANCE))
        & np.greater.outer(np.round(nodes.kbps), np.round(nodes.kbps))  # names hold the rounded bitrate
        & np.greater.outer(nodes.quality, nodes.quality + LEAST_GAIN)
        & np.greater_equal.outer(nodes.row, nodes.row)
        & np.less_equal.outer(forced_below, forced_up_to)
    )
    return forced_up_to == len(forced_rows), may_follow, forced_below == 0


def cheapest_path(
    nodes: Nodes, limits: Limits, forced_rows: list[int], bottom_kbps: float, usual_count: int | None = None
) -> list[int] | None:
    """The nodes to take, from the top down, or None if no ladder obeys the limits."""
    _, may_follow, may_end = path_rules(nodes, limits, forced_rows)
    log_step = np.subtract.outer(np.log(nodes.kbps), np.log(nodes.kbps))
    low, high = np.log(_step_range(limits))
    uneven = np.where(may_follow, UNEVEN_STEP * (log_step - (low + high) / 2) ** 2 + nodes.cost, np.inf)
    outside = OUTSIDE_DEFAULT_STEPS * np.maximum(np.maximum(low - log_step, log_step - high), 0)
    endings = np.where(may_end, DISTANT_BOTTOM * np.log(nodes.kbps / bottom_kbps) ** 2, np.inf)
    path = _search(uneven + outside, endings, usual_count or 1, usual_count or MOST_RUNGS)
    fewest, most = limits.rungs or 1, limits.rungs or limits.max_rungs or MOST_RUNGS
    if path and not fewest <= len(path) <= most:
        return _search(uneven, 4 * endings, fewest, most)  # the count decides the steps, and the range is kept
    return path


def _step_range(limits: Limits) -> tuple[float, float]:
    """The default gives way to what the user set."""
    low, high = DEFAULT_STEPS
    if limits.min_step and limits.max_step:
        return limits.min_step, limits.max_step
    if limits.min_step:
        return limits.min_step, max(high, limits.min_step * 1.2)
    if limits.max_step:
        return min(low, limits.max_step**0.7), limits.max_step
    return low, high


def _search(edges: Floats, endings: Floats, fewest: int, most: int) -> list[int] | None:
    costs = np.full(len(endings), np.inf)
    costs[0] = 0
    parents: list[NDArray[np.intp]] = []
    best_cost, best_path = np.inf, None
    for count in range(1, most + 1):
        last = int((costs + endings).argmin())
        if count >= fewest and costs[last] + endings[last] < best_cost:
            best_cost, best_path = costs[last] + endings[last], [last]
            for step_back in reversed(parents):
                best_path.insert(0, int(step_back[best_path[0]]))
        (alive,) = np.nonzero(costs < best_cost)
        if not len(alive):
            break
        through = costs[alive, None] + edges[alive]
        parents.append(alive[through.argmin(0)])
        costs = through.min(0)
    return best_path
