"""Moves a rung's rate control."""

import math

from ladder.schema import Plan, Rung

USUAL_SLOPE = 0.12  # what the logarithm of bitrate loses with each step of x264's CRF


def with_rate_scaled(plan: Plan, rung: Rung, factor: float, slope: float = USUAL_SLOPE) -> Rung:
    """The rung, set to spend about `factor` times as much, as far as the limits on CRF allow."""
    if rung.two_pass_kbps:
        return rung.model_copy(update={"two_pass_kbps": max(1, round(rung.two_pass_kbps * factor))})
    encoder, config = plan.recipe(rung).encoder, plan.config
    lowest = max(encoder.crf_limits[0], config.min_crf or 0)
    highest = min(encoder.crf_limits[1], math.inf if config.max_crf is None else config.max_crf)
    onwards = math.ceil if factor < 1 else math.floor

    def moved(crf: float) -> float:
        wanted = encoder.own_crf(encoder.x264_crf(crf) - math.log(factor) / slope)
        stepped = round(onwards(wanted / encoder.crf_step) * encoder.crf_step, 3)
        return max(crf, min(stepped, highest)) if factor < 1 else min(crf, max(stepped, lowest))

    return rung.model_copy(update={"crf": moved(rung.crf), "gop_crf": rung.gop_crf and tuple(map(moved, rung.gop_crf))})


def with_cap_scaled(rung: Rung, factor: float) -> Rung:
    maxrate, bufsize = (max(1, round(value * factor)) for value in (rung.maxrate_kbps, rung.bufsize_kbps))
    two_pass = rung.two_pass_kbps and min(rung.two_pass_kbps, maxrate)
    return rung.model_copy(update={"maxrate_kbps": maxrate, "bufsize_kbps": bufsize, "two_pass_kbps": two_pass})
