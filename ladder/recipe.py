"""The one description of an encode, which drives probes, the final encode and exported commands."""

import os
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple, Self

from ladder.config.encoding import EncodingOptions
from ladder.config.values import Size
from ladder.encoder import Encoder
from ladder.errors import InputError
from ladder.files import StrPath
from ladder.media.codecs import merge_options
from ladder.media.graph import Filter, scale
from ladder.media.source import Source

LONE_GOP_KEYINT = 60


class Zone(NamedTuple):
    """Reference frames `start` up to `stop` take this CRF instead of the recipe's."""

    start: int
    stop: int
    crf: float


class Pass(NamedTuple):
    number: int
    stats: str
    """The file that the first pass writes and the second reads. More files may appear beside it."""


def downscale(size: Size) -> Filter:
    return scale(size.width, size.height, "lanczos")


def check_depth(source: Source, encoder: Encoder) -> None:
    if source.bit_depth > 8 and not encoder.supports_hdr:
        raise InputError(
            f"the encoder {encoder.codec} is for 8 bits only; choose another, or leave out keep_hdr and bit_depth"
        )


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
    """In order, and apart."""
    maxrate_kbps: int | None = None
    bufsize_kbps: int | None = None
    buffer_start_kbits: int | None = None
    """How full the cap's buffer is at the first frame. Default: the encoder's own."""
    two_pass_kbps: int | None = None
    """If set, two passes aim at this average, and the CRF is not used."""
    current_pass: Pass | None = None
    mid_title: bool = False
    """Whether the frames are a probe that stands for a later GOP of the title."""
    quick: bool = False
    """Whether the frames are a probe that may take the encoder's short cuts."""

    def __post_init__(self) -> None:
        encoder = self.encoder
        check_depth(self.source, encoder)
        if self.zones and not encoder.supports_zones:
            raise InputError(f"the encoder {encoder.codec} cannot change its CRF from shot to shot")
        if self.two_pass_kbps and not encoder.supports_two_pass:
            raise InputError(f"the encoder {encoder.codec} cannot run two passes")
        if self.two_pass_kbps and self.zones:
            raise InputError("a rung has either two passes or a CRF per shot, not both")

    @property
    def fps(self) -> Fraction:
        return self.source.fps / self.frame_step

    @property
    def preset(self) -> str:
        return self.settings.preset or self.encoder.default_preset

    @property
    def keyint(self) -> int:
        """Encoded frames in the longest GOP."""
        frames = self.gop_frames // self.frame_step
        # A title of one GOP has no interval to keep, and a very short one would put the encoder in another mode.
        return max(frames, LONE_GOP_KEYINT) if self.source.frames <= self.gop_frames else frames

    def encoded_index(self, reference_frame: int) -> int:
        """The first encoded frame at or after this one, and so the count of those before it."""
        return -(-reference_frame // self.frame_step)

    def forced_keyframes(self) -> list[int]:
        """Encoded frames that the encoder must be told to start a GOP with."""
        return sorted({self.encoded_index(frame) for frame in self.keyframes or ()})

    def chunk(self, start: int, stop: int) -> Self:
        """For an encoder that is given only these reference frames, of which the first starts a GOP."""
        keyframes = self.keyframes and tuple(frame - start for frame in self.keyframes if start <= frame < stop)
        zones = tuple(
            Zone(max(zone.start, start) - start, min(zone.stop, stop) - start, zone.crf)
            for zone in self.zones
            if zone.start < stop and zone.stop > start
        )
        return replace(self, keyframes=keyframes, zones=zones)

    def in_pass(self, number: int, stats: StrPath) -> Self:
        """For pass 1 or 2 of a recipe that has `two_pass_kbps`."""
        return replace(self, current_pass=Pass(number, os.fspath(stats)))

    def filters(self) -> list[Filter]:
        """From the reference to the encoder's input."""
        filters = [Filter("framestep", {"step": self.frame_step})] if self.frame_step > 1 else []
        if self.size != self.source.size:
            filters += [downscale(self.size), Filter("setsar", {"sar": 1})]
        return filters

    def crf_changes(self) -> dict[int, float]:
        """The CRF from each of these encoded frames on, in order, starting with frame 0."""
        changes = {0: self.crf}
        for zone in self.zones:
            changes |= {self.encoded_index(zone.start): zone.crf, self.encoded_index(zone.stop): self.crf}
        rounded = [(frame, round(crf, 1)) for frame, crf in changes.items()]
        return dict(rounded[:1] + [change for before, change in pairwise(rounded) if change[1] != before[1]])

    def crf_filter(self, crf: float) -> Filter:
        """Marks a frame to be encoded at this CRF, as a region of interest that covers all of it.

        The encoders' own zones will not do: they leave a zone's first key frame at the quality of the zone before.
        """
        quantiser_range = 51 + 6 * (self.source.bit_depth - 8)
        offset = f"{round((crf - self.crf) * 100)}/{quantiser_range * 100}"
        return Filter("addroi", {"x": 0, "y": 0, "w": "iw", "h": "ih", "qoffset": offset})

    def codec_options(self) -> dict[str, str]:
        tags = {name: str(code) for name, code in self.source.colour.codes().items()}
        mid_title = self.encoder.mid_title_options if self.mid_title else {}
        quick = self.encoder.quick_options(self) if self.quick else {}
        return merge_options(tags, self.encoder.options(self), mid_title, quick, self.settings.encoder_options)

    def peak_options(self) -> dict[str, str]:
        """The peak cap, if there is one, as most FFmpeg encoders take it."""
        if not self.maxrate_kbps:
            return {}
        start = {"rc_init_occupancy": f"{self.buffer_start_kbits}k"} if self.buffer_start_kbits else {}
        return {"maxrate": f"{self.maxrate_kbps}k", "bufsize": f"{self.bufsize_kbps}k"} | start
