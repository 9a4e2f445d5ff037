"""What an encoder plugin provides."""

import os
from abc import ABC, abstractmethod
from bisect import bisect
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

import av

from ladder import registry
from ladder.config.encoding import EncoderDescription, EncodingOptions
from ladder.errors import InputError, suggestion
from ladder.media.codecs import fingerprint, option_names
from ladder.media.error_meters import DecodingMeter, ErrorMeter

if TYPE_CHECKING:
    from ladder.recipe import Recipe

# The plan would not describe the encode if the user set these.
RESERVED_OPTIONS = frozenset({"b", "bufsize", "crf", "g", "keyint_min", "maxrate", "preset", "qp", "sc_threshold"})


class Encoder(ABC):
    """Register a subclass under the entry point group `ladder.encoders`. All threads share one instance."""

    codec: str
    """FFmpeg's name for the encoder."""
    presets: tuple[str, ...]
    default_preset: str
    default_crf: float
    """At full size, this gives the default top rung. It looks like x264's CRF 23."""
    crf_range: tuple[float, float]
    """The useful range, which the search stays in unless told otherwise. It looks like x264's 16 to 45."""
    crf_limits: tuple[float, float]
    """What the encoder accepts."""
    crf_step: float = 1.0
    """The finest change of CRF that it obeys."""
    equivalent_crfs: tuple[tuple[float, float], ...] = ()
    """Rising pairs of its own CRF and x264's of like quality, if `crf_range` and `default_crf` say too little."""
    rung_suffix: str = ""
    """Ends its rungs' names, so that several codecs can share a folder."""
    codec_tag: str | None = None
    """The MP4 sample entry, if FFmpeg's default will not do."""
    reserved_options: frozenset[str] = frozenset()
    """Its own names for what the plan decides, which `encoder_options` may not hold."""
    caps_peak: bool = False
    """Whether the peak cap is a guarantee, not a hint."""
    supports_hdr: bool = False
    """Whether it takes a 10-bit reference."""
    supports_two_pass: bool = False
    """Whether `options` obeys `Recipe.two_pass_kbps` and `Recipe.current_pass`."""
    supports_zones: bool = False
    """Whether it adds a frame's region-of-interest offset to the CRF, as H.264 and HEVC encoders count it."""

    sees_next_gop: bool = False
    """Whether a GOP's bits depend on the frames after it. A probe of a whole GOP then shows it some of those."""
    warm_up_frames: int = 0
    """Flat frames that a probe sends first, for an encoder that treats the start of a stream differently."""
    mid_title_options: Mapping[str, str] = MappingProxyType({})
    """More options that make a probe's first key frame as good as one in the middle of a title."""
    environment: Mapping[str, str] = MappingProxyType({})
    """Variables that its library reads. They are set when it is found, unless the user has set them."""

    @abstractmethod
    def options(self, recipe: "Recipe") -> dict[str, str]:
        """FFmpeg options for this recipe, valid for PyAV and for the ffmpeg program alike."""

    def quick_options(self, recipe: "Recipe") -> dict[str, str]:
        """More options that make a probe cheaper and barely change its result. A prior learns what they do change."""
        return {}

    def single_thread_options(self) -> dict[str, str]:
        """More options for encodes in this process, if FFmpeg's thread count does not hold it to one core."""
        return {}

    def error_meter(self, recipe: "Recipe") -> ErrorMeter:
        """How each frame's MSE is learnt."""
        return DecodingMeter()

    def version(self) -> str:
        """Changes whenever the encoder's output might, for cache keys."""
        return fingerprint(self.codec, *self.single_thread_options().items())

    def x264_crf(self, crf: float) -> float:
        """The CRF at which x264 gives like quality."""
        return _along(self._equivalents(), crf)

    def own_crf(self, x264_crf: float) -> float:
        """The inverse of `x264_crf`, neither rounded nor held within the limits."""
        return _along([(other, own) for own, other in self._equivalents()], x264_crf)

    def _equivalents(self) -> Sequence[tuple[float, float]]:
        return self.equivalent_crfs or ((self.crf_range[0], 16), (self.default_crf, 23), (self.crf_range[1], 45))


def _along(points: Sequence[tuple[float, float]], x: float) -> float:
    """Straight lines through the points, which go on past both ends."""
    after = bisect(points, (x,), 1, len(points) - 1)
    (x0, y0), (x1, y1) = points[after - 1 : after + 1]
    return y0 + (x - x0) * (y1 - y0) / (x1 - x0)


class DescribedEncoder(Encoder):
    """The encoder of a `custom_encoder` setting."""

    def __init__(self, description: EncoderDescription) -> None:
        self._description = description
        self.codec, self.rung_suffix = description.codec, f"-{description.codec}"
        self.presets, self.default_preset = description.presets, description.presets[0]
        self.default_crf, self.crf_step = description.default_crf, description.crf_step
        self.crf_range = self.crf_limits = description.crf_range
        self.supports_hdr = description.supports_hdr
        self.reserved_options = frozenset(name for name, value in description.options.items() if "{crf}" in value)
        try:
            codec = av.Codec(self.codec, "w")
        except ValueError as error:
            raise InputError(f"custom_encoder: PyAV's FFmpeg has no encoder {self.codec!r}") from error
        if codec.type != "video":
            raise InputError(f"custom_encoder: {self.codec} is not a video encoder")
        self.codec_tag = "hvc1" if codec.canonical_name == "hevc" else None

    def options(self, recipe: "Recipe") -> dict[str, str]:
        options = {"g": str(recipe.keyint)} | self._description.options
        if recipe.maxrate_kbps:
            options |= self._description.peak_options
        values = {
            "{crf}": f"{round(recipe.crf / self.crf_step) * self.crf_step:g}",
            "{preset}": recipe.preset,
            "{maxrate}": str(recipe.maxrate_kbps),
            "{bufsize}": str(recipe.bufsize_kbps),
        }
        for placeholder, value in values.items():
            options = {name: text.replace(placeholder, value) for name, text in options.items()}
        return options

    def version(self) -> str:
        # A trial encode would need the user's options, and a driver's version is not to be had.
        return f"PyAV {av.__version__} FFmpeg {av.ffmpeg_version_info} {self._description.model_dump_json()}"


def find_encoder(name: str, options: EncodingOptions) -> Encoder:
    """The encoder of that name, if it can obey the settings."""
    custom = options.custom_encoder
    encoder: Encoder
    encoder = DescribedEncoder(custom) if custom and custom.codec == name else registry.load("encoder", name, Encoder)
    if options.preset and options.preset not in encoder.presets:
        raise InputError(f"preset: {name} has no {options.preset!r}; {suggestion(options.preset, encoder.presets)}")
    if options.rate_control == "two-pass" and not encoder.supports_two_pass:
        raise InputError(f"rate_control: {name} cannot run two passes; use crf")
    if reserved := option_names(options.encoder_options) & (RESERVED_OPTIONS | encoder.reserved_options):
        raise InputError(
            f"encoder_options: the plan decides {', '.join(sorted(reserved))}; "
            "use the settings preset, target, gop_seconds, peak_ratio and rate_control"
        )
    for variable, value in encoder.environment.items():
        os.environ.setdefault(variable, value)
    return encoder
