"""Chooses a ladder from the candidates, within the limits."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ladder.config.limits import Limits
from ladder.config.values import Size
from ladder.errors import InputError
from ladder.quality.ssim import Floats
from ladder.select.candidates import Candidates, CrfScale
from ladder.select.ceiling import Ceiling
from ladder.select.steps import Nodes, cheapest_path
from ladder.select.top import Mask, Top, choose_top

BOTTOM_KBPS = 145
CEILING_MARGIN, FLOOR_MARGIN = 0.95, 1.03  # real bitrates differ a little from planned ones
UNUSUAL_CRF = 1.0  # the cost of a rung outside the encoder's useful range
COARSE_CRFS = 110  # about this many of each size are tried first
SOFTPLUS_WIDTH = 0.58  # in standard deviations: a softplus then follows the mean excess of a normal error
CRF_LIMITS = ("min_crf", "max_crf")
PATH_LIMITS = ("min_bitrate", "max_bitrate", "rungs", "max_rungs", "min_step", "max_step", "force_sizes", *CRF_LIMITS)


class Choice(NamedTuple):
    size: Size
    crf: float
    reason: str


class Selection(NamedTuple):
    choices: list[Choice]
    """From lowest to highest."""
    notes: list[str]
    candidates: Candidates
    nodes: Nodes
    """Those that the limits left to choose from."""
    path: list[int]
    """The nodes that were chosen, from the top down."""

    def rungs(self) -> list[tuple[Size, float]]:
        return [(choice.size, choice.crf) for choice in self.choices]


def check_crfs(limits: Limits, scale: CrfScale) -> None:
    """Refuse CRFs that the encoder or each other rule out, before any work is done."""
    measure, value = limits.target_parts() or ("", 0)
    target = value if measure == "crf" else None
    for name, crf in (("min_crf", limits.min_crf), ("max_crf", limits.max_crf), ("target crf", target)):
        if crf is not None and not scale.limits[0] <= crf <= scale.limits[1]:
            raise InputError(f"{name} ({crf:g}) is outside the encoder's {scale.limits[0]:g} to {scale.limits[1]:g}")
    if target is not None and limits.min_crf is not None and target < limits.min_crf:
        raise InputError(f"target (crf={target:g}) is below min_crf ({limits.min_crf:g})")
    if target is not None and limits.max_crf is not None and target > limits.max_crf:
        raise InputError(f"target (crf={target:g}) is above max_crf ({limits.max_crf:g})")


def choose_rungs(candidates: Candidates, limits: Limits, ceiling: Ceiling, forced: set[Size]) -> Selection:
    """What the user set is obeyed or is an error. Defaults give way to it."""
    if selection := _attempt(candidates, limits, ceiling, forced):
        return selection

    def is_to_blame(name: str) -> bool:
        lifted = Ceiling(math.inf, "") if name == "max_bitrate" else ceiling
        without = limits.model_copy(update={name: None})
        return _attempt(candidates, without, lifted, set() if name == "force_sizes" else forced) is not None

    given = [name for name in PATH_LIMITS if getattr(limits, name) not in (None, ())]
    blamed = [name for name in given if is_to_blame(name)] or given
    blamed += [name for name in ("target", "sizes", "max_size") if getattr(limits, name) and len(blamed) == 1]
    usable = candidates.kbps[:, _crf_columns(candidates, limits)[0]]
    span = f"; its encodes span {usable.min():.0f} to {usable.max():.0f} kbit/s" if usable.size else ""
    named = " and ".join(f"{name} ({_shown(getattr(limits, name))})" for name in blamed)
    raise InputError(f"no ladder for this title meets {named}{span}")


def _shown(value: object) -> str:
    return ", ".join(value) if isinstance(value, tuple) else f"{value:g}" if isinstance(value, float) else str(value)


def _crf_columns(candidates: Candidates, limits: Limits) -> tuple[Mask, Mask]:
    """The CRFs that are allowed, and those of them that are used unless a limit needs others."""
    crfs, (low, high) = candidates.crfs, candidates.scale.useful
    measure, target = limits.target_parts() or ("", 0)
    if measure == "crf":
        low, high = min(low, target), max(high, target)
    allowed = (crfs >= (limits.min_crf or 0)) & (crfs <= (math.inf if limits.max_crf is None else limits.max_crf))
    usual = allowed & ((limits.min_crf is not None) | (crfs >= low)) & ((limits.max_crf is not None) | (crfs <= high))
    return allowed, usual if usual.any() else allowed


def _attempt(candidates: Candidates, limits: Limits, ceiling: Ceiling, forced: set[Size]) -> Selection | None:
    allowed, usual = _crf_columns(candidates, limits)
    kbps, rows = candidates.kbps, np.arange(len(candidates.sizes))
    forced_rows = [candidates.sizes.index(size) for size in forced]
    may_top = (rows >= max(forced_rows, default=0))[:, None]
    # A ceiling that the user did not set gives way when no ladder fits under it.
    for most in (ceiling.kbps,) if ceiling.set_by_user else (ceiling.kbps, math.inf):
        for columns, has_margins in ((usual, True), (allowed, True), (allowed, False)):
            least = (limits.min_bitrate or 0) * (FLOOR_MARGIN if has_margins else 1.001)
            permitted = columns & (kbps >= least)
            affordable = permitted & (kbps <= most * (CEILING_MARGIN if has_margins else 0.999))
            if not (affordable & may_top).any():
                continue
            top = choose_top(candidates, limits, permitted & may_top, affordable & may_top, ceiling.cause)
            if selection := _ladder(candidates, limits, top, affordable, usual, forced_rows):
                if kbps[top.row, top.column] > ceiling.kbps:
                    selection.notes.append(f"no ladder within the other limits stays under {ceiling.cause}")
                return selection
    return None


def _ladder(
    candidates: Candidates, limits: Limits, top: Top, affordable: Mask, usual: Mask, forced_rows: list[int]
) -> Selection | None:
    bottom = limits.min_bitrate or BOTTOM_KBPS
    coarse = max(1, round(len(usual) / COARSE_CRFS))
    for stride in dict.fromkeys((coarse, 1)):
        below = affordable & (candidates.kbps < candidates.kbps[top.row, top.column])
        rows, columns = np.nonzero(below[: top.row + 1] & (np.arange(len(usual)) % stride == 0))
        rows, columns = np.append(top.row, rows), np.append(top.column, columns)
        kbps, quality = candidates.kbps[rows, columns], candidates.quality[rows, columns]
        needs = candidates.kbps_for(quality, usual)
        waste = np.maximum(kbps / needs.min(0) - 1, 0)
        nodes = Nodes(rows, columns, kbps, quality, waste + UNUSUAL_CRF * ~usual[columns])
        if path := cheapest_path(nodes, limits, forced_rows, bottom):
            break
    else:
        return None
    if candidates.doubts is not None:  # as many rungs, but clear of where sizes cross and either may be the better
        wary = nodes._replace(cost=nodes.cost + _risk(needs / kbps, rows, candidates.doubts))
        path = cheapest_path(wary, limits, forced_rows, bottom, len(path)) or path
    choices = []
    for above, node in zip([None, *path], path, strict=False):
        row, reason = rows[node], top.reason
        if above is not None:
            role = "forced size" if row in forced_rows else "bottom" if node == path[-1] else "step"
            standing = _standing(
                candidates, np.where(np.arange(len(needs)) == row, np.inf, needs[:, node] / kbps[node])
            )
            reason = f"{role}: 1/{kbps[above] / kbps[node]:.2f} of the rung above; {standing}"
        choices.append(Choice(candidates.sizes[row], float(candidates.crfs[columns[node]]), reason))
    return Selection(choices[::-1], [top.shortfall] if top.shortfall else [], candidates, nodes, path)


def _risk(needs: Floats, rows: NDArray[np.intp], doubts: Floats) -> Floats:
    """The waste to expect from errors alone, given what each size needs for each node's quality, over its bitrate."""
    widths = SOFTPLUS_WIDTH * np.hypot(doubts[:, None], doubts[rows])
    risks = widths * np.log1p(np.exp(-np.abs(np.log(needs)) / widths))
    risks[rows, np.arange(len(rows))] = 0
    worst: Floats = risks.max(0)
    return worst


def _standing(candidates: Candidates, others_need: Floats) -> str:
    """How a rung compares with the best other size, given each size's bitrate for its quality over its own."""
    rival, excess = candidates.sizes[int(others_need.argmin())], others_need.min() - 1
    if math.isinf(excess):
        return "no other size reaches this quality"
    if abs(excess) < 0.005:
        return f"level with {rival}"
    return f"{rival} would need {abs(excess):.0%} {'more' if excess > 0 else 'less'}"
