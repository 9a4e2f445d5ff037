"""From the user's figures to an MSE for each encoded frame."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ladder.errors import InputError
from ladder.estimating.logs import ErrorLog, Measure
from ladder.media.source import Source
from ladder.pairing import SLACK_FRAMES
from ladder.quality.ssim import C2, Floats, to_8_bit_scale

LOWEST_THINNED_FPS = 10
NEARLY_BLANK_SIGMA = 2
WORST_MSE = 255**2


class FrameErrors(NamedTuple):
    mse: Floats
    """On the 8-bit scale."""
    step: Fraction = Fraction(1)
    """Reference frames to each of these."""
    in_place: bool = False
    """Whether each figure is surely of its own frame."""

    def frames(self, source: Source) -> NDArray[np.int64]:
        """The reference frame that each figure is of."""
        return _nearest(np.arange(len(self.mse)) * float(self.step), source.frames)

    def at(self, frames: ArrayLike) -> Floats:
        """The MSE at these reference frames."""
        return self.mse[_nearest(np.asarray(frames) / float(self.step), len(self.mse))]


def _nearest(places: Floats, count: int) -> NDArray[np.int64]:
    return np.asarray(np.minimum(places.round(), count - 1), np.int64)


def as_mse(values: ArrayLike, measure: Measure, bit_depth: int) -> Floats:
    """On the 8-bit scale. An MSE is given in the units of the samples, and a PSNR holds at any depth."""
    figures = np.asarray(values, np.float64)
    mse: Floats = WORST_MSE * 10 ** (-figures / 10) if measure == "psnr" else figures * to_8_bit_scale(bit_depth)
    if mse.max() > WORST_MSE:
        raise InputError(f"an MSE of {figures.max():g} is not possible at {bit_depth} bits")
    return mse


def spread(mse: float, k: Floats) -> FrameErrors:
    """A title's MSE over its frames, evenly but for blank ones, which have the highest k and no error."""
    sigma = np.sqrt(np.maximum(1 / k - C2, 0) / 2) + 1e-3  # of the even texture that has this k
    shares = np.minimum(sigma, NEARLY_BLANK_SIGMA)
    return FrameErrors(mse * shares / shares.mean())


def from_log(log: ErrorLog, source: Source, encode: Source | None) -> FrameErrors:
    """Raises ValueError unless the log covers the title, at a frame rate that can be told."""
    mse = as_mse(log.values, log.measure, source.bit_depth)
    if log.format == "vstats":  # its peak is 255 at any depth
        mse = mse * to_8_bit_scale(source.bit_depth)
    step = min(_steps(source, encode), key=lambda step: abs(source.frames / step - len(mse)))
    if abs(source.frames / step - len(mse)) > SLACK_FRAMES:
        if encode:
            raise ValueError(f"the log lists {len(mse)} frames, but {encode.name} has {encode.frames}")
        raise ValueError(
            f"the log lists {len(mse)} frames, but {source.name} has {source.frames}; "
            "if the encode is whole, give its --fps, --start and --end, or the file with --encoded"
        )
    return FrameErrors(mse, step, in_place=log.format != "vstats")  # which does not tell the order within B-frames


def _steps(source: Source, encode: Source | None) -> list[Fraction]:
    if encode:
        return [source.fps / encode.fps, source.fps / (encode.timing.stored_fps or encode.fps)]
    thinned = map(Fraction, range(2, source.fps // LOWEST_THINNED_FPS + 1))
    return [Fraction(1), source.fps / (source.timing.stored_fps or source.fps), *thinned]
