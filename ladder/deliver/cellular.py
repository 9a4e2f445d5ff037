"""The variant that Apple asks for on cellular networks."""

from ladder.deliver.rate import with_rate_scaled
from ladder.schema import Plan, Rung
from ladder.select.sizes import frame_steps

CELLULAR_KBPS = 192
AUDIO_KBPS = 48
# With a full buffer spent in one 6 s segment, and the audio and the segments' own boxes, this just fits.
VIDEO_KBPS, MAXRATE_KBPS, BUFSIZE_KBITS = 85, 110, 150
STEP = 1.5  # it stays at least this far below the lowest rung
NAME = "cellular"


def cellular_rung(plan: Plan) -> Rung:
    """A rung below the plan's lowest, at the smallest size allowed."""
    lowest = plan.rungs[0]
    kbps, size, fps = min(VIDEO_KBPS, lowest.bitrate_kbps / STEP), lowest.size, lowest.fps
    smallest, step = next(iter(frame_steps(plan.source.size, plan.source.fps, plan.config).items()))
    if smallest < size and not any(frame % step for frame in plan.keyframes):
        size, fps = smallest, plan.source.fps / step
    # At one CRF, bitrate goes about with the pixels to this power.
    shrinking = 1 if lowest.two_pass_kbps else (size.pixels / lowest.size.pixels) ** 0.7
    return with_rate_scaled(plan, lowest, kbps / (lowest.bitrate_kbps * shrinking)).model_copy(
        update={
            **size._asdict(),
            "name": NAME,
            "fps": fps,
            "bitrate_kbps": kbps,
            "maxrate_kbps": min(lowest.maxrate_kbps, MAXRATE_KBPS),
            "bufsize_kbps": min(lowest.bufsize_kbps, BUFSIZE_KBITS),
            "reason": f"peaks at or under {CELLULAR_KBPS} kbit/s with its audio, for cellular networks",
        }
    )
