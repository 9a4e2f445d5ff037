"""What an encoded rung is checked for."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from ladder.config import Config
from ladder.deliver.cellular import CELLULAR_KBPS
from ladder.deliver.figures import StoredVideo
from ladder.deliver.record import Check, Variant
from ladder.deliver.timeline import backlog_bits
from ladder.errors import LadderError
from ladder.schema import Plan, Rung
from ladder.select.ceiling import bitrate_ceiling

BUFFER_TOLERANCE = 1.01  # MP4 frames its packets with a few more bytes than the encoder counts


class ChecksFailed(LadderError):
    """Nothing was delivered. `plans` holds the best attempt, with its figures and checks."""

    def __init__(self, message: str, plans: Sequence[Plan] = ()) -> None:
        super().__init__(message)
        self.plans = plans


class Bound(NamedTuple):
    """A figure with a limit, which another encode may bring it within."""

    name: Literal["max bitrate", "min bitrate", "peak cap", "cellular peak"]
    value: float
    limit: float
    detail: str
    binding: bool = True
    """If not, a breach is only reported."""

    @property
    def holds(self) -> bool:
        return self.value >= self.limit if self.name == "min bitrate" else self.value <= self.limit

    def check(self) -> Check:
        return Check(name=self.name, ok=self.holds, detail=self.detail)


def stream_checks(plan: Plan, real: Rung, video: StoredVideo) -> Iterator[Check]:
    """What no other encode would mend."""
    source = plan.source
    frames = plan.recipe(real).encoded_index(source.frames)
    on_time = sorted(video.seconds) == [frame / real.fps for frame in range(len(video.seconds))]
    detail = f"{len(video.seconds)} of {frames} frames, {'evenly spaced from 0' if on_time else 'at wrong times'}"
    yield Check(name="frames", ok=on_time and len(video.seconds) == frames, detail=detail)

    keys = {seconds for seconds, is_key in zip(video.seconds, video.is_key, strict=True) if is_key}
    problem = None
    if odd := keys ^ {frame / source.fps for frame in plan.keyframes}:
        problem = f"the one at {float(min(odd)):.3f} s is {'not in the plan' if min(odd) in keys else 'missing'}"
    elif not _gops_are_closed(video):
        problem = "a GOP is open: its frames depend on the one before"
    yield Check(name="key frames", ok=not problem, detail=problem or f"{len(keys)} closed GOPs, at the planned times")

    assert real.geometry
    detail = real.geometry.cause or f"normalised MSIQ {real.geometry.msiq_normalised:.1e}"
    yield Check(name="geometry", ok=real.geometry.ok, detail=detail)


def _gops_are_closed(video: StoredVideo) -> bool:
    """No frame is shown before the key frame that it follows in the stream."""
    start = video.seconds[0]
    for seconds, is_key in zip(video.seconds, video.is_key, strict=True):
        start = seconds if is_key else start
        if seconds < start:
            return False
    return True


def bounds(plan: Plan, planned: Rung, real: Rung, video: StoredVideo, cellular: Variant | None) -> Iterator[Bound]:
    config, kbps = plan.config, real.bitrate_kbps
    ceiling = bitrate_ceiling(config, plan.source)
    if ceiling.set_by_user or planned.bitrate_kbps <= ceiling.kbps:  # the plan may have had to pass a default one
        yield Bound(
            "max bitrate", kbps, ceiling.kbps, f"{kbps:.1f} kbit/s against {ceiling.cause}", ceiling.set_by_user
        )
    if config.min_bitrate and not cellular:
        detail = f"{kbps:.1f} kbit/s against min_bitrate ({config.min_bitrate:g} kbit/s)"
        yield Bound("min bitrate", kbps, config.min_bitrate, detail)
    if cellular:
        detail = f"{cellular.peak_kbps:.1f} kbit/s with audio, against {CELLULAR_KBPS}"
        # HLS defines no peak for less than half of its least target duration.
        yield Bound("cellular peak", cellular.peak_kbps, CELLULAR_KBPS, detail, binding=plan.source.duration_s >= 0.5)

    # A correction may tighten the encoder's cap to make it keep the planned one, or lift it with the average.
    maxrate, bufsize = max(planned.maxrate_kbps, real.maxrate_kbps), max(planned.bufsize_kbps, real.bufsize_kbps)
    used = max(backlog_bits(video.sizes, maxrate, real.fps)) / 1000 / bufsize
    detail = f"at {maxrate} kbit/s it needs {used:.0%} of its buffer of {bufsize} kbit"
    set_by_user = config.peak_ratio != Config.model_fields["peak_ratio"].default
    yield Bound("peak cap", used, BUFFER_TOLERANCE, detail, set_by_user or plan.recipe(real).encoder.caps_peak)


def missed_aims(plan: Plan, real: Sequence[Rung]) -> Iterator[str]:
    """Where the real figures miss the target or the steps. Those are aims, for which no rung is encoded again."""
    config, by_name = plan.config, {rung.name: rung for rung in real}
    top = by_name[plan.rungs[-1].name]
    if (target := config.target_parts()) and target[0] == "ssim" and round(top.ssim, 4) < target[1]:
        yield f"{top.name}: its SSIM is {top.ssim:.4f}, under the target of {target[1]:g}"
    for lower, upper in pairwise(by_name[rung.name] for rung in plan.rungs):
        step = round(upper.bitrate_kbps / lower.bitrate_kbps, 2)
        if not (config.min_step or 1) <= step <= (config.max_step or step):
            yield f"{upper.name}: it spends {step:.2f} times as much as {lower.name}, outside the range of steps"
