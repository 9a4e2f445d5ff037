"""Carries a few probes' results to every GOP, size and CRF of a title."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ladder.config.values import Size
from ladder.encoder import Encoder
from ladder.quality.ssim import Floats
from ladder.search.features import LOSS_FLOOR, Cells, Stretches, standardised
from ladder.search.prior import Expectation, Prior
from ladder.search.probe import Outcome
from ladder.search.process import CELL_TERMS, STRETCH_TERMS, Process, probe_noise
from ladder.search.title import Title
from ladder.select.curve import Curve

CRF_KNOTS = 26
USUAL_NOISE, LEAST_NOISE = 0.025**2, 0.015**2
SCALED_DOUBT, NATIVE_DOUBT = 0.04, 0.1  # at its own size, much depends on how the source was compressed
MOST_GOPS_SUMMED = 240  # a longer title's uncertainty is judged from this many

# Variance that is added for an encoder or a preset which the prior was not fitted for.
UNFAMILIAR = {
    ("title", "all"): 0.15,
    ("title", "scale"): 0.03,
    ("title", "crf"): 0.03,
    ("title", "nearness"): 0.004,
    ("features", "all"): 0.02,
    ("features", "crf"): 0.004,
    ("likeness", "all"): 0.006,
    ("short", "all"): 0.03,
    ("short", "crf"): 0.004,
    ("short", "scale"): 0.004,
    ("this probe", "all"): 0.002,
}
# Per halving of the frame rate. CRF gives each frame that is left more bits.
HALVED_RATE, HALVED_LOSS = -0.2, -0.1
HALVED = {("title", "halved"): 0.02, ("likeness", "halved"): 0.004}


class Spread(NamedTuple):
    """Standard deviations of a rung's whole-title figures."""

    log_kbps: float
    ssim: float


class Sums(NamedTuple):
    """Rungs' whole-title figures, as sums over GOPs of the logarithms that one process models."""

    process: Process
    gops: Stretches
    shares: Floats
    """A row for each rung: how far its figure moves when a GOP's logarithm does."""
    cells: Cells
    mix: Floats | None = None
    """If set, what is in doubt is not each rung's figure but each row of this matrix times all of them."""

    def variances(self) -> Floats:
        covariance = self.process.sums(self.gops, self.shares, self.cells)[1]
        mix = np.eye(len(covariance)) if self.mix is None else self.mix
        variances: Floats = np.maximum((mix @ covariance * mix).sum(1), 0)
        return variances


class Model:
    """The prior's mean, corrected by one Gaussian process for bytes and one for coding loss."""

    def __init__(self, title: Title, prior: Prior, outcomes: Sequence[Outcome]) -> None:
        self.title, self.outcomes, self._prior = title, outcomes, prior
        self._gops = self.stretches(title.scan.gops, probed=False)
        seen = self.stretches([outcome.probe.frames for outcome in outcomes], probed=True)
        cells = title.cells([(outcome.probe.size, outcome.probe.crf) for outcome in outcomes])
        results = [(outcome.bytes_per_frame, outcome.coding_loss, outcome.mse * outcome.k) for outcome in outcomes]
        rate, loss, estimate = np.array(results).reshape(-1, 3).T
        self._means = (prior.rate, HALVED_RATE), (prior.loss, HALVED_LOSS)
        ratios = np.log(rate / seen.scan_bytes), np.log((loss + LOSS_FLOOR) / seen.scan_loss)
        variances = self._variances(prior.rate), _with_noise(self._variances(prior.loss), outcomes, seen)
        self.rate, self.loss = (
            Process(table, seen, cells, ratio - _expected(*mean, seen, cells).diagonal())
            for table, mean, ratio in zip(variances, self._means, ratios, strict=True)
        )
        calibrations = np.log((loss + LOSS_FLOOR) / (estimate + LOSS_FLOOR))
        self._calibration = Process(self.loss.variances, seen, cells, calibrations)

    def stretches(self, ranges: Sequence[range], probed: bool) -> Stretches:
        raw = self.title.stretches(ranges, probed)
        return replace(
            raw, features=standardised(raw.features, self._prior.feature_centres, self._prior.feature_scales)
        )

    def log_bytes(self, stretches: Stretches, cells: Cells) -> Floats:
        """Per source frame, for each stretch and each cell."""
        ratio = _expected(*self._means[0], stretches, cells) + self.rate.mean(stretches, cells)
        log_bytes: Floats = ratio + np.log(stretches.scan_bytes)[:, None]
        return log_bytes

    def _floored_loss(self, stretches: Stretches, cells: Cells) -> Floats:
        ratio = _expected(*self._means[1], stretches, cells) + self.loss.mean(stretches, cells)
        loss: Floats = np.exp(ratio) * stretches.scan_loss[:, None]
        return loss

    def curve(self, size: Size) -> Curve:
        title, gops = self.title, self._gops
        crfs = crf_knots(title.encoder)
        cells = title.cells([(size, crf) for crf in crfs])
        floored = self._floored_loss(gops, cells)
        estimate = floored / np.exp(self._calibration.mean(gops, cells))
        mse = _unfloored(estimate) / title.by_gop(title.analysis.k)[:, None]
        return title.curve(size, crfs, np.exp(self.log_bytes(gops, cells)), _unfloored(floored), mse)

    def sums(self, rungs: Sequence[tuple[Size, float]]) -> tuple[Sums, Sums]:
        """The logarithm of bitrate, and SSIM."""
        gops, cells = self._gops[:: -(-len(self._gops) // MOST_GOPS_SUMMED)], self.title.cells(rungs)
        weights = gops.length / gops.length.sum()
        rates, losses = np.exp(self.log_bytes(gops, cells)).T * weights, self._floored_loss(gops, cells).T * weights
        return Sums(self.rate, gops, rates / rates.sum(1, keepdims=True), cells), Sums(self.loss, gops, losses, cells)

    def size_doubts(self) -> Floats:
        """See `Candidates.doubts`."""
        source = self.title.source.size
        return np.array([NATIVE_DOUBT if size == source else SCALED_DOUBT for size in self.title.frame_steps])

    def spreads(self, rungs: Sequence[tuple[Size, float]]) -> list[Spread]:
        return [Spread(*pair) for pair in np.sqrt([sums.variances() for sums in self.sums(rungs)]).T.tolist()]

    def _variances(self, expectation: Expectation) -> Floats:
        unfamiliar = {} if self.title.is_like(self._prior) else UNFAMILIAR
        return np.add(expectation.variances, variance_table(HALVED) + variance_table(unfamiliar))


def variance_table(variances: Mapping[tuple[str, str], float]) -> Floats:
    """From variances by the names of their stretch term and cell term."""
    table = np.zeros((len(STRETCH_TERMS), len(CELL_TERMS)))
    for (stretch_term, cell_term), variance in variances.items():
        table[STRETCH_TERMS.index(stretch_term), CELL_TERMS.index(cell_term)] = variance
    return table


def crf_knots(encoder: Encoder) -> Floats:
    """Evenly spread, and wherever the encoder's scale bends."""
    bends = [crf for crf, _ in encoder.equivalent_crfs]
    return np.union1d(np.linspace(*encoder.crf_limits, CRF_KNOTS).round(4), bends)


def _with_noise(variances: Floats, outcomes: Sequence[Outcome], seen: Stretches) -> Floats:
    """How far a few exact frames can be trusted differs tenfold between titles, and each probe's own frames tell."""
    errors = np.array([outcome.calibration_error / (outcome.coding_loss + LOSS_FLOOR) for outcome in outcomes])
    noises = np.minimum(errors, 0.1) ** 2 / probe_noise(np.square(seen.shortness))
    row = variances[STRETCH_TERMS.index("this probe")]
    row *= (np.append(noises, USUAL_NOISE).mean() + LEAST_NOISE) / row.sum()
    return variances


def _expected(expectation: Expectation, when_halved: float, stretches: Stretches, cells: Cells) -> Floats:
    means: Floats = stretches.basis() @ np.array(expectation.weights) @ cells.basis().T + when_halved * cells.halved
    return means


def _unfloored(floored: Floats) -> Floats:
    """Takes LOSS_FLOOR off again, and stays above 0."""
    loss: Floats = np.maximum(floored - LOSS_FLOOR, floored / 100)
    return loss
