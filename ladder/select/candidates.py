"""Every size and CRF that a rung could have, with its whole-title figures, and their hull."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ladder.config.values import Size
from ladder.encoder import Encoder
from ladder.quality.ssim import Floats
from ladder.select.curve import Curve


class CrfScale(NamedTuple):
    """What selection needs to know of an encoder."""

    default: float
    useful: tuple[float, float]
    limits: tuple[float, float]
    step: float

    @classmethod
    def of(cls, encoder: Encoder) -> Self:
        return cls(encoder.default_crf, encoder.crf_range, encoder.crf_limits, encoder.crf_step)

    def values(self) -> Floats:
        low, high = self.limits
        return np.round(np.arange(np.ceil(low / self.step - 1e-9), high / self.step + 1e-9) * self.step, 4)


@dataclass(frozen=True)
class Candidates:
    """The tables have a row for each size, from the smallest up, and a column for each CRF, from the lowest up."""

    sizes: Sequence[Size]
    scale: CrfScale
    kbps: Floats
    quality: Floats
    """What the hull is built on. Higher is better, and the logarithm of bitrate is nearly straight in it."""
    scores: Mapping[str, Floats]
    """By each measure that a target may name, over the active stretches."""
    ssim: Floats
    """Over the whole title."""
    doubts: Floats | None = None
    """For each size, the share by which its bitrate for a given quality may be off. None if it was measured."""

    @classmethod
    def of(cls, curves: Sequence[Curve], scale: CrfScale, peak_ratio: float) -> Self:
        crfs, tables = scale.values(), []
        for curve in curves:
            figures, _ = curve.capped(curve.gop_crfs(curve.crfs), peak_ratio)
            timeline = curve.timeline
            falling = (
                np.log(timeline.mean(figures.kbps)),
                decibels(timeline.mean(figures.ssim)),
                decibels(timeline.active_mean(figures.ssim)),
                *(timeline.active_mean(curve.score(metric, figures.crf)) for metric in curve.scores),
            )
            tables.append([np.interp(crfs, curve.crfs, np.minimum.accumulate(values)) for values in falling])
        log_kbps, quality, active, *others = np.swapaxes(tables, 0, 1)
        scores = {"ssim": ssim_of(active), **dict(zip(curves[0].scores, others, strict=True))}
        return cls([curve.size for curve in curves], scale, np.exp(log_kbps), quality, scores, ssim_of(quality))

    def ranked_by(self, shares: Floats) -> Self:
        """With the hull built on other scores, from 0 to 1. SSIM ranks those at either end of their scale."""
        return replace(self, quality=decibels(0.99 * shares + 0.01 * ssim_of(self.quality)))

    @cached_property
    def crfs(self) -> Floats:
        return self.scale.values()

    def kbps_for(self, quality: Floats, columns: NDArray[Any]) -> Floats:
        """For each size, the least that it needs for each quality at the CRFs in `columns`: infinite out of reach."""
        rows = zip(self.quality[:, columns][:, ::-1], np.log(self.kbps[:, columns][:, ::-1]), strict=True)
        return np.exp([np.interp(quality, qualities, log_kbps, right=np.inf) for qualities, log_kbps in rows])


def decibels(ssim: Floats) -> Floats:
    return -10 * np.log10(np.maximum(1 - ssim, 1e-5))


def ssim_of(quality: Floats) -> Floats:
    return 1 - 10 ** (-quality / 10)
