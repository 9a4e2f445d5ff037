"""Changes a rung so that its next encode keeps a limit."""

import math

import numpy as np

from ladder.deliver.checks import Bound
from ladder.deliver.rate import USUAL_SLOPE, with_cap_scaled, with_rate_scaled
from ladder.schema import Plan, Rung

MARGIN = 1.02  # aim this far inside a limit


def corrected(plan: Plan, attempts: list[Rung], breach: Bound) -> Rung | None:
    """The next attempt, if anything is left to try. `attempts` hold the real figures so far."""
    rung, config = attempts[-1], plan.config
    change = breach.limit / breach.value
    match breach.name:
        case "max bitrate" | "min bitrate":
            room = (config.max_bitrate or math.inf) / (config.min_bitrate or 1)
            margin = min(MARGIN ** len(attempts), math.sqrt(room))
            change *= margin if change > 1 else 1 / margin
            better = with_rate_scaled(plan, rung, change, _slope(plan, attempts))
            if change > 1 and better != rung:  # or the cap might hold the average down
                better = with_cap_scaled(better, max(1, config.peak_ratio * breach.limit / rung.maxrate_kbps))
        case _ if not breach.binding:
            return None
        case "cellular peak":
            change = (change / MARGIN) ** 1.5  # a third of that peak is audio, which stays
            better = with_cap_scaled(with_rate_scaled(plan, rung, change), change)
        case "peak cap" if plan.recipe(rung).encoder.caps_peak:
            better = with_cap_scaled(rung, max(change / MARGIN**2, 0.5))
        case "peak cap":
            # The buffer only fills with what is over the cap, so the rate need not fall as far as its use.
            better = with_rate_scaled(plan, rung, (change / MARGIN**2) ** 0.6)
    return None if better == rung else better


def describe_correction(before: Rung, after: Rung, breach: Bound) -> str:
    changes = (
        f"{label} {old:g} to {new:g}"
        for field, label in (("crf", "CRF"), ("two_pass_kbps", "two-pass average"), ("maxrate_kbps", "peak cap"))
        if (old := getattr(before, field)) != (new := getattr(after, field))
    )
    return f"{breach.detail}, so it was encoded again: {', '.join(changes) or 'other CRFs per GOP'}"


def _slope(plan: Plan, attempts: list[Rung]) -> float:
    """Between the last attempt and the nearest other CRF that was tried, or else along the plan's curve."""
    last = attempts[-1]
    points = {rung.crf: rung.bitrate_kbps for rung in attempts}
    for curve in plan.curves if len(points) < 2 else ():
        if (curve.width, curve.height) == last.size:
            points = dict(zip(curve.crf, curve.bitrate_kbps, strict=True))
    if len(points) < 2:
        return USUAL_SLOPE
    one, other = sorted(points, key=lambda crf: abs(crf - last.crf))[:2]
    x264_crf = plan.recipe(last).encoder.x264_crf
    return float(np.clip(math.log(points[one] / points[other]) / (x264_crf(other) - x264_crf(one)), 0.03, 0.4))
