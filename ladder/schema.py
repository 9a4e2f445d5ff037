"""The plan: all that is needed to encode, export and report a ladder."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from ladder.config import Config
from ladder.config.values import Ratio, Record, Size
from ladder.deliver.record import Delivery
from ladder.encoder import find_encoder
from ladder.files import StrPath, write_text
from ladder.geometry import Geometry
from ladder.media.source import Source
from ladder.plan_file import read_plan
from ladder.recipe import Recipe, Zone
from ladder.select.comparison import Comparison


class WorstStretch(Record):
    """The GOP with the lowest SSIM."""

    start_s: float
    end_s: float
    ssim: float

    @classmethod
    def of(cls, gop_seconds: Sequence[float], gop_ssim: Sequence[float]) -> Self:
        worst = gop_ssim.index(min(gop_ssim))
        start = sum(gop_seconds[:worst])
        return cls(start_s=round(start, 3), end_s=round(start + gop_seconds[worst], 3), ssim=gop_ssim[worst])


class Rung(Record):
    """One rendition. Its figures predict the video stream of the whole title."""

    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$")
    encoder: str
    width: int = Field(ge=2)
    height: int = Field(ge=2)
    fps: Ratio
    crf: float = Field(ge=0)
    gop_crf: tuple[float, ...] | None = None
    """A CRF for each GOP, which replaces `crf`."""
    two_pass_kbps: int | None = Field(None, ge=1)
    """An average for two passes to meet, which replaces `crf`."""
    maxrate_kbps: int = Field(ge=1)
    bufsize_kbps: int = Field(ge=1)
    bitrate_kbps: float = Field(gt=0)
    bitrate_interval_kbps: tuple[float, float] | None = None
    """Meant to hold the real bitrate nine times in ten."""
    ssim: float
    ssim_interval: tuple[float, float] | None = None
    """Meant to hold the real SSIM nine times in ten."""
    psnr: float
    """Of luma, from the mean MSE, at the rung's own size."""
    scores: dict[str, float] = Field(default_factory=dict)
    """By other metrics, such as vmaf, if the plan used them."""
    worst: WorstStretch
    gop_kbps: tuple[float, ...]
    gop_ssim: tuple[float, ...]
    geometry: Geometry | None
    """Null only at the source's own size."""
    reason: str
    """Why the rung is there."""

    @property
    def size(self) -> Size:
        return Size(self.width, self.height)


class CurvePoints(Record):
    """One size's predicted whole-title figures, with the peak cap applied."""

    width: int
    height: int
    fps: Ratio
    crf: tuple[float, ...]
    bitrate_kbps: tuple[float, ...]
    ssim: tuple[float, ...]


class ProbeRecord(Record):
    """One trial encode, with the figures of its own frames."""

    width: int
    height: int
    crf: float
    start: int
    frames: int
    bitrate_kbps: float
    ssim: float


class Stats(Record):
    """The work of this run. What came from the cache is not counted."""

    frames_decoded: int
    """Frames of the source."""
    frames_encoded: int
    """By the scan and the probes."""


class Plan(Record):
    format: Literal[1] = 1
    source: Source
    config: Config
    rungs: tuple[Rung, ...] = Field(min_length=1)
    """From lowest to highest."""
    keyframes: tuple[int, ...] = Field(min_length=1)
    """The source frames that start a GOP, in every rung."""
    cuts: tuple[int, ...] = ()
    """The source frames that start a new shot."""
    curves: tuple[CurvePoints, ...] = ()
    probes: tuple[ProbeRecord, ...] = ()
    comparison: Comparison | None = None
    """What the audience gets and what that takes, beside a fixed ladder."""
    notes: tuple[str, ...] = ()
    """What the user should know, such as a target that is out of reach."""
    stats: Stats
    delivery: Delivery | None = None
    """Set once the rungs are encoded. Their figures are then the real ones."""

    @classmethod
    def load(cls, plan: "Self | StrPath") -> Self:
        """A plan from its file. A plan that is already loaded is returned as it is."""
        if isinstance(plan, Plan):
            return plan
        return read_plan(cls, plan)

    def save(self, path: StrPath) -> None:
        write_text(Path(path), self.to_json())

    def to_json(self) -> str:
        return self.model_dump_json(indent=1) + "\n"

    def gops(self) -> list[range]:
        """The source frames of each GOP."""
        return [range(start, stop) for start, stop in pairwise((*self.keyframes, self.source.frames))]

    def recipe(self, rung: Rung) -> Recipe:
        gops = self.gops()
        frame_step = round(self.source.fps / rung.fps)
        longest = -(-max(map(len, gops)) // frame_step) * frame_step
        zones = zip(gops, rung.gop_crf, strict=True) if rung.gop_crf else ()
        return Recipe(
            self.source,
            find_encoder(rung.encoder, self.config),
            self.config,
            rung.size,
            frame_step,
            rung.crf,
            gop_frames=longest,
            keyframes=None if self.keyframes == tuple(range(0, self.source.frames, longest)) else self.keyframes,
            zones=tuple(Zone(gop.start, gop.stop, crf) for gop, crf in zones),
            maxrate_kbps=rung.maxrate_kbps,
            bufsize_kbps=rung.bufsize_kbps,
            two_pass_kbps=rung.two_pass_kbps,
        )
