"""The source as it is shown, and the one description of how its frames get that way."""

from pathlib import Path

from pydantic import Field

from ladder.config.values import Ratio, Record, Size
from ladder.media.graph import Filter


class Colour(Record):
    """The reference's colour tags, by FFmpeg's names. The range is always limited."""

    matrix: str = "bt709"
    primaries: str = "bt709"
    transfer: str = "bt709"


class Source(Record):
    """A video as shown: upright, progressive, with square pixels and a constant rate.

    Its frames in that form are the *reference*, which every rung is scaled from and scored against.
    """

    path: str
    sha256: str
    """Of the whole file."""
    stream: int
    codec: str
    """The file's video codec, by FFmpeg's name."""
    bitrate_kbps: float
    """Of the file's video stream."""
    width: int = Field(ge=2)
    height: int = Field(ge=2)
    fps: Ratio
    frames: int = Field(ge=1)
    duration_s: float
    bit_depth: int = 8
    """Of the reference."""
    colour: Colour = Colour()
    decisions: tuple[str, ...] = ()
    """What was decided about the file, in words."""

    @property
    def size(self) -> Size:
        return Size(self.width, self.height)

    @property
    def pix_fmt(self) -> str:
        return "yuv420p" if self.bit_depth == 8 else "yuv420p10le"

    @property
    def name(self) -> str:
        return Path(self.path).name

    def identity(self) -> str:
        """All that the reference depends on, for cache keys."""
        return self.model_dump_json(exclude={"path", "decisions"})

    def filters(self) -> list[Filter]:
        """From the file's decoded frames to the reference."""
        return [Filter("format", {"pix_fmts": self.pix_fmt})]
