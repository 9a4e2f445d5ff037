"""Settings of the encoder."""

from typing import Annotated

from pydantic import Field

from ladder.config.values import Lowercase, Record


class EncodingOptions(Record):
    """How rungs are encoded."""

    encoder: Annotated[str, Lowercase] = "x264"
    """x264, x265, svtav1, vp9, or a plugin's name."""
    preset: Annotated[str, Lowercase] | None = None
    """The encoder's speed preset. Default: the encoder's own, such as medium."""
    encoder_options: dict[str, str] = Field(default_factory=dict)
    """More FFmpeg options for the encoder. They apply to probes, encodes and exports alike."""
    peak_ratio: float = Field(2.0, ge=1, le=20)
    """A rung's peak cap over its average bitrate."""
    gop_seconds: float = Field(2.0, ge=0.1, le=20)
    """Time between key frames."""
