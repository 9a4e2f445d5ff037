"""Settings of per-shot encoding."""

from pydantic import Field

from ladder.config.values import Record


class ShotOptions(Record):
    """How rungs follow the shots."""

    per_shot: bool = False
    """Put key frames on cuts and where they cost least, and give each shot of a rung its own CRF."""
    max_gop_seconds: float | None = Field(None, ge=0.1, le=25)
    """With per_shot, the longest time between key frames. Default: 1.25 times gop_seconds, and at most a segment."""
    max_crf_rise: float = Field(3.0, ge=0, le=8)
    """With per_shot, how far above its rung's CRF a shot's may be. 0 keeps one CRF, and only moves the key frames."""
