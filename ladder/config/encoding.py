"""Settings of the encoder."""

import json
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ladder.config.values import CommaSeparated, Lowercase, Record


def _option_text(value: object) -> object:
    """A YAML value as FFmpeg takes it. A mapping becomes a params string."""
    if isinstance(value, dict):
        return ":".join(f"{key}={_option_text(inner)}" for key, inner in value.items())
    if isinstance(value, bool):
        return str(int(value))
    return str(value) if isinstance(value, int | float) else value


OptionName = Annotated[
    str, Field(pattern=r"^\w[\w-]*$"), BeforeValidator(lambda name: str(name).strip().lstrip("-").removesuffix(":v"))
]
Options = dict[OptionName, Annotated[str, BeforeValidator(_option_text)]]
FromJson = BeforeValidator(lambda value: json.loads(value) if isinstance(value, str) else value)


class EncoderDescription(Record):
    """An FFmpeg encoder that has no plugin."""

    codec: Annotated[str, Lowercase]
    """FFmpeg's name for the encoder."""
    options: Options
    """Its FFmpeg options, in which {crf} stands for the quality number and {preset} for the preset."""
    default_crf: float
    """The quality number that looks like x264's CRF 23. A higher number must give a lower quality."""
    crf_range: Annotated[tuple[float, float], CommaSeparated]
    """Those that look like x264's CRF 16 and 45."""
    crf_step: float = Field(1.0, ge=0.01)
    """The finest change that it obeys."""
    presets: Annotated[tuple[Annotated[str, Lowercase], ...], CommaSeparated] = Field(("default",), min_length=1)
    """The first is the default."""
    peak_options: Options = Field(default_factory=lambda: {"maxrate": "{maxrate}k", "bufsize": "{bufsize}k"})
    """Options that cap the peak, with {maxrate} and {bufsize} in kbit."""
    supports_hdr: bool = False
    """Whether it takes 10 bits."""

    @model_validator(mode="after")
    def _quality_can_be_set(self) -> Self:
        if not any("{crf}" in value for value in self.options.values()):
            raise ValueError("one of its options must hold {crf}")
        if not 0 <= self.crf_range[0] < self.default_crf < self.crf_range[1] <= 255:
            raise ValueError("default_crf must lie inside crf_range, and that within 0 to 255")
        return self


class EncodingOptions(Record):
    """How rungs are encoded."""

    encoder: Annotated[str, Lowercase] = "x264"
    """x264, x265, svtav1, vp9, or a plugin's name."""
    preset: Annotated[str, Lowercase] | None = None
    """The encoder's speed preset. Default: the encoder's own, such as medium."""
    encoder_options: Options = Field(default_factory=dict)
    """More FFmpeg options for the encoder. They apply to probes, encodes and exports alike."""
    custom_encoder: Annotated[EncoderDescription | None, FromJson] = None
    """Describes any other FFmpeg encoder, and makes it the default one. As a flag it takes JSON."""
    rate_control: Annotated[Literal["crf", "two-pass"], Lowercase] = "crf"
    """crf, or two-pass, which meets each rung's planned average bitrate. The peak cap applies to both."""
    peak_ratio: float = Field(2.0, ge=1, le=20)
    """A rung's peak cap over its average bitrate."""
    gop_seconds: float = Field(2.0, ge=0.1, le=20)
    """Time between key frames."""

    @model_validator(mode="after")
    def _custom_encoder_is_the_default(self) -> Self:
        if self.custom_encoder and "encoder" not in self.model_fields_set:
            object.__setattr__(self, "encoder", self.custom_encoder.codec)  # the record is frozen
        return self
