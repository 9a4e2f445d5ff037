"""The variant that Apple asks for on cellular networks."""

from ladder.deliver.rate import with_rate_scaled
from ladder.schema import Plan, Rung
from ladder.select.sizes import frame_steps

CELLULAR_KBPS = 192
AUDIO_KBPS = 48
# With a full buffer spent in one 6 s segment, and the audio and the segments' own boxes, this just fits.
VIDEO_KBPS, MAXRATE_KBPS, BUFSIZE_KBITS = 85, 110, 150
DISTINCT_STEP = 1.3


def cellular_rung(plan: Plan) -> Rung:
    """A new rung below the lowest. If that one is nearly as low, it is changed to serve, and keeps its name."""
    lowest = rung = plan.rungs[0]
    if lowest.bitrate_kbps > VIDEO_KBPS:
        rung = with_rate_scaled(plan, lowest, VIDEO_KBPS / lowest.bitrate_kbps)
    caps = {"maxrate_kbps": min(rung.maxrate_kbps, MAXRATE_KBPS), "bufsize_kbps": min(rung.bufsize_kbps, BUFSIZE_KBITS)}
    rung = rung.model_copy(update=caps)
    if lowest.bitrate_kbps < DISTINCT_STEP * VIDEO_KBPS:
        return rung
    size, step = next(iter(frame_steps(plan.source.size, plan.source.fps, plan.config).items()))
    if size < lowest.size and not any(frame % step for frame in plan.keyframes):
        # At one CRF, bitrate goes about with the pixels to this power.
        spent = lowest.bitrate_kbps * (size.pixels / lowest.size.pixels) ** 0.7
        rung = rung if rung.two_pass_kbps else with_rate_scaled(plan, lowest, VIDEO_KBPS / spent)
        rung = rung.model_copy(update=caps | size._asdict() | {"fps": plan.source.fps / step})
    name = f"cellular{plan.recipe(rung).encoder.rung_suffix}"
    reason = f"peaks at or under {CELLULAR_KBPS} kbit/s with its audio, for cellular networks"
    return rung.model_copy(update={"name": name, "bitrate_kbps": VIDEO_KBPS, "reason": reason})
