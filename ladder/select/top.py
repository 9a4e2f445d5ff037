"""The top rung: the cheapest candidate of the wanted quality, or the best that the limits allow."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ladder.config.limits import Limits
from ladder.select.candidates import Candidates

Mask = NDArray[np.bool_]

LARGEST_SIZE_BONUS = 0.03  # viewers expect the full size, so a smaller one must save more than this


class Top(NamedTuple):
    row: int
    column: int
    reason: str
    shortfall: str | None
    """Set if the target is out of reach."""


def choose_top(candidates: Candidates, limits: Limits, allowed: Mask, affordable: Mask, ceiling: str) -> Top:
    """`affordable` is `allowed` under the bitrate ceiling, which `ceiling` names, and is not empty."""
    measure, value = limits.target_parts() or ("crf", candidates.scale.default)
    if measure == "crf":
        wanted = f"the quality of CRF {value:g} at {candidates.sizes[-1]}"
        good = candidates.quality >= candidates.quality[-1, np.abs(candidates.crfs - value).argmin()]
        good[-1] &= candidates.crfs <= value + candidates.scale.step / 2  # where all CRFs look alike, keep this one
    else:
        wanted, good = f"{measure.upper()} {value:g}", candidates.scores[measure] >= value
    kbps = candidates.kbps.copy()
    kbps[-1] /= 1 + LARGEST_SIZE_BONUS
    if (good & affordable).any():
        row, column = _least(kbps, good & affordable)
        is_raised = limits.min_bitrate and kbps[good].min() < limits.min_bitrate / 1.1
        return Top(row, column, f"top: {wanted}" + (", raised to min_bitrate" if is_raised else ""), None)
    row, column = _least(-candidates.quality, affordable)
    if (rivals := affordable & (candidates.quality >= candidates.quality[row, column] - 0.1))[-1].any():
        row, column = len(kbps) - 1, int(rivals[-1].argmax())
    if (good & allowed).any() or (allowed & ~affordable)[row].any():
        cause = ceiling
    elif limits.min_crf is not None:
        cause = f"min_crf ({limits.min_crf:g})"
    else:
        cause = f"CRF {candidates.crfs[column]:g} at {candidates.sizes[row]}, the best that is tried"
    return Top(row, column, f"top: held down by {cause}", f"the top rung is below {wanted}: it is held down by {cause}")


def _least(values: NDArray[Any], among: Mask) -> tuple[int, int]:
    """Of equals, the last: the largest size and the highest CRF."""
    place = values.size - 1 - int(np.where(among, values, np.inf).ravel()[::-1].argmin())
    row, column = divmod(place, values.shape[1])
    return row, column
