"""A Gaussian process over stretches and cells. Its covariance is a sum of stretch terms times cell terms."""

import numpy as np

from ladder.quality.ssim import Floats
from ladder.search.features import Cells, Stretches

STRETCH_TERMS = ("title", "features", "likeness", "gop", "short", "probe", "this probe")
CELL_TERMS = ("all", "scale", "crf", "bits per pixel", "nearness", "size", "native", "native crf", "cell", "halved")
JITTER = 1e-6
PRIOR_OBSERVATIONS = 4  # how many probes it takes to count as much as the prior, on how erratic a title is


def stretch_terms(one: Stretches, other: Stretches) -> Floats:
    """How alike each pair is, by each of STRETCH_TERMS."""
    products = one.features @ other.features.T
    squares = np.add.outer(np.square(one.features).sum(1), np.square(other.features).sum(1)) - 2 * products
    same_gop = np.equal.outer(one.start, other.start)
    same = same_gop & np.equal.outer(one.length, other.length)
    probed = np.outer(one.probed, other.probed)
    terms = [
        np.ones_like(products),
        products / one.features.shape[1],
        np.exp(-np.sqrt(np.maximum(squares, 0)) / 2),
        same_gop,
        np.outer(one.shortness, other.shortness),
        probed * np.outer(one.context, other.context),
        same * probed,
    ]
    return np.stack(terms)


def own_stretch_terms(stretches: Stretches) -> Floats:
    """The diagonals of `stretch_terms(stretches, stretches)`."""
    return np.column_stack([stretch_terms(*[stretches[i : i + 1]] * 2).ravel() for i in range(len(stretches))])


def cell_terms(one: Cells, other: Cells) -> Floats:
    """How alike each pair is, by each of CELL_TERMS."""
    scales, crfs = np.subtract.outer(one.scale, other.scale), np.subtract.outer(one.coarseness, other.coarseness)
    native, same_size = np.outer(one.native, other.native), scales == 0
    terms = [
        np.ones_like(scales),
        np.outer(one.scale, other.scale),
        np.outer(one.coarseness, other.coarseness),
        np.outer(one.scale - one.coarseness / 2, other.scale - other.coarseness / 2),
        np.exp(-((scales / 0.5) ** 2 + crfs**2) / 2),
        same_size,
        native,
        native * np.exp(-((crfs / 0.7) ** 2) / 2),
        same_size & (crfs == 0),
        np.outer(one.halved, other.halved),
    ]
    return np.stack(terms)


class Process:
    """Conditioned on residuals from the prior's mean, each seen at one stretch and one cell."""

    def __init__(self, variances: Floats, stretches: Stretches, cells: Cells, residuals: Floats) -> None:
        self.variances, self._stretches, self._cells = variances, stretches, cells
        covariance = (stretch_terms(stretches, stretches) * self.by_cells(cells, cells)).sum(0)
        self._whitening = np.linalg.inv(np.linalg.cholesky(covariance + JITTER * np.eye(len(cells))))
        white = self._whitening @ residuals
        self._weights = self._whitening.T @ white
        self.amplitude = float(PRIOR_OBSERVATIONS + white @ white) / (PRIOR_OBSERVATIONS + len(white))
        """This title's variance over the usual title's."""

    def by_cells(self, one: Cells, other: Cells) -> Floats:
        """For each stretch term, what it is multiplied by for each pair of cells."""
        return np.tensordot(self.variances, cell_terms(one, other), 1)

    def mean(self, stretches: Stretches, cells: Cells) -> Floats:
        """For each stretch and each cell."""
        by_stretches = stretch_terms(stretches, self._stretches) * self._weights
        return np.tensordot(by_stretches, self.by_cells(cells, self._cells), ((0, 2), (0, 2)))

    def whitened(self, stretches: Stretches, cells: Cells) -> Floats:
        """For each stretch and each cell, a vector. Two vectors' product is the covariance that has been explained."""
        by_stretches, by_cells = stretch_terms(stretches, self._stretches), self.by_cells(cells, self._cells)
        vectors: Floats = np.einsum("asn,acn->scn", by_stretches, by_cells, optimize=True) @ self._whitening.T
        return vectors

    def sums(self, gops: Stretches, shares: Floats, cells: Cells) -> tuple[Floats, Floats]:
        """For each cell, of the sum over `gops` by its row of `shares`: its whitened vector, and its variance."""
        seen = (shares @ stretch_terms(gops, self._stretches) * self.by_cells(cells, self._cells)).sum(0)
        vectors = seen @ self._whitening.T
        by_stretches = (shares @ stretch_terms(gops, gops) * shares).sum(2)
        before = (by_stretches * self.by_cells(cells, cells).diagonal(axis1=1, axis2=2)).sum(0)
        return vectors, np.maximum(before - np.square(vectors).sum(1), 0)
