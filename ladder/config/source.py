"""Settings that override what is decided about the source."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ladder.config.values import CropBox, Lowercase, Ratio, Record, Seconds, Whole

Matrix = Literal["bt709", "smpte170m", "bt470bg", "bt2020nc", "smpte240m", "fcc"]
Primaries = Literal["bt709", "bt470m", "bt470bg", "smpte170m", "smpte240m", "film", "bt2020", "smpte431", "smpte432"]
Transfer = Literal[
    "bt709", "bt470m", "bt470bg", "smpte170m", "smpte240m", "iec61966-2-1", "bt2020-10", "smpte2084", "arib-std-b67"
]


def _also_known_as(**names: str) -> BeforeValidator:
    return BeforeValidator(lambda value: names.get(word := str(value).strip().lower().replace("bt.", "bt"), word))


class SourceOptions(Record):
    """How the source is read."""

    stream: int | None = Field(None, ge=0)
    """Index of the video stream in the file. Default: the main one."""
    start: Seconds | None = None
    """Leave out what comes before this time, such as 90 or 1:30."""
    end: Seconds | None = None
    """Leave out what comes from this time on."""
    crop: CropBox | None = None
    """Keep only WIDTH:HEIGHT:X:Y of the picture as shown. Without X and Y, its middle."""
    rotate: Annotated[Literal[0, 90, 180, 270], Whole] | None = None
    """Clockwise turn of the stored picture: 0, 90, 180 or 270. Default: as the file says."""
    mirror: bool | None = None
    """Whether to swap left and right after the turn: yes or no. Default: as the file says."""
    pixel_aspect: Ratio | None = None
    """Shape of the stored pixels, such as 32:27. Default: as the file says."""
    deinterlace: Annotated[
        Literal["auto", "off", "frame", "field"],
        _also_known_as(no="off", false="off", yes="frame", true="frame", on="frame"),
    ] = "auto"
    """auto, off, frame (one picture per frame, whatever the file says) or field (one per field)."""
    field_order: Annotated[Literal["tff", "bff"], Lowercase] | None = None
    """Which field comes first: tff (top) or bff (bottom). Default: as the file says."""
    fps: Annotated[Ratio, Field(ge=1, le=240)] | None = None
    """The constant rate to show the source at; its duration is kept. Default: from its timestamps, at most 60."""
    colour_range: Annotated[Literal["limited", "full"], _also_known_as(tv="limited", pc="full")] | None = None
    """The source's real range: limited or full. Default: as the file says, or limited."""
    colour_matrix: Annotated[Matrix, _also_known_as(bt601="smpte170m", bt2020="bt2020nc")] | None = None
    """The source's real matrix, such as bt709 or bt601. Default: as the file says, or by its size."""
    colour_primaries: Annotated[Primaries, _also_known_as(bt601="smpte170m", p3="smpte432")] | None = None
    """The source's real primaries, such as bt709 or bt2020. Default: as the file says."""
    colour_transfer: (
        Annotated[Transfer, _also_known_as(pq="smpte2084", hlg="arib-std-b67", srgb="iec61966-2-1")] | None
    ) = None
    """The source's real transfer, such as bt709, pq or hlg. Default: as the file says."""
    bit_depth: Annotated[Literal[8, 10], Whole] | None = None
    """Bits a sample in the rungs: 8 or 10. Default: 8, or 10 where HDR is kept."""
    keep_hdr: bool = False
    """Keep HDR10 or HLG, with its metadata, instead of tone-mapping it to BT.709."""
    salvage: bool = False
    """Use what can be decoded of a damaged or incomplete file, instead of refusing it."""

    @model_validator(mode="after")
    def _source_options_agree(self) -> Self:
        if self.end is not None and self.end <= (self.start or 0):
            raise ValueError(f"end ({self.end:g} s) is not after start ({self.start or 0:g} s)")
        if self.keep_hdr and self.bit_depth == 8:
            raise ValueError("keep_hdr needs 10 bits, but bit_depth is 8")
        return self
