"""Carries a metric's few scored frames to every GOP, size and CRF, with the predicted SSIM as a guide.

What is modelled is the logarithm of the *shortfall*: how far a score is below the best, as a share of its scale.
SSIM's loss says how that changes within a GOP. It says much less about how GOPs differ, so each GOP's usual loss is
mostly taken out again. The weights were fitted for VMAF and x264, and are only a first guess: the probes correct them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ladder.config.limits import Limits
from ladder.config.values import Size
from ladder.quality.ssim import Floats
from ladder.search.grid import Grid
from ladder.search.model import MOST_GOPS_SUMMED, Model, Sums, variance_table
from ladder.search.probe import Outcome
from ladder.search.process import Process
from ladder.search.title import Title
from ladder.select.candidates import Candidates
from ladder.select.curve import Curve

SHORTFALL_FLOOR, LOSS_FLOOR = 0.12, 0.002  # added before the logarithms
LEVEL, BY_LOSS, BY_USUAL_LOSS, BY_SCALE, BY_COARSENESS = -0.85, 0.35, -0.2, -0.48, 0.285
USUAL_X264_CRF = 33
VARIANCES = {
    ("title", "all"): 0.04,
    ("title", "scale"): 0.01,
    ("title", "crf"): 0.025,
    ("title", "nearness"): 0.004,
    ("title", "native"): 0.002,
    ("title", "halved"): 0.004,
    ("features", "all"): 0.003,
    ("likeness", "all"): 0.004,
    ("likeness", "nearness"): 0.003,
    ("gop", "all"): 0.001,
    ("opening", "all"): 0.006,
    ("short", "all"): 0.0005,
    ("this probe", "all"): 0.002,
}
# Doubts, as shares of the scale, that count as much as `design.RATE_UNIT`.
TARGET_UNIT, HULL_UNIT = 0.0008, 0.003
UNTRIED_MARGIN = 0.1  # a guess across sizes has been 0.06 off
SATURATED = 0.99


def with_scores(model: Model | Grid, curves: list[Curve]) -> list[Curve]:
    """The curves, with a table for each of the title's metrics."""
    for name in model.title.metrics:
        if isinstance(model, Grid):
            curves = _scored_grid(model.title, name, curves, model.outcomes)
        else:
            curves = _ScoreModel(model, name, curves).curves
    return curves


def wary_of_unscored(candidates: Candidates, title: Title, outcomes: Sequence[Outcome]) -> Candidates:
    """A target moves to a size that no scored probe has tried only if the tried ones fall far short."""
    tried = {outcome.probe.size for outcome in outcomes if outcome.scored}
    untried = np.array([[bool(tried) and size not in tried] for size in candidates.sizes])
    lowered = {
        name: candidates.scores[name] - untried * UNTRIED_MARGIN * (metric.best - metric.worst)
        for name, metric in title.metrics.items()
    }
    return replace(candidates, scores={**candidates.scores, **lowered})


def score_doubts(
    model: Model, curves: list[Curve], limits: Limits, rungs: Sequence[tuple[Size, float]]
) -> list[tuple[Sums, float]]:
    """What probes should settle for these limits: the top rung's score for a target, and every rung's for a hull."""
    measure, _ = limits.target_parts() or ("crf", 0)
    return [
        (sums, unit)
        for name, wanted, unit in ((measure, rungs[-1:], TARGET_UNIT), (limits.metric, rungs, HULL_UNIT))
        if name in model.title.metrics
        for sums in _ScoreModel(model, name, curves).sums(wanted)
    ]


class _Guess:
    """The log shortfall that SSIM leads one to expect, and how far the scored probes are from it."""

    def __init__(self, title: Title, name: str, curves: Sequence[Curve]) -> None:
        self._title, self._name, self._metric = title, name, title.metrics[name]
        self._usual = np.log(1 - curves[-1].at(title.encoder.own_crf(USUAL_X264_CRF)).ssim + LOSS_FLOOR)
        self._starts = [gop.start for gop in title.scan.gops]

    def of(self, size: Size, crfs: Sequence[float], losses: Floats) -> Floats:
        """A row for each GOP, and a column for each of `crfs`."""
        coarseness = self._title.cells([(size, crf) for crf in crfs]).coarseness
        by_cell = BY_SCALE * np.log(size.pixels / self._title.source.size.pixels) / 2 + BY_COARSENESS * coarseness
        guess: Floats = LEVEL + BY_LOSS * np.log(losses + LOSS_FLOOR) + BY_USUAL_LOSS * self._usual + by_cell
        return guess

    def residual(self, outcome: Outcome) -> float:
        assert outcome.scored
        size, crf, frames = outcome.probe
        gop = np.searchsorted(self._starts, frames.start)
        shortfall = max(1 - self._metric.share(outcome.scored.scores[self._name]), 0) + SHORTFALL_FLOOR
        return float(np.log(shortfall) - self.of(size, [crf], np.array(outcome.scored.ssim_loss))[gop, 0])

    def applied(self, curve: Curve, residuals: Floats) -> Curve:
        guess = self.of(curve.size, curve.crfs.tolist(), 1 - curve.at(curve.crfs).ssim)
        shortfall = np.clip(np.exp(guess + residuals) - SHORTFALL_FLOOR, 0, 1)
        scores = self._metric.best - shortfall * (self._metric.best - self._metric.worst)
        return replace(curve, scores={**curve.scores, self._name: scores})


def _scored_grid(title: Title, name: str, curves: Sequence[Curve], outcomes: Sequence[Outcome]) -> list[Curve]:
    """For an exhaustive search, whose outcomes run over sizes, GOPs and CRFs in that order."""
    guess, crfs = _Guess(title, name, curves), sorted({outcome.probe.crf for outcome in outcomes})
    tables = np.reshape([guess.residual(outcome) for outcome in outcomes], (len(curves), -1, len(crfs)))
    return [
        guess.applied(curve, np.array([np.interp(curve.crfs, crfs, row) for row in table]))
        for curve, table in zip(curves, tables, strict=True)
    ]


class _ScoreModel:
    """The guess, corrected by a Gaussian process."""

    def __init__(self, model: Model, name: str, curves: Sequence[Curve]) -> None:
        title = model.title
        self._model, self._name = model, name
        self._gops = model.stretches(title.scan.gops, probed=False)
        guess, outcomes = _Guess(title, name, curves), [outcome for outcome in model.outcomes if outcome.scored]
        # A score that is clipped at the best says only that the CRF was too low.
        telling = [o for o in outcomes if o.scored and title.metrics[name].share(o.scored.scores[name]) < SATURATED]
        outcomes = telling or outcomes
        self._process = Process(
            variance_table(VARIANCES),
            model.stretches([outcome.probe.frames for outcome in outcomes], probed=True),
            title.cells([(outcome.probe.size, outcome.probe.crf) for outcome in outcomes]),
            np.array([guess.residual(outcome) for outcome in outcomes]),
        )
        self.curves = [
            guess.applied(curve, self._process.mean(self._gops, title.cells([(curve.size, c) for c in curve.crfs])))
            for curve in curves
        ]

    def sums(self, rungs: Sequence[tuple[Size, float]]) -> tuple[Sums, Sums]:
        """The two doubts in the rungs' scores, as shares of the scale: that of the guess's correction, and SSIM's."""
        title, every = self._model.title, -(-len(self._gops) // MOST_GOPS_SUMMED)
        curves, gops = {curve.size: curve for curve in self.curves}, self._gops[::every]
        scores = np.hstack([curves[size].score(self._name, crf) for size, crf in rungs])[::every].T
        shares = (1 - title.metrics[self._name].share(scores) + SHORTFALL_FLOOR) * gops.length / gops.length.sum()
        cells = title.cells(rungs)
        return Sums(self._process, gops, shares, cells), Sums(self._model.loss, gops, BY_LOSS * shares, cells)
