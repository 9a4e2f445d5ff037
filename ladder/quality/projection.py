"""Weighted sums of a picture's samples, in coordinates that do not depend on its size."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Basis = Callable[[Floats], Floats]
"""From the positions of the samples along one side, between −1/2 and 1/2, to a row of weights per function."""

SAMPLES_AT_ONCE = 40_000  # a strip stays in the CPU's cache as floats, and is too small for BLAS to start threads


def project(picture: NDArray[Any], basis: Basis, black: float = 0, white: float = 1) -> Floats:
    """[i, j] is the mean of intensity · basis_i(y) · basis_j(x), with intensity 0 at `black` and 1 at `white`."""
    height, width = picture.shape
    precision = np.result_type(picture, np.float32)
    down, across = _weights(basis, height).astype(precision), _weights(basis, width)
    columns = np.zeros((len(down), width), precision)
    rows = max(1, SAMPLES_AT_ONCE // width)
    tops = np.arange(0, height, rows)
    for top, in_use in zip(tops, np.logical_or.reduceat(down != 0, tops, axis=1).T, strict=True):
        strip = picture[top : top + rows].astype(precision)
        strip -= black
        columns[in_use] += down[in_use, top : top + rows] @ strip
    return np.asarray(np.einsum("ix,jx->ij", columns, across) / (picture.size * (white - black)))


@lru_cache(64)
def _weights(basis: Basis, length: int) -> Floats:
    return basis((np.arange(length) + 0.5) / length - 0.5)
