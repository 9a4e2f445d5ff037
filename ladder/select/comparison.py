"""A ladder beside a fixed one, on the same title and for the same audience."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ladder.config.market import FixedLadder, Market
from ladder.config.values import Record, Size
from ladder.quality.ssim import Floats
from ladder.select.candidates import Candidates, decibels, ssim_of
from ladder.select.sizes import box_sides
from ladder.select.viewing import Viewing

if TYPE_CHECKING:
    from ladder.schema import Plan

SAME_SIZE = 0.1  # in the logarithm of pixels


class Service(Record):
    """What a ladder gives the audience, and what that takes. Audio is left out."""

    ssim: float
    """The mean over the viewers. One who stalls counts as 0."""
    traffic_kbps: float
    """The mean over the viewers."""
    storage_mb: float
    stalled: float
    """The share of viewers whose bandwidth is too low for any rung."""
    extrapolated: tuple[str, ...] = ()
    """Which of ssim, traffic_kbps and storage_mb rest on an extrapolated point."""


class Point(Record):
    bitrate_kbps: float
    ssim: float
    share: float
    """Of the viewers."""
    extrapolated: bool


class FixedPoint(Point):
    width: int
    height: int


class Comparison(Record):
    """From the planned figures, also once the rungs are encoded."""

    audience: str
    illustrative: bool
    """Whether the audience is made up."""
    fixed_name: str
    ladder: Service
    fixed: Service
    """The fixed ladder as it stands."""
    fixed_at_equal_quality: Service
    """The fixed ladder's line of quality against bitrate, read at the SSIM of each of this ladder's rungs."""
    fixed_rungs: tuple[FixedPoint, ...]
    """From lowest to highest."""
    equal_quality: dict[str, Point]
    """By rung: its SSIM and share of the viewers, with the bitrate that the fixed ladder's line needs for it."""

    @property
    def traffic_saved(self) -> float:
        """At equal quality, as a share of the fixed ladder's."""
        return 1 - self.ladder.traffic_kbps / self.fixed_at_equal_quality.traffic_kbps

    @property
    def storage_saved(self) -> float:
        return 1 - self.ladder.storage_mb / self.fixed_at_equal_quality.storage_mb


def compare(plan: "Plan", shares: Floats, plain: Candidates, market: Market, viewing: Viewing) -> Comparison:
    """`shares` of the viewers play the rungs. `plain` are the title's encodes at one CRF."""
    fixed = _fixed_points(market.fixed, plain, viewing)
    pairs, seconds = list(zip(plan.rungs, shares.tolist(), strict=True)), plan.source.duration_s
    own = [
        Point(bitrate_kbps=rung.bitrate_kbps, ssim=rung.ssim, share=share, extrapolated=False) for rung, share in pairs
    ]
    equal = {rung.name: _on_line(fixed, plain, rung.ssim, share) for rung, share in pairs}
    return Comparison(
        audience=market.audience.name,
        illustrative=market.audience.illustrative,
        fixed_name=market.fixed.name,
        ladder=_service(own, seconds),
        fixed=_service(fixed, seconds, if_played=("ssim",)),
        fixed_at_equal_quality=_service(list(equal.values()), seconds, ("traffic_kbps",), ("storage_mb",)),
        fixed_rungs=tuple(fixed),
        equal_quality=equal,
    )


def _service(
    points: Sequence[Point], seconds: float, if_played: tuple[str, ...] = (), if_stored: tuple[str, ...] = ()
) -> Service:
    """The figures named are marked if an extrapolated point is played, or is there at all."""
    kbps, ssim, shares = np.array([(point.bitrate_kbps, point.ssim, point.share) for point in points]).T
    stalled, unsure = max(1 - shares.sum(), 0), [point.share for point in points if point.extrapolated]
    return Service(
        ssim=round(shares @ ssim, 6),
        traffic_kbps=round(shares @ kbps + stalled * kbps[0], 2),
        storage_mb=float(f"{kbps.sum() * seconds / 8000:.5g}"),
        stalled=round(stalled, 6),
        extrapolated=(*(if_played if any(unsure) else ()), *(if_stored if unsure else ())),
    )


def _fixed_points(ladder: FixedLadder, plain: Candidates, viewing: Viewing) -> list[FixedPoint]:
    """Nothing is enlarged: the first box that holds the largest size takes it, and larger boxes are left out."""
    short, long = sorted(plain.sizes[-1])
    rungs = sorted(ladder.rungs, key=lambda rung: rung.bitrate)
    factors = (np.array([box_sides(rung.size) for rung in rungs]) / (short, long)).min(1)
    kept = factors <= factors[factors >= 1].min(initial=np.inf)
    kbps = np.array([rung.bitrate for rung in rungs])[kept]
    # The limits may have ruled a size out. The nearest one then stands in for it.
    log_pixels = np.log(short * long * np.minimum(factors[kept], 1) ** 2)
    distances = np.abs(np.subtract.outer(log_pixels, np.log([size.pixels for size in plain.sizes])))
    sizes = [plain.sizes[row] for row in distances.argmin(1)]
    points = []
    for size, rate, share, distance in zip(sizes, kbps, viewing.shares(sizes, kbps), distances.min(1), strict=True):
        log_kbps, quality = _curve(plain, size)
        crf = np.interp(np.log(rate), log_kbps, plain.crfs[::-1])
        is_known = plain.scale.useful[0] <= crf <= plain.scale.useful[1] and log_kbps[0] <= np.log(rate) <= log_kbps[-1]
        points.append(
            FixedPoint(
                width=size.width,
                height=size.height,
                bitrate_kbps=rate,
                ssim=round(float(ssim_of(np.interp(np.log([rate]), log_kbps, quality))[0]), 6),
                share=share,
                extrapolated=not is_known or distance > SAME_SIZE,
            )
        )
    return points


def _on_line(fixed: Sequence[FixedPoint], plain: Candidates, ssim: float, share: float) -> Point:
    """The line runs straight between the fixed rungs, in decibels and the logarithm of bitrate.

    Past an end it runs on beside the hull, so that no saving is claimed there that was not seen at the end.
    """
    line = [point for index, point in enumerate(fixed) if all(point.ssim > lower.ssim for lower in fixed[:index])]
    qualities, log_kbps = decibels(np.array([point.ssim for point in line])), np.log([p.bitrate_kbps for p in line])
    (wanted,) = decibels(np.array([ssim]))
    nearest = float(np.clip(wanted, qualities[0], qualities[-1]))
    beyond = _hull_log_kbps(plain, wanted) - _hull_log_kbps(plain, nearest)
    above = int(np.searchsorted(qualities, nearest))
    return Point(
        bitrate_kbps=max(round(float(np.exp(np.interp(nearest, qualities, log_kbps) + beyond)), 2), 0.01),
        ssim=ssim,
        share=share,
        extrapolated=bool(nearest != wanted)
        or any(point.extrapolated for point in line[max(above - 1, 0) : above + 1]),
    )


def _curve(plain: Candidates, size: Size) -> tuple[Floats, Floats]:
    """The logarithm of bitrate, and SSIM in decibels, both rising."""
    row = plain.sizes.index(size)
    return np.log(plain.kbps[row, ::-1]), decibels(plain.ssim[row, ::-1])


def _hull_log_kbps(plain: Candidates, quality: float) -> float:
    quality = min(quality, decibels(plain.ssim[:, 0]).max())
    curves = (_curve(plain, size) for size in plain.sizes)
    return min(float(np.interp(quality, qualities, log_kbps, right=np.inf)) for log_kbps, qualities in curves)
