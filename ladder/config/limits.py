"""Settings that bound the ladder."""

import re
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from ladder.config.values import CommaSeparated, Kbps, Lowercase, Ratio, Record, SizeName


def _target(value: object) -> str:
    if isinstance(value, dict) and len(value) == 1:
        value = "{}={}".format(*next(iter(value.items())))
    match = re.fullmatch(r"([a-z][\w-]*) *[=:] *(\d*\.?\d+)", str(value).strip().lower())
    if not match:
        raise ValueError(f"{value!r} is not a target; write it as ssim=0.98, vmaf=95 or crf=23")
    if match[1] == "ssim" and not 0 < float(match[2]) < 1:
        raise ValueError(f"an SSIM target lies between 0 and 1, and {match[2]} does not")
    return f"{match[1]}={float(match[2]):g}"


class Limits(Record):
    """What the ladder may hold."""

    target: Annotated[str, BeforeValidator(_target)] | None = None
    """Quality of the top rung: ssim=0.98, vmaf=95 or crf=23. Default: the encoder's usual CRF at full size."""
    metric: Annotated[str, Lowercase] = "ssim"
    """What sizes and rungs are chosen by: ssim, vmaf, or a plugin's name."""
    min_bitrate: Kbps | None = None
    """No rung averages less, in kbit/s. Default: the ladder reaches down to about 145."""
    max_bitrate: Kbps | None = None
    """No rung averages more, in kbit/s. Default: 8M up to 1080p, 20M above, and twice the source's bitrate."""
    rungs: int | None = Field(None, ge=1, le=30)
    """How many rungs to make. Default: as many as the steps need."""
    max_rungs: int | None = Field(None, ge=1, le=30)
    """The most rungs to make."""
    min_step: float | None = Field(None, ge=1.05, le=100)
    """Least ratio of a rung's bitrate to that of the one below. Default: 1.5, unless the rung count needs less."""
    max_step: float | None = Field(None, ge=1.05, le=100)
    """Greatest such ratio. Default: 2, unless the rung count needs more."""
    sizes: Annotated[tuple[SizeName, ...], CommaSeparated, Field(min_length=1, max_length=16)] | None = None
    """The sizes allowed, each a box such as 720p or 1280x720. Default: the source's size and the usual ones below."""
    force_sizes: Annotated[tuple[SizeName, ...], CommaSeparated, Field(max_length=16)] = ()
    """Sizes that get a rung even if they are off the hull."""
    max_size: SizeName | None = None
    """The box that every rung fits in."""
    max_fps: Annotated[Ratio, Field(ge=1)] | None = None
    """Highest frame rate. A faster source is divided by a whole number."""
    min_crf: float | None = Field(None, ge=0, le=255)
    """Lowest CRF. Default: the encoder's useful range."""
    max_crf: float | None = Field(None, ge=0, le=255)
    """Highest CRF. Default: the encoder's useful range."""

    @model_validator(mode="after")
    def _ranges_are_in_order(self) -> Self:
        pairs = ("min_bitrate", "max_bitrate"), ("min_step", "max_step"), ("min_crf", "max_crf"), ("rungs", "max_rungs")
        for low_name, high_name in pairs:
            low, high = getattr(self, low_name), getattr(self, high_name)
            if low is not None and high is not None and low > high:
                raise ValueError(f"{low_name} ({low:g}) is above {high_name} ({high:g})")
        return self

    def target_parts(self) -> tuple[str, float] | None:
        """The target's measure and value."""
        measure, _, value = (self.target or "").partition("=")
        return (measure, float(value)) if value else None
