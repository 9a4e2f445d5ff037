"""The real figures of an encoded rung."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from ladder import geometry
from ladder.caching import Arrays
from ladder.deliver.muxing import demuxed
from ladder.errors import LadderError
from ladder.files import write_text
from ladder.quality.calibration import calibrated_mean
from ladder.quality.ssim import Floats, psnr
from ladder.recipe import Recipe
from ladder.schema import Plan, Rung, WorstStretch
from ladder.search.analysis import Analysis
from ladder.workers import Workers

FRAME_TABLE = "frames/{}.csv"
NEIGHBOURS = 3  # measured frames on each side; fewer follow shots better, but leave more bias


@dataclass(frozen=True)
class StoredVideo:
    """A finished file's video, as a player finds it. The lists run over its frames in coding order."""

    seconds: list[Fraction]
    sizes: list[int]
    is_key: list[bool]

    @classmethod
    def read(cls, path: Path, workers: Workers) -> "StoredVideo":
        with av.open(str(path)) as container:
            stream = container.streams.video[0]
            assert stream.time_base
            tick = Fraction(stream.time_base.numerator, stream.time_base.denominator)
            packets = workers.until_stopped(demuxed(stream))
            rows = [((packet.pts or 0) * tick, packet.size, packet.is_keyframe) for packet in packets]
        return cls(*map(list, zip(*rows, strict=True)))

    def shown_sizes(self) -> Floats:
        """In the order of display."""
        return np.array(self.sizes, np.float64)[np.argsort(np.array(self.seconds, np.float64))]


@dataclass(frozen=True)
class Quality:
    mse: Floats
    """For each encoded frame."""
    ssim: Floats
    geometry: geometry.Geometry

    @classmethod
    def of(cls, recipe: Recipe, chunks: Iterable[Arrays], analysis: Analysis) -> "Quality":
        names = "mse", "checked", "ssim", "descriptors"
        parts = [[chunk[name] for name in names] for chunk in chunks]
        if not any(len(checked) for _, checked, _, _ in parts):
            raise LadderError(f"what {recipe.encoder.codec} wrote cannot be decoded")
        mse, checked, exact, descriptors = (
            np.concatenate([a for a in column if len(a)]) for column in zip(*parts, strict=True)
        )
        scaling = analysis.scaling_loss(recipe.size)[:: recipe.frame_step]
        estimates = analysis.k[:: recipe.frame_step] * mse
        ssim = 1 - scaling - _calibrated(estimates, checked, 1 - exact - scaling[checked])
        ssim[checked] = exact
        return cls(mse, np.clip(ssim, 0, 1), geometry.judge(descriptors[:, 0], descriptors[:, 1]))


def _calibrated(estimates: Floats, checked: NDArray[np.int64], losses: Floats) -> Floats:
    """Each frame's k · MSE, scaled by how far it is off at the nearest frames whose loss was measured."""
    stretches = np.split(estimates, (checked[:-1] + checked[1:] + 1) // 2)
    scaled = []
    for number, stretch in enumerate(stretches):
        near = slice(max(number - NEIGHBOURS, 0), number + NEIGHBOURS + 1)
        mean = calibrated_mean(stretch, estimates[checked[near]], losses[near])
        scaled.append(stretch * mean / (stretch.mean() or 1))
    return np.concatenate(scaled)


def real_rung(plan: Plan, rung: Rung, video: StoredVideo, quality: Quality) -> Rung:
    """The rung with what was measured in place of what was predicted."""
    kbps = video.shown_sizes() * float(rung.fps) / 125
    recipe = plan.recipe(rung)
    starts = [recipe.encoded_index(frame) for frame in plan.keyframes[1:]]
    gop_ssim = [round(float(part.mean()), 6) for part in np.split(quality.ssim, starts)]
    figures = {
        "bitrate_kbps": round(float(kbps.mean()), 3),
        "ssim": round(float(quality.ssim.mean()), 6),
        "psnr": round(psnr(quality.mse.mean()), 3),
        "worst": WorstStretch.of([float(len(gop) / plan.source.fps) for gop in plan.gops()], gop_ssim),
        "gop_kbps": tuple(round(float(part.mean()), 1) for part in np.split(kbps, starts)),
        "gop_ssim": tuple(gop_ssim),
        "geometry": quality.geometry,
    }
    return rung.model_copy(update=figures | {"bitrate_interval_kbps": None, "ssim_interval": None, "scores": {}})


def write_frame_table(root: Path, rung: Rung, video: StoredVideo, quality: Quality) -> None:
    frames = enumerate(zip(video.shown_sizes(), quality.mse, quality.ssim, strict=True))
    fps = float(rung.fps)
    rows = (f"{n},{n / fps:.3f},{size:.0f},{psnr(mse):.2f},{ssim:.5f}\n" for n, (size, mse, ssim) in frames)
    write_text(root / FRAME_TABLE.format(rung.name), "frame,time_s,bytes,psnr,ssim\n" + "".join(rows))
