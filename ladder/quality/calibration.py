"""A few exactly measured frames say how far an estimate is off for all the others."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def spread_frames(count: int, wanted: int, phase: float = 0.5) -> list[int]:
    """Which of `count` frames to measure: spread out, and of every place in a group of B-frames.

    Another `phase`, between 0 and 1, gives other frames.
    """
    places = (int((sample + phase) * count / wanted) for sample in range(wanted))
    return sorted(
        {min(count - 1, place - place % 4 + (round(20 * phase) + sample) % 4) for sample, place in enumerate(places)}
    )


def calibrated_mean(estimates: NDArray[Any], sampled: ArrayLike, exact: ArrayLike) -> float:
    """The mean of every frame's estimated loss, given the `sampled` frames' estimates and their `exact` losses.

    Where those frames hold next to no error, as in black, they say nothing, and the estimate stands.
    """
    mean = estimates.mean()
    trust = 0.05 * mean + 1e-9
    return float(mean * (max(np.sum(exact), 0) + trust) / (np.sum(sampled) + trust))


def standard_error(count: int, sampled: NDArray[Any], exact: NDArray[Any]) -> float:
    """Of `calibrated_mean` over `count` frames. Samples are spread evenly, so only the jumps between them count."""
    jumps = np.diff(exact - sampled * exact.sum() / max(sampled.sum(), 1e-12))
    return float(np.sqrt(jumps @ jumps / 2 / max(len(jumps), 1) * (1 / len(exact) - 1 / count)))
