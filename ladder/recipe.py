"""The one description of an encode, which drives probes, the final encode and exported commands."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from ladder.config.encoding import EncodingOptions
from ladder.config.values import Size
from ladder.encoder import Encoder
from ladder.media.graph import Filter, scale
from ladder.media.source import Source


class Zone(NamedTuple):
    """Reference frames `start` up to `stop` take this CRF instead of the recipe's."""

    start: int
    stop: int
    crf: float


def downscale(size: Size) -> Filter:
    return scale(size.width, size.height, "lanczos")


@dataclass(frozen=True)
class Recipe:
    source: Source
    encoder: Encoder
    settings: EncodingOptions
    size: Size
    frame_step: int
    """One reference frame in this many is encoded."""
    crf: float
    gop_frames: int
    """Reference frames in the longest GOP."""
    keyframes: tuple[int, ...] | None = None
    """The reference frames that start a GOP, if they are not simply `gop_frames` apart."""
    zones: tuple[Zone, ...] = ()
    maxrate_kbps: int | None = None
    bufsize_kbps: int | None = None
    two_pass_kbps: int | None = None
    """If set, two passes aim at this average, and the CRF is not used."""

    @property
    def fps(self) -> Fraction:
        return self.source.fps / self.frame_step

    @property
    def preset(self) -> str:
        return self.settings.preset or self.encoder.default_preset

    @property
    def keyint(self) -> int:
        """Encoded frames in the longest GOP."""
        return self.gop_frames // self.frame_step

    def filters(self) -> list[Filter]:
        """From the reference to the encoder's input."""
        filters = [Filter("framestep", {"step": self.frame_step})] if self.frame_step > 1 else []
        if self.size != self.source.size:
            filters += [downscale(self.size), Filter("setsar", {"sar": 1})]
        return filters

    def codec_options(self) -> dict[str, str]:
        return self.encoder.options(self) | self.settings.encoder_options
