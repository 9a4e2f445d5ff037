"""How much of a frame's SSIM lies in its fine detail: a cheap stand-in for the scaling loss."""

import numpy as np

from ladder.quality.ssim import C2, WINDOW, Floats

KEPT = np.array([2, 4, 6])  # of a window's 8 frequencies each way, so a downscale to 1/4, 1/2 and 3/4
FLOOR, BUSYNESS_FLOOR = 1e-4, 0.03  # added before a logarithm

_frequencies = np.arange(KEPT[-1])
_cosines = np.cos(np.outer(np.arange(WINDOW) + 0.5, _frequencies) * np.pi / WINDOW)
_cosines /= np.linalg.norm(_cosines, axis=0)
_DCT = np.kron(_cosines, _cosines)[:, 1:].astype(np.float32)  # without the mean
_highest = np.maximum.outer(_frequencies, _frequencies).ravel()[1:]
_BANDS = (_highest[:, None] < KEPT).astype(np.float32) / (WINDOW**2 - 1)


def fine_detail(windows: Floats, variances: Floats) -> Floats:
    """The SSIM that the windows would lose if they kept only each number of frequencies in KEPT."""
    kept = np.square(windows @ _DCT) @ _BANDS
    weights = 1 / (2 * variances + C2)
    lost: Floats = np.maximum(weights @ variances - weights @ kept, 0) / len(windows)
    return lost


def detail_lost(detail: Floats, scale: float) -> Floats:
    """For rows of `fine_detail`, a figure that rises and falls with the scaling loss at this linear scale."""
    shares = np.array([np.interp(scale * WINDOW, KEPT, band) for band in np.eye(len(KEPT))])
    lost: Floats = np.exp(np.log(detail + FLOOR) @ shares)
    return lost


def busyness(variances: Floats) -> float:
    """Grows like the bits that a fine quantiser needs for windows of these variances."""
    return float(np.log1p(variances.astype(np.float32) / 2).mean())
