"""Whether an encode kept the picture's geometry."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from ladder.config.values import Record
from ladder.media.pictures import luma
from ladder.quality import msiq, registration
from ladder.quality.projection import Floats, project

CODE = 1 / 219  # one step of 8-bit luma
MOMENTS = msiq.ORDER + 1
PEDESTAL = 16 * CODE * project(np.ones((256, 256)), msiq.powers)
"""The moments of a faint even light. With it, black has a shape, and noise in the dark cannot outweigh the picture."""

SHAPE_LIMIT = 0.0125  # rungs are rounded to within 1%
MSIQ_LIMIT = 5e-3
WORST_CODING_NOISE = 12 * CODE  # in thumbnails, of 160×90 at CRF 51
LEAST_VISIBLE = 0.3 * CODE
SHIFT_LIMIT = 0.004
CONVINCING = 0.8  # the share of a difference that a cause must explain; coding noise reaches 0.6 by chance

TURNS: dict[str, Callable[[Floats], Floats]] = {
    "mirrored": lambda frames: frames[:, :, ::-1],
    "flipped top to bottom": lambda frames: frames[:, ::-1],
    "turned upside down": lambda frames: frames[:, ::-1, ::-1],
    "turned a quarter anticlockwise": lambda frames: np.rot90(frames, 1, (1, 2)),
    "turned a quarter clockwise": lambda frames: np.rot90(frames, -1, (1, 2)),
}


class Geometry(Record):
    """An encode's geometry against its source's, over a few frames."""

    msiq_rmse: float
    """As in the paper: the median over the frames that are not black. It grows as a picture darkens."""
    msiq_w: float
    msiq_normalised: float = 0.0
    """MSIQ_RMSE with brightness and the frame's shape taken out."""
    shape_error: float = 0.0
    """The encode's width over height, as a fraction more than the source's."""
    ok: bool
    cause: str | None = None
    """What is wrong, if anything is."""


class Described(NamedTuple):
    """Descriptors taken apart. Each field runs over the frames."""

    sizes: Floats
    moments: Floats
    thumbnails: Floats

    @classmethod
    def of(cls, descriptors: Sequence[Floats] | Floats) -> "Described":
        rows = np.asarray(descriptors, np.float64)
        sizes, moments, thumbnails = np.split(rows, [2, 2 + MOMENTS**2], axis=1)
        cells = registration.CELLS
        return cls(sizes, moments.reshape(-1, MOMENTS, MOMENTS), thumbnails.reshape(-1, cells, cells))

    @property
    def aspect(self) -> float:
        return float(self.sizes[0, 0] / self.sizes[0, 1])

    @property
    def contrast(self) -> float:
        return float(self.thumbnails.std(axis=(1, 2)).mean())


def describe(frame: av.VideoFrame) -> Floats:
    """All that `judge` needs of a square-pixel, limited-range frame, in a vector whose length never varies."""
    return describe_luma(luma(frame), frame.format.components[0].bits)


def describe_luma(samples: NDArray[Any], bit_depth: int = 8) -> Floats:
    step = 2 ** (bit_depth - 8)
    sums = project(samples, _basis, 16 * step, 235 * step)
    return np.concatenate([samples.shape[::-1], sums[:MOMENTS, :MOMENTS].ravel(), sums[MOMENTS:, MOMENTS:].ravel()])


def _basis(positions: Floats) -> Floats:
    return np.vstack([msiq.powers(positions), registration.cells(positions)])


def difference(reference: Floats, encode: Floats) -> float:
    """How unlike two frames look, whatever their sizes and brightness, given their descriptors."""
    return registration.mismatch(*(Described.of([descriptor]).thumbnails for descriptor in (reference, encode)))


def judge(references: Sequence[Floats] | Floats, encodes: Sequence[Floats] | Floats) -> Geometry:
    """The verdict on one or more frames of an encode, given the descriptors of the same frames of its reference."""
    reference, encode = Described.of(references), Described.of(encodes)
    pairs = list(zip(reference.moments, encode.moments, strict=True))
    lit = [
        (msiq.invariants(first, reference.aspect), msiq.invariants(second, encode.aspect))
        for first, second in pairs
        if min(first[0, 0], second[0, 0]) > CODE / 2
    ]
    rmse, weighted = np.median([(msiq.msiq_rmse(*pair), msiq.msiq_w(*pair)) for pair in lit] or [(0, 0)], axis=0)
    normalised = np.mean([msiq.msiq_rmse(*(_steady(side, reference.aspect) for side in pair)) for pair in pairs])
    shape_error = encode.aspect / reference.aspect - 1
    cause = _cause(reference, encode, shape_error, float(normalised))
    return Geometry(
        msiq_rmse=rmse, msiq_w=weighted, msiq_normalised=normalised, shape_error=shape_error, ok=not cause, cause=cause
    )


def _steady(moments: Floats, aspect: float) -> Floats:
    lit = moments if moments[0, 0] > 0 else 0  # some files hold levels below black
    return msiq.normalised(msiq.invariants(lit + PEDESTAL, aspect))


def _cause(reference: Described, encode: Described, shape_error: float, normalised: float) -> str | None:
    """Heavy compression moves MSIQ as far as a slight tilt does, so a small difference must be explained to count."""
    pixel = 1 / min(reference.sizes.min(), encode.sizes.min())
    apart = registration.mismatch(reference.thumbnails, encode.thumbnails)
    visible = apart > LEAST_VISIBLE
    left, turn = min(
        (registration.mismatch(turned(reference.thumbnails), encode.thumbnails), name) for name, turned in TURNS.items()
    )
    if visible and left**2 + LEAST_VISIBLE**2 < (1 - CONVINCING) * apart**2:
        return f"the picture is {turn}"
    if abs(shape_error) > max(SHAPE_LIMIT, pixel):
        excess, way = (shape_error, "wide") if shape_error > 0 else (1 / (1 + shape_error) - 1, "tall")
        return f"the frame is {excess:.1%} too {way} for the source's shape: stretched, cropped or padded"
    if visible:
        shift, explained = registration.fit_warp(reference.thumbnails, encode.thumbnails)
        if explained > CONVINCING and shift > max(SHIFT_LIMIT, pixel):
            return f"the picture has moved by {shift:.1%} of the frame: tilted, sheared, squeezed, zoomed or shifted"
    elif encode.contrast < LEAST_VISIBLE and reference.contrast > WORST_CODING_NOISE:
        return "the picture is blank"
    if normalised > MSIQ_LIMIT and apart > WORST_CODING_NOISE:
        return f"the picture is deformed or is another one: normalised MSIQ {normalised:.3f} is over {MSIQ_LIMIT}"
    return None
