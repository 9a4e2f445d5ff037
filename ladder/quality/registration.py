"""How far one set of thumbnails has moved against another. Arrays are (frame, row, column)."""

from typing import NamedTuple

import numpy as np

from ladder.quality.projection import Floats

CELLS = 28
CENTRES = (np.arange(CELLS) + 1) / (CELLS + 1) - 0.5
INNER = np.s_[:, 2:-2, 2:-2]  # what moves in from outside the frame is unknown
MOST_STEPS = 8
TINY = 1e-12


def cells(positions: Floats) -> Floats:
    """The basis that projects a picture to its thumbnail. Overlapping cells keep it smooth enough to differentiate."""
    reach = max(2 / (CELLS + 1), 1 / len(positions))
    weights = np.maximum(1 - ((positions - CENTRES[:, None]) / reach) ** 2, 0) ** 3
    return np.asarray(weights / weights.mean(axis=1, keepdims=True))


class Warp(NamedTuple):
    shift: float
    """How far the picture's edges moved: the root mean square, as a fraction of the frame."""
    explained: float
    """The share of the thumbnails' squared difference that the movement accounts for."""


def mismatch(reference: Floats, other: Floats) -> float:
    """The root mean square difference that is left once each frame's brightness and contrast are matched."""
    return float(np.sqrt(np.mean(_without_levels(other, reference) ** 2)))


def fit_warp(reference: Floats, other: Floats) -> Warp:
    """The one affine movement that best takes every frame of `reference` to `other`, by Lucas and Kanade's method."""
    target = other[INNER]
    terms = np.stack(np.broadcast_arrays(1.0, CENTRES[:, None], CENTRES))
    offsets = np.zeros((2, CELLS, CELLS))
    moved = reference
    left = at_first = mismatch(moved[INNER], target)
    for _ in range(MOST_STEPS):
        slopes = np.array(np.gradient((moved + other) / 2, axis=(1, 2)))
        effects = [_without_levels((slope * term)[INNER], target).ravel() for slope in slopes for term in terms]
        wanted = _without_levels(target - moved[INNER], target).ravel()
        step = np.linalg.lstsq(np.transpose(effects), wanted, rcond=1e-3)[0]
        offsets += np.tensordot(step.reshape(2, -1), terms, 1)
        moved = _resampled(reference, np.indices((CELLS, CELLS)) + offsets)
        before, left = left, mismatch(moved[INNER], target)
        if left >= 0.9 * before:
            break
    across_edges = np.einsum("afyx,ayx->fyx", slopes, offsets)[INNER]
    cells_moved = np.sqrt(np.sum(across_edges**2) / (np.sum((slopes**2).sum(axis=0)[INNER]) + TINY))
    return Warp(float(cells_moved) / (CELLS + 1), 1 - (left**2 + TINY) / (at_first**2 + TINY))


def _resampled(thumbnails: Floats, places: Floats) -> Floats:
    """Values at fractional (row, column) places, by Lanczos interpolation."""
    distances = np.clip(places, 0, CELLS - 1)[..., None] - np.arange(CELLS)
    weights = np.sinc(distances) * np.sinc(distances / 3) * (abs(distances) < 3)
    down, across = weights / weights.sum(axis=-1, keepdims=True)
    return np.asarray(np.einsum("fyxj,yxj->fyx", np.tensordot(thumbnails, down, (1, 2)).transpose(0, 2, 3, 1), across))


def _without_levels(values: Floats, picture: Floats) -> Floats:
    """What no gain and offset of `picture` can account for, frame by frame."""
    values, picture = (array - array.mean(axis=(1, 2), keepdims=True) for array in (values, picture))
    gain = np.sum(values * picture, axis=(1, 2)) / (np.sum(picture**2, axis=(1, 2)) + TINY)
    return np.asarray(values - gain[:, None, None] * picture)
