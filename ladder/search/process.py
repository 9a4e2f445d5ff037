"""A Gaussian process over stretches and cells. Its covariance is a sum of stretch terms times cell terms."""

import numpy as np

from ladder.quality.ssim import Floats
from ladder.search.features import Cells, Stretches

STRETCH_TERMS = (
    "title",
    "features",
    "kind",
    "likeness",
    "gop",
    "opening",
    "short",
    "short features",
    "probes",
    "this probe",
)
CELL_TERMS = (
    "all",
    "scale",
    "crf",
    "bits per pixel",
    "region",
    "nearness",
    "size",
    "native",
    "native crf",
    "cell",
    "halved",
    "grain",
)
JITTER = 1e-6
# A title may differ from the usual one more or less than most do, and so may its GOPs from each other.
WITHIN_TITLE = np.isin(STRETCH_TERMS, ("likeness", "gop", "opening", "this probe"))
LOG_AMPLITUDES, LOG_AMPLITUDE_SPREAD = np.linspace(-1.6, 2.4, 6), 0.8


def stretch_terms(one: Stretches, other: Stretches) -> Floats:
    """How alike each pair is, by each of STRETCH_TERMS."""
    products = one.features @ other.features.T
    squares = np.add.outer(np.square(one.features).sum(1), np.square(other.features).sum(1)) - 2 * products
    same_gop = np.equal.outer(one.start, other.start)
    same = same_gop & np.equal.outer(one.length, other.length)
    short, features = np.outer(one.shortness, other.shortness), products / one.features.shape[1]
    terms = [
        np.ones_like(products),
        features,
        np.exp(-squares / 18),
        np.exp(-np.sqrt(np.maximum(squares, 0)) / 2),
        same_gop,
        np.outer(one.start == 0, other.start == 0),  # it starts on the source's key frame, and says less of the rest
        short,
        short * features,
        np.outer(one.probed * one.context, other.probed * other.context),
        same * np.outer(one.probed, other.probed) * probe_noise(short),
    ]
    return np.stack(terms)


def probe_noise(shortness_squared: Floats) -> Floats:
    """A head has fewer exact frames than a whole GOP."""
    return 0.4 + 0.5 * shortness_squared


def own_stretch_terms(stretches: Stretches) -> Floats:
    """The diagonals of `stretch_terms(stretches, stretches)`."""
    return np.column_stack([stretch_terms(*[stretches[i : i + 1]] * 2).ravel() for i in range(len(stretches))])


def cell_terms(one: Cells, other: Cells) -> Floats:
    """How alike each pair is, by each of CELL_TERMS."""
    scales, crfs = np.subtract.outer(one.scale, other.scale), np.subtract.outer(one.coarseness, other.coarseness)
    native, same_size = np.outer(one.native, other.native), scales == 0
    nearness = np.exp(-((scales / 0.5) ** 2 + crfs**2) / 2)
    terms = [
        np.ones_like(scales),
        np.outer(one.scale, other.scale),
        np.outer(one.coarseness, other.coarseness),
        np.outer(one.scale - one.coarseness / 2, other.scale - other.coarseness / 2),
        nearness**0.25,
        nearness,
        same_size,
        native,
        native * np.exp(-((crfs / 0.7) ** 2) / 2),
        same_size & (crfs == 0),
        np.outer(one.halved, other.halved),
        np.outer(_keeps_grain(one), _keeps_grain(other)) * nearness,
    ]
    return np.stack(terms)


def _keeps_grain(cells: Cells) -> Floats:
    """Large sizes at low CRFs start to code grain, and bitrate can then rise out of all proportion."""
    return np.square(np.clip(cells.scale - cells.coarseness / 2 - 0.3, 0, 1.3))


class Process:
    """Conditioned on residuals from the prior's mean, each seen at one stretch and one cell."""

    def __init__(self, variances: Floats, stretches: Stretches, cells: Cells, residuals: Floats) -> None:
        self.variances, self._stretches, self._cells = variances, stretches, cells
        terms, jitter = stretch_terms(stretches, stretches) * self.by_cells(cells, cells), JITTER * np.eye(len(cells))
        amplitudes = _amplitudes(terms[~WITHIN_TITLE].sum(0), terms[WITHIN_TITLE].sum(0) + jitter, residuals)
        self.variances = variances * amplitudes[:, None]
        self._whitening = np.linalg.inv(np.linalg.cholesky(np.tensordot(amplitudes, terms, 1) + jitter))
        self._weights = self._whitening.T @ (self._whitening @ residuals)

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
        """Of each cell's sum over `gops` by its row of `shares`: the whitened vectors, and the covariance matrix."""
        seen = (shares @ stretch_terms(gops, self._stretches) * self.by_cells(cells, self._cells)).sum(0)
        vectors = seen @ self._whitening.T
        before = (shares @ stretch_terms(gops, gops) @ shares.T * self.by_cells(cells, cells)).sum(0)
        return vectors, before - vectors @ vectors.T


def _amplitudes(between: Floats, within: Floats, residuals: Floats) -> Floats:
    """For each stretch term, this title's variance over the usual title's, as its probes suggest."""
    whitening = np.linalg.inv(np.linalg.cholesky(within))
    # In this basis both covariances are diagonal, so every pair of amplitudes is cheap to try.
    ratios, basis = np.linalg.eigh(whitening @ between @ whitening.T)
    logs = np.array(np.meshgrid(LOG_AMPLITUDES, LOG_AMPLITUDES)).reshape(2, -1)
    variances = np.outer(np.exp(logs[0]), np.maximum(ratios, 0)) + np.exp(logs[1])[:, None]
    misfit = (np.square(basis.T @ whitening @ residuals) / variances + np.log(variances)).sum(1)
    misfit += np.square(logs / LOG_AMPLITUDE_SPREAD).sum(0)
    belief = np.exp((misfit.min() - misfit) / 2)
    of_title, of_gops = np.exp(logs) @ belief / belief.sum()
    return np.array([of_gops if is_within else of_title for is_within in WITHIN_TITLE])
