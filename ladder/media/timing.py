"""From stored frames and their timestamps to progressive frames at one constant rate."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ladder.config.source import SourceOptions
from ladder.config.values import Ratio, Record
from ladder.errors import InputError
from ladder.media.graph import Filter
from ladder.media.survey import Survey

HIGHEST_FPS = 60
LONGEST_S = 24 * 3600
WHOLE_RATES = [Fraction(rate) for rate in (1, 2, 5, 10, 12, 15, 20, 24, 25, 30, 48, 50, 60, 90, 100, 120, 144, 240)]
USUAL_RATES = WHOLE_RATES + [Fraction(rate * 1000, 1001) for rate in (15, 24, 30, 48, 60, 120, 240)]
ROUNDING_S = 0.0011  # Matroska and FLV keep times in milliseconds

Times = NDArray[np.float64]


class Deinterlacing(Record):
    per: Literal["frame", "field"] = "frame"
    """What becomes one picture."""
    frames: Literal["all", "interlaced"] = "all"
    """All frames, or those that are marked as interlaced."""
    field_order: Literal["auto", "tff", "bff"] = "auto"


class Timing(Record):
    """Which stored frame is shown when."""

    stored_fps: Ratio | None = None
    """The rate at which the stored frames are taken in turn. Null if their timestamps place them."""
    first_s: float = 0.0
    """The time of the first stored frame, on the file's clock."""
    lead_in: bool = False
    """Whether the file starts in the middle of a GOP, with frames before the first that cannot be decoded rightly."""
    continuous: bool = True
    """False if the file's clock jumps, as where two recordings were joined."""
    deinterlacing: Deinterlacing | None = None
    skipped: int = Field(0, ge=0)
    """Frames, at the reference's rate, that are trimmed from the start."""
    held: int = Field(0, ge=0, le=LONGEST_S * 240)
    """The most times that the last frame is repeated to fill the duration."""

    def filters(self, fps: Fraction, wanted: range, resumed_s: float = 0) -> list[Filter]:
        """To the `wanted` reference frames, from stored frames that begin `resumed_s` after the first."""
        if self.stored_fps:
            passed = round(resumed_s * self.stored_fps)
            clock = [_time_base(self.stored_fps), Filter("setpts", {"expr": f"N+{passed}" if passed else "N"})]
        else:
            passed_ticks = f"+round({resumed_s!r}/TB)" if resumed_s else ""
            clock = [Filter("setpts", {"expr": f"PTS-STARTPTS{passed_ticks}"})]
        if self.lead_in:  # some versions of the ffmpeg program pass them on
            clock.insert(0, Filter("trim", {"start": f"{self.first_s - 0.001:.6f}"}))
        if fields := self.deinterlacing:
            options = {"mode": f"send_{fields.per}", "parity": fields.field_order, "deint": fields.frames}
            clock.append(Filter("bwdif", options))
        clock.append(Filter("fps", {"fps": str(fps), "eof_action": "pass"}))
        if self.held:
            clock.append(Filter("tpad", {"stop": self.held, "stop_mode": "clone"}))
        if self.skipped:  # setpts may forget the rate, which encoders need
            clock += [Filter("setpts", {"expr": f"PTS-{self.skipped}"}), Filter("fps", {"fps": str(fps)})]
        return [*clock, Filter("trim", {"start_pts": wanted.start, "end_pts": wanted.stop})]


def _time_base(fps: Fraction) -> Filter:
    return Filter("settb", {"expr": f"{fps.denominator}/{fps.numerator}"})


def decide_deinterlacing(
    marked: bool, stated: str | None, options: SourceOptions, notes: list[str]
) -> Deinterlacing | None:
    """`marked` tells whether frames say that they are interlaced, and `stated` is the header's field order."""
    if options.deinterlace == "off" or (options.deinterlace == "auto" and not marked and not stated):
        return None
    fields = Deinterlacing.model_validate(
        {
            "per": "field" if options.deinterlace == "field" else "frame",
            "frames": "interlaced" if marked and options.deinterlace == "auto" else "all",
            "field_order": options.field_order or (not marked and stated) or "auto",
        }
    )
    notes.append(f"deinterlaced, one picture per {fields.per}")
    return fields


def decide_timing(
    found: Survey, stated: Sequence[Fraction], fields: Deinterlacing | None, options: SourceOptions, notes: list[str]
) -> tuple[Timing, Fraction, int]:
    """The timing, rate and frame count. `stated` are the rates in the headers."""
    times, end = found.times, found.end
    known = times[~np.isnan(times)]
    first = float(known[0]) if len(known) else 0.0
    steps = np.diff(known)
    continuous = bool(steps.min(initial=0) > -1)
    if len(known) < len(times) or not continuous:
        stored_fps: Fraction | None = _typical_rate(steps) if not continuous else [*stated, Fraction(25)][0]
        notes.append(f"timestamps {'are missing' if continuous else 'jump back'}: frames are taken in turn")
    else:
        stored_fps = steady_rate(np.sort(times) - first, end - first, stated)
    if stored_fps:
        duration = float(len(times) / stored_fps)
        last = duration - 1 / stored_fps
    else:
        last = float(times.max()) - first
        duration = max(end - first, last + 1 / float(_typical_rate(steps)))
    if duration > LONGEST_S:
        raise InputError(f"the video lasts {duration / 3600:.0f} hours, and the limit is {LONGEST_S // 3600}")

    natural = (stored_fps or _typical_rate(steps)) * (2 if fields and fields.per == "field" else 1)
    fps = options.fps or max(natural / math.ceil(natural / (HIGHEST_FPS + Fraction(1, 10))), Fraction(1))
    if not stored_fps:
        notes.append(f"variable frame rate, shown at a constant {float(fps):.5g} frames a second")
    elif fps != natural:
        notes.append(f"{float(natural):.5g} frames a second, shown at {float(fps):.5g}")
    whole = max(round(duration * fps), 1)
    kept = _trimmed(whole, fps, options, notes)
    held = 0 if stored_fps and fps == natural else math.ceil((duration - last) * fps) + 2
    lead_in = found.starts_mid_gop and continuous and len(known) == len(times)
    if lead_in:
        notes.append("the file starts in the middle of a GOP: shown from its first key frame")
    timing = Timing(
        stored_fps=stored_fps,
        first_s=first,
        lead_in=lead_in,
        continuous=continuous,
        deinterlacing=fields,
        skipped=kept.start,
        held=held,
    )
    return timing, fps, len(kept)


def steady_rate(times: Times, end: float, stated: Sequence[Fraction]) -> Fraction | None:
    """The rate at which every frame falls within half a frame of its time, if there is one. `times` start at 0."""

    def offsets(rate: Fraction) -> Times:
        return times - np.arange(len(times)) / float(rate)

    def miss(rate: Fraction) -> float:
        return float(np.abs(offsets(rate)).max())

    def fits(rate: Fraction) -> bool:
        return miss(rate) < 0.45 / rate and end - len(times) / rate < 0.5

    plausible = [rate for rate in stated if rate <= 1000]
    exact = [rate for rate in plausible if miss(rate) < ROUNDING_S and fits(rate)]
    if exact and (exact[0] in USUAL_RATES or exact[0].denominator <= 100):
        return exact[0]
    near = sorted(filter(fits, USUAL_RATES), key=lambda rate: np.ptp(offsets(rate))) if len(times) > 1 else []
    if near or exact:
        return [*near, *exact][0]
    if len(times) > 1 and times[-1] > 0:
        mean = Fraction((len(times) - 1) / times[-1]).limit_denominator(1001)
        if mean and miss(mean) < ROUNDING_S and fits(mean):
            return mean
    return None


def _typical_rate(steps: Times) -> Fraction:
    """The rate that most frames keep, or else the lowest usual one that loses few of them."""
    steps = steps[steps > 0]
    if not len(steps):
        return Fraction(25)
    median = np.quantile(steps, 0.5, method="lower")
    rate = 1 / steps[np.abs(steps / median - 1) < 0.1].mean()
    nearest = min(USUAL_RATES, key=lambda usual: abs(usual / rate - 1))
    if abs(nearest / rate - 1) < 0.02:
        return nearest
    brisk = min(1 / np.quantile(steps, 0.25), HIGHEST_FPS)
    return next(usual for usual in WHOLE_RATES if usual >= brisk * 0.98)


def _trimmed(frames: int, fps: Fraction, options: SourceOptions, notes: list[str]) -> range:
    start, stop = (math.ceil(time * fps - 1e-3) for time in (options.start or 0, options.end or LONGEST_S * 2))
    kept = range(frames)[start:stop]
    if not kept:
        raise InputError(f"start and end leave no frame of a video that lasts {float(frames / fps):.2f} s")
    if len(kept) < frames:
        notes.append(f"trimmed to the part from {float(kept.start / fps):.3f} s to {float(kept.stop / fps):.3f} s")
    return kept
