"""Measures a few frames of the user's encode exactly."""

from typing import NamedTuple

import av
import numpy as np

from ladder.config.values import Size
from ladder.errors import InputError
from ladder.media.compare import SsimMeter
from ladder.media.graph import Chain, scale
from ladder.media.pictures import luma
from ladder.media.source import Source
from ladder.pairing import equally_long, judge_pairs, paired_frames
from ladder.quality.ssim import Floats, to_8_bit_scale
from ladder.search.work import Work

FRAMES = 12
KERNELS = ("lanczos", "bicubic")  # ours, and ffmpeg's default


class ExactFrames(NamedTuple):
    frames: list[int]
    """Of the reference. The other fields run over these."""
    mse: Floats
    scaling_loss: Floats
    coding_loss: Floats


def measure(source: Source, encode: Source, size: Size, work: Work) -> ExactFrames:
    """The MSE is taken at `size`, which is the encode's or the source's."""
    if not equally_long(source, encode):
        raise InputError(
            f"{encode.name} lasts {encode.duration_s:.2f} s, but {source.name} {source.duration_s:.2f} s; "
            "if it was trimmed, give --start and --end"
        )
    pairs = paired_frames(source, encode, FRAMES, work.workers, work.progress)
    if cause := judge_pairs(pairs).cause:
        raise InputError(f"{encode.name} does not show {source.name} as it is: {cause}")
    references = [pair.reference.frame for pair in pairs]
    decoded = _scaled([pair.encoded.frame for pair in pairs], size, "bicubic")
    # The encoder's input is not to be had, but the downscale that made it lies nearest to its output.
    inputs = min((_scaled(references, size, kernel) for kernel in KERNELS), key=lambda each: _mse(each, decoded).sum())
    before, after = (np.array(list(map(SsimMeter(), frames, references))) for frames in (inputs, decoded))
    mse = _mse(inputs, decoded) * to_8_bit_scale(source.bit_depth)
    return ExactFrames([pair.reference.number for pair in pairs], mse, 1 - before, before - after)


def _scaled(frames: list[av.VideoFrame], size: Size, kernel: str) -> list[av.VideoFrame]:
    return list(Chain([scale(*size, kernel)]).run(frames))


def _mse(firsts: list[av.VideoFrame], seconds: list[av.VideoFrame]) -> Floats:
    differences = (np.subtract(luma(a), luma(b), dtype=np.float32) for a, b in zip(firsts, seconds, strict=True))
    return np.array([np.mean(difference**2) for difference in differences], np.float64)
