"""SSIM from MSE: the σ model of Trudeau and Martini (arXiv 2608.02549)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]

WINDOW = 8  # as in FFmpeg's ssim filter
WINDOWS_WANTED = 2500  # enough for k within about 1%
SIGMA_MODEL = 0.5
C2 = (0.03 * 255) ** 2


def k_from_variances(variances: NDArray[Any], peak: float, beta: float = SIGMA_MODEL) -> float:
    """The SSIM lost per unit of MSE, if error spreads over windows in proportion to their variance ** beta."""
    weights = (variances + 1e-6) ** beta
    return float((weights / (2 * variances + (0.03 * peak) ** 2)).sum() / weights.sum())


def sample_windows(luma: NDArray[Any], bit_depth: int = 8) -> Floats:
    """A lattice of a frame's windows on the 8-bit scale, one window to a row."""
    if min(luma.shape) < WINDOW:
        luma = np.pad(luma, [(0, max(0, WINDOW - side)) for side in luma.shape], mode="edge")
    # An odd multiple of 4 puts as many windows across the source's own 8×8 blocks as inside them.
    stride = 4 * (int((luma.size / WINDOWS_WANTED) ** 0.5 / 4) | 1)
    lattice = np.lib.stride_tricks.sliding_window_view(luma, (WINDOW, WINDOW))[::stride, ::stride]
    rows = np.ascontiguousarray(lattice.view(f"V{WINDOW * luma.itemsize}"))  # one item per row copies fastest
    windows = rows.view(luma.dtype).reshape(-1, WINDOW**2).astype(np.float32)
    return windows if bit_depth == 8 else windows * np.float32(to_8_bit_scale(bit_depth) ** 0.5)


def window_variances(windows: Floats) -> Floats:
    sums = np.einsum("ij->i", windows).astype(np.float64)
    squares = np.einsum("ij,ij->i", windows, windows)
    variances: Floats = np.maximum(squares - sums**2 / WINDOW**2, 0) / (WINDOW**2 - 1)
    return variances


def frame_k(luma: NDArray[Any], bit_depth: int = 8) -> float:
    """k of one reference frame. It applies to MSE on the 8-bit scale."""
    return k_from_variances(window_variances(sample_windows(luma, bit_depth)), 255)


def to_8_bit_scale(bit_depth: int) -> float:
    """The factor that brings a squared error or a variance to a peak of 255."""
    return float(255 / (2**bit_depth - 1)) ** 2


def psnr(mse: float) -> float:
    """In dB, from MSE on the 8-bit scale; at most 100, so that it stays finite."""
    return min(100.0, float(10 * np.log10(255**2 / max(mse, 1e-12))))
