"""Quality against bitrate: each size's curve, their hull, the probes, the rungs and the fixed ladder."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from markupsafe import Markup

from ladder.reporting import figures
from ladder.reporting.drawing import Chart, Diamonds, Dots, Frame, Labels, Line, Mark, Scale
from ladder.reporting.view import LadderView, RungView
from ladder.schema import CurvePoints, Plan
from ladder.select.candidates import decibels, ssim_of

FRAMES = Frame("wide", 980, 450, 12), Frame("narrow", 330, 340, 5)
LEAST_LOSS = 1e-5
HULL_POINTS = 120
RATE_TICKS = [
    [step * 10.0**power for power in range(-2, 7) for step in steps]
    for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))
]
SSIM_TICKS = [
    [round(1 - step / 10**power, 7) for power in range(1, 6) for step in steps]
    for steps in ((10, 7, 5, 4, 3, 2, 1.5), (10, 5, 3, 2), (10, 5, 2), (10, 3), (10,))
]


def rate_charts(view: LadderView) -> Iterator[Markup]:
    chart = _chart(view)
    for frame in FRAMES:
        chart.set_x_axis(chart.x.axis(RATE_TICKS, frame.ticks, lambda kbps: f"{kbps:,g}"))
        chart.set_y_axis(chart.y.axis(SSIM_TICKS, 9, "{:g}".format))
        yield chart.svg(frame, "SSIM against bitrate for each size, with the rungs")


def _chart(view: LadderView) -> Chart:
    plan = view.plan
    rungs = [Mark(row.rung.bitrate_kbps, row.rung.ssim, f"rung {row.style}", _tip(row), row.label) for row in view.rows]
    planned, fixed = list(_planned(view)), list(_fixed(plan))
    chart = _empty_chart([*rungs, *planned], fixed)
    chart.add(Line("hull"), hull(plan.curves))
    dots = list(_probes(view))
    for curve in plan.curves:
        colour, size = view.colour(curve.width, curve.height), figures.size(curve.width, curve.height)
        chart.add(Line(colour), list(zip(curve.bitrate_kbps, curve.ssim, strict=False)))
        for crf, kbps, ssim in zip(curve.crf, curve.bitrate_kbps, curve.ssim, strict=False):
            dots.append(
                Mark(kbps, ssim, f"unseen {colour}", f"{size} at CRF {crf:g}\n{_values(kbps, ssim)}\nestimated")
            )
    chart.add(Dots(2.5), [mark for mark in dots if chart.x.shows(mark.x) and chart.y.shows(mark.y)])
    chart.add(Line("fixed"), fixed)
    chart.add(Diamonds(), [mark for mark in fixed if chart.y.shows(min(mark.y, 1 - LEAST_LOSS))])
    _add_gap(chart, view.rows[0])
    chart.add(Dots(6), [*planned, *rungs])
    chart.add(Labels(-9, -9), [mark._replace(style="name", tip="") for mark in rungs])
    return chart


def _empty_chart(rungs: Sequence[Mark], fixed: Sequence[Mark]) -> Chart:
    """A fixed rung that is all but lossless is left off, or it would squeeze the rest together."""
    rates, losses = zip(*((mark.x, 1 - mark.y) for mark in (*rungs, *fixed)), strict=True)
    least = max(max(min(losses), min(1 - mark.y for mark in rungs) / 5) / 1.2, LEAST_LOSS)
    most = max(*losses, 10 * LEAST_LOSS) * 1.4
    return Chart(Scale(min(rates) / 1.9, max(rates) * 1.3, _log), Scale(1 - most, 1 - least, _loss_in_logs))


def _add_gap(chart: Chart, row: RungView) -> None:
    """From a rung as it was planned across to the fixed ladder, if they are far enough apart to be labelled."""
    own = ((row.record and row.record.planned) or row.rung).bitrate_kbps
    if row.fixed and row.fixed.bitrate_kbps > 1.3 * own and chart.x.shows(other := row.fixed.bitrate_kbps):
        chart.add(Line("gap"), [(own, row.fixed.ssim), (other, row.fixed.ssim)])
        label = figures.saving(1 - own / other) + "*" * row.fixed.extrapolated
        chart.add(Labels(8, 15), [Mark(math.sqrt(own * other), row.fixed.ssim, "gap-name", label=label)])


def hull(curves: tuple[CurvePoints, ...]) -> list[tuple[float, float]]:
    """The best SSIM that any size gives at each bitrate."""
    tables = [np.array(sorted(zip(curve.bitrate_kbps, curve.ssim, strict=False))) for curve in curves]
    if not (tables := [table for table in tables if len(table)]):
        return []
    logs = [np.log(np.maximum(table[:, 0], 1e-3)) for table in tables]
    at = np.linspace(min(log[0] for log in logs), max(log[-1] for log in logs), HULL_POINTS)
    best = [np.interp(at, log, decibels(table[:, 1]), left=-np.inf) for log, table in zip(logs, tables, strict=True)]
    return list(zip(np.exp(at).tolist(), ssim_of(np.max(best, axis=0)).tolist(), strict=True))


def _tip(row: RungView) -> str:
    kind = "measured" if row.record else "estimated"
    return f"Rung {row.rung.name}, {row.control}\n{_values(row.rung.bitrate_kbps, row.rung.ssim)}\n{kind}"


def _planned(view: LadderView) -> Iterator[Mark]:
    for row in view.rows:
        if row.record and (planned := row.record.planned):
            tip = f"Rung {row.rung.name}, as planned\n{_values(planned.bitrate_kbps, planned.ssim)}\nestimated"
            yield Mark(planned.bitrate_kbps, planned.ssim, f"rung estimated {row.colour}", tip)


def _fixed(plan: Plan) -> Iterator[Mark]:
    if comparison := plan.comparison:
        for rung in comparison.fixed_rungs:
            kind = "extrapolated" if rung.extrapolated else "estimated"
            name = f"{comparison.fixed_name}, {figures.size(rung.width, rung.height)}"
            tip = f"{name}\n{_values(rung.bitrate_kbps, rung.ssim)}\n{kind}"
            yield Mark(rung.bitrate_kbps, rung.ssim, f"fixed-rung is-{kind}", tip)


def _probes(view: LadderView) -> Iterator[Mark]:
    for probe in view.plan.probes:
        at = figures.clock(float(probe.start / view.plan.source.fps))
        name = f"Probe, {figures.size(probe.width, probe.height)} at CRF {probe.crf:g}"
        tip = f"{name}\n{_values(probe.bitrate_kbps, probe.ssim)}\n{probe.frames} frames encoded from {at}"
        yield Mark(probe.bitrate_kbps, probe.ssim, f"probe {view.colour(probe.width, probe.height)}", tip)


def _values(kbps: float, ssim: float) -> str:
    return f"{figures.kbps(kbps)} kbit/s, SSIM {figures.ssim(ssim)}"


def _log(kbps: float) -> float:
    return math.log(max(kbps, 1e-3))


def _loss_in_logs(ssim: float) -> float:
    return -math.log(max(1 - ssim, LEAST_LOSS))
