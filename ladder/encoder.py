"""What an encoder plugin provides."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from ladder import registry
from ladder.config.encoding import EncodingOptions
from ladder.errors import InputError, suggestion
from ladder.media.error_meters import ErrorMeter, SideDataMeter

if TYPE_CHECKING:
    from ladder.recipe import Recipe


class Encoder(ABC):
    """Register a subclass under the entry point group `ladder.encoders`."""

    codec: str
    """FFmpeg's name for the encoder."""
    presets: tuple[str, ...]
    default_preset: str
    default_crf: float
    """At full size, this gives the default top rung."""
    crf_range: tuple[float, float]
    """The useful range, which the search stays in unless told otherwise."""
    crf_limits: tuple[float, float]
    """What the encoder accepts."""
    crf_step: float = 1.0
    """The finest change of CRF that it obeys."""
    crf_per_doubling: float = 6.0
    """About how far CRF falls to double the bitrate of ordinary content."""
    rung_suffix: str = ""
    """Ends its rungs' names, so that several codecs can share a folder."""

    @abstractmethod
    def options(self, recipe: "Recipe") -> dict[str, str]:
        """FFmpeg options for this recipe, valid for PyAV and for the ffmpeg program alike."""

    def error_meter(self, recipe: "Recipe") -> ErrorMeter:
        """How each frame's MSE is learnt."""
        return SideDataMeter()

    def version(self) -> str:
        """Changes whenever the encoder's output might, for cache keys."""
        return self.codec


def find_encoder(name: str, options: EncodingOptions) -> Encoder:
    encoder: Encoder = registry.load("encoder", name)
    if options.preset and options.preset not in encoder.presets:
        raise InputError(f"preset: {name} has no {options.preset!r}; {suggestion(options.preset, encoder.presets)}")
    return encoder
