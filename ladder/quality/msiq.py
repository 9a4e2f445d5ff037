"""MSIQ (Bedratyuk, arXiv 2605.17588): moments that uniform scaling leaves alone, so that any two sizes compare."""

from math import comb

import numpy as np

from ladder.quality.projection import Floats

ORDER = 4
POWERS = np.arange(ORDER + 1)
P, Q = np.array([(p, order - p) for order in range(2, ORDER + 1) for p in range(order + 1)]).T
WEIGHTS = (1 / (1 + P + Q)) / (1 / (1 + P + Q)).sum()
BINOMIALS = np.array([[comb(n, k) for k in POWERS] for n in POWERS])


def powers(positions: Floats) -> Floats:
    """The basis that projects a picture to its moments."""
    return np.asarray(positions ** POWERS[:, None])


def invariants(moments: Floats, aspect: float) -> Floats:
    """The paper's twelve ν_pq, for a picture that is shown `aspect` times as wide as high. It must not be black."""
    mass = moments[0, 0]
    central = _shift(moments[1, 0] / mass) @ moments @ _shift(moments[0, 1] / mass).T
    return np.asarray(central[P, Q] * aspect ** ((Q - P) / 2) / mass ** (1 + (P + Q) / 2))


def _shift(centre: float) -> Floats:
    """Takes moments about 0 to moments about `centre`."""
    return np.asarray(BINOMIALS * (-centre) ** np.maximum(POWERS[:, None] - POWERS, 0))


def normalised(invariants: Floats) -> Floats:
    """ν_pq / (ν_20 + ν_02)^((p+q)/2), which brightness leaves alone too."""
    return np.asarray(invariants / (invariants[0] + invariants[2]) ** ((P + Q) / 2))


def msiq_rmse(first: Floats, second: Floats) -> float:
    return float(np.sqrt(np.mean((first - second) ** 2)))


def msiq_w(first: Floats, second: Floats) -> float:
    return float(np.sqrt(WEIGHTS @ (first - second) ** 2))
