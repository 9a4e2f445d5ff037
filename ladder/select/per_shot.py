"""Gives each GOP of a rung its own CRF, so that a bit buys the same SSIM wherever it is spent."""

from dataclasses import replace

import numpy as np

from ladder.config import Config
from ladder.encoder import Encoder
from ladder.quality.ssim import Floats
from ladder.select.curve import Curve, Timeline
from ladder.select.top import Mask

STEP, MOST_FALL = 0.5, 5.0  # of CRF
LOG_PRICES, HALVINGS = (-10.0, 22.0), 14  # of SSIM, in kbit/s
# The logarithm of what VMAF lacks, as a share of its scale plus this floor, rises by about this with each step of CRF.
LOOKS_FLOOR, LOOKS_PER_CRF = 0.12, 0.11
WORST_SHARE, RISE_OF_WORST = 0.05, 1.01
# Of a GOP's bitrate, for each squared step. The last fifth of a change gains next to no SSIM, and costs VMAF.
CHANGE_COST = 0.003


def shot_notes(config: Config, encoder: Encoder) -> list[str]:
    """Why per_shot cannot vary the CRF, if it cannot."""
    if not config.per_shot or (encoder.supports_zones and config.rate_control == "crf"):
        return []
    cause = "two passes leave no CRF to vary" if encoder.supports_zones else f"{config.encoder} cannot vary its CRF"
    return [f"per_shot only placed the key frames: {cause}"]


def with_shot_offsets(curves: list[Curve], looks: Floats, config: Config, encoder: Encoder) -> list[Curve]:
    """At each CRF, the offsets that give that CRF's mean SSIM for the least bitrate. See `Scan.looks`."""
    if not config.per_shot or shot_notes(config, encoder):
        return curves
    steps = np.arange(-MOST_FALL, config.max_crf_rise + 1e-9, STEP)
    within_room = steps <= _room_to_rise(looks, curves[0].timeline)[:, None]
    tables = ([_at_equal_slope(curve, crf, steps, within_room, config) for crf in curve.crfs] for curve in curves)
    return [replace(curve, offsets=np.transpose(table)) for curve, table in zip(curves, tables, strict=True)]


def rung_gop_crfs(curve: Curve, crf: float, config: Config, encoder: Encoder) -> Floats | None:
    """As the encoder takes them, or None if all are the rung's own."""
    stepped = np.round(np.ravel(curve.gop_crfs(crf)) / encoder.crf_step) * encoder.crf_step
    crfs: Floats = np.clip(stepped, config.min_crf or 0, config.max_crf)
    return None if curve.offsets is None or np.allclose(crfs, crf) else crfs


def _room_to_rise(looks: Floats, timeline: Timeline) -> Floats:
    """How far each GOP's CRF can rise before it looks clearly worse than the worst twentieth of the title does."""
    as_crf = np.log(1 - looks + LOOKS_FLOOR) / LOOKS_PER_CRF
    worst = np.quantile(as_crf, 1 - WORST_SHARE, weights=timeline.seconds, method="inverted_cdf")
    room: Floats = worst - as_crf + RISE_OF_WORST
    return room


def _at_equal_slope(curve: Curve, crf: float, steps: Floats, within_room: Mask, config: Config) -> Floats:
    timeline, figures = curve.timeline, curve.at(crf + steps)
    own = int(np.abs(steps).argmin())
    kbps, ssim = figures.kbps[:, own], figures.ssim[:, own]
    cap = config.peak_ratio * max(timeline.mean(kbps), timeline.active_mean(kbps))
    lowest, highest = config.min_crf or 0, np.inf if config.max_crf is None else config.max_crf
    allowed = (
        (within_room | (steps <= 0))
        & (figures.ssim >= ssim.min())
        & (figures.kbps <= np.maximum(kbps, cap)[:, None])
        & (np.clip(figures.crf, lowest, highest) == crf + steps)
    )
    allowed[:, own] = True
    spent = np.where(allowed, figures.kbps * (1 + CHANGE_COST * np.square(steps)), np.inf)

    gops, (low, high), best = np.arange(len(kbps)), LOG_PRICES, np.full(len(kbps), own)
    for _ in range(HALVINGS):
        log_price = (low + high) / 2
        chosen = (spent - np.exp(log_price) * figures.ssim).argmin(1)
        if timeline.mean(figures.ssim[gops, chosen] - ssim) < 0:
            low = log_price
        else:
            high, best = log_price, chosen
    offsets: Floats = steps[best]
    return offsets
