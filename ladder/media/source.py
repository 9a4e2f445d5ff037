"""The source as it is shown, and the one description of how its frames get that way."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from ladder.config.values import Ratio, Record, Size
from ladder.media.colour import Colour, HdrMetadata, StoredColour
from ladder.media.graph import Filter, scale
from ladder.media.shape import EvenSide, Shape
from ladder.media.timing import LONGEST_S, Timing
from ladder.media.tracks import AudioTrack, Track

__all__ = ["AudioTrack", "Colour", "HdrMetadata", "Source"]

SAMPLE_RATE = 48_000
TO_STEREO = [
    Filter("aresample", {"rematrix_maxval": 1}),  # or a loud surround mix would clip
    Filter("aformat", {"sample_fmts": "fltp", "sample_rates": SAMPLE_RATE, "channel_layouts": "stereo"}),
]


class Source(Record):
    """A video as shown: upright, progressive, with square pixels and a constant rate.

    Its frames in that form are the *reference*, which every rung is scaled from and scored against.
    """

    path: str
    sha256: str
    """Of the whole file."""
    stream: int = Field(ge=0)
    codec: str
    """The file's video codec, by FFmpeg's name."""
    bitrate_kbps: float = Field(gt=0)
    """Of the file's video stream."""
    width: EvenSide
    height: EvenSide
    fps: Annotated[Ratio, Field(ge=1, le=240)]
    frames: int = Field(ge=1, le=LONGEST_S * 240)
    duration_s: float = Field(gt=0)
    bit_depth: Literal[8, 10] = 8
    """Of the reference."""
    colour: Colour = Colour()
    """Of the reference, whose range is always limited."""
    stored_colour: StoredColour = StoredColour()
    shape: Shape | None = None
    """Null if the picture is stored as it is shown."""
    timing: Timing = Timing()
    access: Literal["seekable", "sequential", "damaged"] = "sequential"
    """Whether decoding may start at a later key frame, must start at the first, or must also pass over damage."""
    audio: tuple[AudioTrack, ...] = ()
    subtitles: tuple[Track, ...] = ()
    """These are always left out."""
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

    @property
    def hdr(self) -> HdrMetadata | None:
        """What the rungs must carry, if the reference is HDR."""
        return None if self.colour.video_range == "SDR" else self.stored_colour.hdr or HdrMetadata()

    @property
    def start_s(self) -> float:
        """The time of the reference's first frame on the file's clock, which the audio shares."""
        return self.timing.first_s + float(self.timing.skipped / self.fps)

    def identity(self) -> str:
        """All that the reference depends on, for cache keys."""
        return self.model_dump_json(exclude={"path", "decisions", "audio", "subtitles"})

    def input_arguments(self) -> dict[str, str | None]:
        """What the ffmpeg program needs before `-i`, so that the filters get the frames and times that PyAV gives."""
        return {"protocol_whitelist": "file", "noautorotate": None, "reinit_filter:v": "0", "copyts": None}

    def filters(self, wanted: range | None = None, resumed_s: float = 0) -> list[Filter]:
        """From the file's decoded frames to the reference, or to the `wanted` part of it.

        The decoded frames begin `resumed_s` after the file's first. Filters with nothing to do copy nothing.
        """
        shape = self.shape or Shape(stored_width=self.width, stored_height=self.height)
        return [
            scale(shape.stored_width, shape.stored_height, "bicubic"),  # the size may change midway
            *self.timing.filters(self.fps, wanted or range(self.frames), resumed_s),
            *self.stored_colour.filters(self.colour, shape.before_turning(self.size), self.pix_fmt),
            *shape.filters(self.size),
            Filter("setsar", {"sar": 1}),
            Filter("sidedata", {"mode": "delete"}),
        ]

    def audio_filters(self) -> list[Filter]:
        """From a track's decoded frames to 48 kHz stereo that starts and ends with the reference."""
        return [*TO_STEREO, *self.audio_timing()]

    def audio_timing(self) -> list[Filter]:
        start, end = f"{self.start_s:.6f}", f"{self.start_s + self.duration_s:.6f}"
        samples = round(self.duration_s * SAMPLE_RATE)
        return [
            *([] if self.timing.continuous else [Filter("asetpts", {"expr": "STARTPTS+N/SR/TB"})]),
            Filter("atrim", {"start": start, "end": end}),
            Filter("asetpts", {"expr": f"PTS-({start})/TB"}),
            # Silence fills a late start, any gap and an early end.
            Filter("aresample", {"async": 1, "first_pts": 0, "min_hard_comp": 0.02}),
            Filter("apad", {"whole_len": samples}),
            Filter("atrim", {"end_sample": samples}),
            Filter("asetpts", {"expr": "N/SR/TB"}),
        ]
