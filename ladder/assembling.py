"""Writes what the search found as a plan."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ladder import geometry
from ladder.config.values import Size
from ladder.quality.ssim import Floats, psnr
from ladder.schema import CurvePoints, Plan, ProbeRecord, Rung, Stats, WorstStretch
from ladder.search.grid import Grid
from ladder.search.model import Model, Spread
from ladder.search.probe import Outcome
from ladder.search.title import Title
from ladder.select.curve import Curve
from ladder.select.peak import BUFFER_SECONDS
from ladder.select.per_shot import rung_gop_crfs, shot_notes
from ladder.select.rungs import Choice, Selection

NINE_IN_TEN = 1.645  # standard deviations
# What no probe can tell: a GOP's neighbours, the peak cap, and the scaling loss between its exact samples.
UNSEEN_LOG_KBPS, UNSEEN_SHARE_OF_SCALING_LOSS, UNSEEN_SSIM = 0.01, 0.012, 1e-4
CURVE_POINTS = 12
MOST_PROBES_LISTED = 500


class Findings(NamedTuple):
    title: Title
    model: Model | Grid
    curves: Sequence[Curve]
    selection: Selection
    glimpses: Sequence[Outcome]
    """Probes that only served the geometry check."""


def assemble(found: Findings, stats: Stats) -> Plan:
    title, choices = found.title, found.selection.choices
    curves = {curve.size: curve for curve in found.curves}
    spreads = found.model.spreads(found.selection.rungs())
    rungs = [
        _rung(title, curves[choice.size], choice, spread, _geometry(found, choice.size))
        for choice, spread in zip(choices, spreads, strict=True)
    ]
    failures = [
        f"{rung.name} failed the geometry check: {rung.geometry.cause}"
        for rung in rungs
        if rung.geometry and not rung.geometry.ok
    ]
    listed = found.model.outcomes[:: math.ceil(len(found.model.outcomes) / MOST_PROBES_LISTED)]
    return Plan(
        source=title.source,
        config=title.config,
        rungs=tuple(rungs),
        keyframes=tuple(gop.start for gop in title.scan.gops),
        cuts=tuple(np.flatnonzero(title.scan.cut).tolist()),
        curves=tuple(_curve_points(title, curve) for curve in found.curves),
        probes=tuple(_probe_records(title, listed)),
        notes=(*found.selection.notes, *shot_notes(title.config, title.encoder), *failures),
        stats=stats,
    )


def _rung(title: Title, curve: Curve, choice: Choice, spread: Spread, verdict: geometry.Geometry | None) -> Rung:
    timeline, size = curve.timeline, choice.size
    gop_crfs = rung_gop_crfs(curve, choice.crf, title.config, title.encoder)
    figures, (cap,) = curve.capped(choice.crf if gop_crfs is None else gop_crfs[:, None], title.config.peak_ratio)
    kbps, ssim, mse = (float(timeline.mean(table)[0]) for table in (figures.kbps, figures.ssim, figures.mse))
    ratio = math.exp(NINE_IN_TEN * math.hypot(spread.log_kbps, UNSEEN_LOG_KBPS))
    unseen = UNSEEN_SHARE_OF_SCALING_LOSS * float(timeline.mean(curve.scaling_loss))
    margin = NINE_IN_TEN * math.hypot(spread.ssim, unseen, UNSEEN_SSIM)
    gop_ssim = _rounded(figures.ssim[:, 0], 5)
    return Rung(
        name=f"{min(size)}p-{max(1, round(kbps))}k{title.encoder.rung_suffix}",
        encoder=title.config.encoder,
        width=size.width,
        height=size.height,
        fps=title.source.fps / curve.frame_step,
        crf=choice.crf,
        gop_crf=None if gop_crfs is None else _rounded(gop_crfs, 4),
        two_pass_kbps=max(1, round(kbps)) if title.config.rate_control == "two-pass" else None,
        maxrate_kbps=math.ceil(cap),
        bufsize_kbps=BUFFER_SECONDS * math.ceil(cap),
        bitrate_kbps=max(round(kbps, 2), 0.01),
        bitrate_interval_kbps=(round(kbps / ratio, 2), round(kbps * ratio, 2)),
        ssim=round(ssim, 6),
        ssim_interval=(round(max(ssim - margin, 0), 6), round(min(ssim + margin, 1), 6)),
        psnr=round(psnr(mse), 2),
        scores={name: round(float(timeline.mean(curve.score(name, figures.crf))[0]), 3) for name in curve.scores},
        worst=WorstStretch.of(timeline.seconds.tolist(), gop_ssim),
        gop_kbps=_rounded(figures.kbps[:, 0], 1),
        gop_ssim=gop_ssim,
        geometry=verdict,
        reason=choice.reason,
    )


def _geometry(found: Findings, size: Size) -> geometry.Geometry | None:
    pairs = [outcome.descriptors for outcome in (*found.model.outcomes, *found.glimpses) if outcome.probe.size == size]
    return geometry.judge(*np.swapaxes(pairs[:: math.ceil(len(pairs) / 16)], 0, 1)) if pairs else None


def _curve_points(title: Title, curve: Curve) -> CurvePoints:
    crfs = np.linspace(*title.encoder.crf_range, CURVE_POINTS).round(1)
    figures, _ = curve.capped(curve.gop_crfs(crfs), title.config.peak_ratio)
    return CurvePoints(
        width=curve.size.width,
        height=curve.size.height,
        fps=title.source.fps / curve.frame_step,
        crf=_rounded(crfs, 1),
        bitrate_kbps=_rounded(curve.timeline.mean(figures.kbps), 2),
        ssim=_rounded(curve.timeline.mean(figures.ssim), 6),
    )


def _probe_records(title: Title, outcomes: Sequence[Outcome]) -> list[ProbeRecord]:
    scaling_losses = {size: title.analysis.scaling_loss(size) for size in title.frame_steps}
    records = []
    for outcome in outcomes:
        size, crf, frames = outcome.probe
        loss = scaling_losses[size][frames.start : frames.stop].mean() + outcome.coding_loss
        kbps = outcome.bytes_per_frame * float(title.source.fps) / 125
        place = {"width": size.width, "height": size.height, "crf": crf, "start": frames.start, "frames": len(frames)}
        records.append(ProbeRecord.model_validate(place | {"bitrate_kbps": round(kbps, 2), "ssim": round(1 - loss, 6)}))
    return records


def _rounded(values: Floats, digits: int) -> tuple[float, ...]:
    return tuple(values.round(digits).tolist())
