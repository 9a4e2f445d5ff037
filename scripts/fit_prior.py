"""Fit the planner's prior on clips whose exhaustive grids benchmark.py has saved.

    python scripts/fit_prior.py CLIP... -o prior.json [--leave-out DIR]

Each clip's grid is truth/NAME.json beside it. Ten clips or more, of unlike kinds, are needed.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from prior_samples import Samples, collect

from ladder.caching import Cache
from ladder.quality.ssim import Floats
from ladder.search.features import standardised
from ladder.search.prior import Expectation, Prior, Table
from ladder.search.process import CELL_TERMS, JITTER, STRETCH_TERMS, WITHIN_TITLE, cell_terms, stretch_terms

ROUNDS, ROUNDS_PER_FOLD = 24, 5
PRIOR_FREEDOM = 3
# Standard deviations of the weights before any clip is seen: one factor by stretch feature, one by cell feature.
FEATURE_SPREAD, FIXED_SPREADS = 0.15, (3.0, 0.15, 0.05, 0.05)
CELL_SPREADS = np.array([1, 0.6, 0.4, 0.3, 0.15, 0.1, 0.15, 0.15, 0.04, 0.08])


class Clip:
    """One clip's samples, as the matrices that fitting needs."""

    def __init__(self, samples: Samples, centres: Sequence[float], scales: Sequence[float]) -> None:
        stretches = replace(samples.stretches, features=standardised(samples.stretches.features, centres, scales))
        self.basis = np.einsum("nf,np->nfp", stretches.basis(), samples.cells.basis()).reshape(len(stretches), -1)
        self.by_stretches = stretch_terms(stretches, stretches).reshape(len(STRETCH_TERMS), -1)
        self.by_cells = cell_terms(samples.cells, samples.cells).reshape(len(CELL_TERMS), -1)

    def precision(self, variances: Floats) -> Floats:
        count = len(self.basis)
        covariance = np.einsum("an,an->n", self.by_stretches, variances @ self.by_cells).reshape(count, count)
        return np.linalg.inv(covariance + JITTER * np.eye(count))

    def by_term(self, matrix: Floats) -> Floats:
        return (self.by_stretches * matrix.ravel()) @ self.by_cells.T


def fit_expectation(
    clips: Sequence[Clip],
    ratios: Sequence[Floats],
    variances: Floats,
    rounds: int,
    feature_spread: float = FEATURE_SPREAD,
) -> Expectation:
    """Weights by generalised least squares, and variances by the likelihood of each clip under the others' weights."""
    features = clips[0].basis.shape[1] // len(CELL_SPREADS)
    spreads = [FIXED_SPREADS[0], *[feature_spread] * (features - len(FIXED_SPREADS)), *FIXED_SPREADS[1:]]
    ridge = np.diag(np.outer(spreads, CELL_SPREADS).ravel() ** -2.0)
    amplitudes = np.ones((len(clips), len(STRETCH_TERMS), 1))
    for _ in range(rounds):
        precisions = [clip.precision(variances * own) for clip, own in zip(clips, amplitudes, strict=True)]
        weighted = [clip.basis.T @ precision for clip, precision in zip(clips, precisions, strict=True)]
        normals = np.array([rows @ clip.basis for rows, clip in zip(weighted, clips, strict=True)])
        moments = np.array([rows @ ratio for rows, ratio in zip(weighted, ratios, strict=True)])
        normal, moment = ridge + normals.sum(0), moments.sum(0)
        seen, expected = np.zeros((2, len(clips), *variances.shape))
        for index, clip in enumerate(clips):
            others = np.linalg.solve(normal - normals[index], moment - moments[index])
            scaled = precisions[index] @ (ratios[index] - clip.basis @ others)
            seen[index] = np.maximum(clip.by_term(np.outer(scaled, scaled)), 0) * amplitudes[index]
            expected[index] = clip.by_term(precisions[index]) * amplitudes[index]
        variances = variances * seen.sum(0) / np.maximum(expected.sum(0), 1e-12)
        for terms in WITHIN_TITLE, ~WITHIN_TITLE:  # so that one erratic clip does not set the variances for all
            found, due = ((table * variances)[:, terms].sum((1, 2)) for table in (seen, expected))
            own = amplitudes[:, terms][:, 0, 0]
            own *= ((found + PRIOR_FREEDOM / own) / (due + PRIOR_FREEDOM)) ** 0.5
            amplitudes[:, terms] = (own / np.exp(np.log(own).mean()))[:, None, None]
    return Expectation(
        weights=_table(np.linalg.solve(normal, moment).reshape(features, -1)), variances=_table(variances)
    )


def _table(values: Floats) -> Table:
    return tuple(tuple(float(f"{value:.4g}") if abs(value) > 1e-8 else 0.0 for value in row) for row in values)


def fit(samples: Sequence[Samples], base: Prior, is_fold: bool = False) -> Prior:
    """A fold starts from the base's variances, which only saves rounds."""
    features = np.concatenate([each.stretches.features for each in samples])
    centres, scales = _table(np.array([features.mean(0), features.std(0)]))
    clips = [Clip(each, centres, scales) for each in samples]
    fitted = {}
    for name in ("rate", "loss"):
        start = (
            np.array(getattr(base, name).variances) if is_fold else np.full((len(STRETCH_TERMS), len(CELL_TERMS)), 3e-4)
        )
        ratios = [getattr(each, name) for each in samples]
        fitted[name] = fit_expectation(clips, ratios, start, ROUNDS_PER_FOLD if is_fold else ROUNDS)
    return base.model_copy(update={"feature_centres": centres, "feature_scales": scales, **fitted})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="+", type=Path, metavar="CLIP")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--leave-out", type=Path, metavar="DIR", help="also write DIR/NAME.json, fitted without NAME")
    parser.add_argument("--cache-dir")
    args = parser.parse_args()
    base, cache = Prior.load(), Cache(args.cache_dir)
    samples = [collect(clip, clip.parent / "truth" / f"{clip.stem}.json", base.scan, cache) for clip in args.clips]
    prior = fit(samples, base)
    args.output.write_text(prior.model_dump_json() + "\n")
    for index, clip in enumerate(args.clips if args.leave_out else ()):
        args.leave_out.mkdir(parents=True, exist_ok=True)
        fold = fit([*samples[:index], *samples[index + 1 :]], prior, is_fold=True)
        (args.leave_out / f"{clip.stem}.json").write_text(fold.model_dump_json() + "\n")


if __name__ == "__main__":
    main()
