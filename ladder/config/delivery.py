"""Settings of the packaged stream."""

from pydantic import Field

from ladder.config.values import Kbps, Record


class DeliveryOptions(Record):
    """How rungs are packaged."""

    segment_seconds: float = Field(6.0, ge=0.1, le=60)
    """Length of an HLS or DASH segment, which holds whole GOPs."""
    audio_bitrate: Kbps = Field(128, ge=32, le=320)
    """Of each stereo AAC track, in kbit/s."""
    cellular: bool = False
    """Deliver one variant that peaks at or under 192 kbit/s with its audio, as Apple asks."""
