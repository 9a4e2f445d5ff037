"""SSIM from MSE: the σ model of Trudeau and Martini (arXiv 2608.02549)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

WINDOW = 8  # as in FFmpeg's ssim filter
WINDOWS_WANTED = 2500  # enough for k within about 1%
SIGMA_MODEL = 0.5


def k_from_variances(variances: NDArray[Any], peak: float, beta: float = SIGMA_MODEL) -> float:
    """The SSIM lost per unit of MSE, if error spreads over windows in proportion to their variance ** beta."""
    weights = (variances + 1e-6) ** beta
    return float((weights / (2 * variances + (0.03 * peak) ** 2)).sum() / weights.sum())


def frame_k(luma: NDArray[Any], bit_depth: int = 8) -> float:
    """k of one reference frame, from a lattice of its windows. It applies to MSE on the 8-bit scale."""
    height, width = luma.shape
    if min(height, width) < WINDOW:
        variances = np.atleast_1d(luma.var())
    else:
        # An odd multiple of 4 puts as many windows across the source's own 8×8 blocks as inside them.
        stride = 4 * (int((height * width / WINDOWS_WANTED) ** 0.5 / 4) | 1)
        lattice = np.lib.stride_tricks.sliding_window_view(luma, (WINDOW, WINDOW))[::stride, ::stride]
        rows = np.ascontiguousarray(lattice.view(f"V{WINDOW * luma.itemsize}"))  # one item per row copies fastest
        windows = rows.view(luma.dtype).reshape(-1, WINDOW**2).astype(np.float32)
        sums = np.einsum("ij->i", windows).astype(np.float64)
        squares = np.einsum("ij,ij->i", windows, windows)
        variances = np.maximum(squares - sums**2 / WINDOW**2, 0) / (WINDOW**2 - 1)
    return k_from_variances(variances * to_8_bit_scale(bit_depth), 255)


def to_8_bit_scale(bit_depth: int) -> float:
    """The factor that brings a squared error or a variance to a peak of 255."""
    return float(255 / (2**bit_depth - 1)) ** 2


def psnr(mse: float) -> float:
    """In dB, from MSE on the 8-bit scale; at most 100, so that it stays finite."""
    return min(100.0, float(10 * np.log10(255**2 / max(mse, 1e-12))))
