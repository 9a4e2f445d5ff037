"""Settings of the audio and of the packaged stream."""

from typing import Annotated

from pydantic import BeforeValidator, Field, field_validator

from ladder.config.values import CommaSeparated, Kbps, Lowercase, Record

AUDIO_WORDS = ("auto", "all", "none")

YesOrNo = BeforeValidator(lambda value: ("auto" if value else "none") if isinstance(value, bool) else value)
AudioChoice = Annotated[str, Field(pattern=r"^[a-z0-9-]{1,35}$"), Lowercase, YesOrNo]


class DeliveryOptions(Record):
    """How rungs are packaged."""

    audio: Annotated[tuple[AudioChoice, ...], CommaSeparated, Field(min_length=1, max_length=32)] | None = None
    """Audio tracks to deliver: all, none, or stream indices and languages such as 2,fr. Default: the main one."""
    audio_bitrate: Kbps = Field(128, ge=32, le=320)
    """Of each stereo AAC track, in kbit/s."""
    segment_seconds: float = Field(6.0, ge=0.1, le=60)
    """Length of an HLS or DASH segment, which holds whole GOPs."""
    cellular: bool = False
    """Package one variant that peaks at or under 192 kbit/s with its audio, as Apple asks."""

    @field_validator("audio")
    @classmethod
    def _words_stand_alone(cls, choices: tuple[str, ...] | None) -> tuple[str, ...] | None:
        for word in AUDIO_WORDS:
            if choices and len(choices) > 1 and word in choices:
                raise ValueError(f"{word} cannot be listed with other choices")
        return choices
