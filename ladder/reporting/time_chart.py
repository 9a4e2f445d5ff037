"""Quality over time: each rung's SSIM, the shots, the sampled stretches and the worst moment."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from markupsafe import Markup

from ladder.reporting import figures
from ladder.reporting.drawing import Bands, Chart, Dots, Frame, Labels, Line, Mark, Scale
from ladder.reporting.view import LadderView
from ladder.schema import Plan

FRAMES = Frame("wide", 980, 290, 12), Frame("narrow", 330, 250, 5)
PIXELS_PER_STEP, MOST_VALUES = 5, 2000
TIME_STEPS = (0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400)
SSIM_STEPS = [step / 10**power for power in (4, 3, 2, 1) for step in (1, 2, 5)]


class Steps(NamedTuple):
    """A long title has several GOPs in each step. The lowest SSIM stands for them, so that no dip is lost."""

    gops: int
    edges: list[float]
    ssims: list[list[float]]
    """For each rung, from the top down."""

    @classmethod
    def of(cls, view: LadderView, most: int) -> "Steps":
        plan, rows = view.plan, view.rows
        gops = math.ceil(len(plan.keyframes) / min(most, MOST_VALUES // len(rows) + 1))
        starts = range(0, len(plan.keyframes), gops)
        edges = [float(frame / plan.source.fps) for frame in (*plan.keyframes[::gops], plan.source.frames)]
        return cls(gops, edges, [[min(row.rung.gop_ssim[at : at + gops]) for at in starts] for row in rows])


def time_charts(view: LadderView) -> Iterator[Markup]:
    for frame in FRAMES:
        yield _chart(view, frame).svg(frame, "Each rung's SSIM over time")


def _chart(view: LadderView, frame: Frame) -> Chart:
    steps = Steps.of(view, frame.width // PIXELS_PER_STEP)
    chart = _empty_chart(steps, frame)
    worst, foot = view.worst.rung.worst, chart.y.low
    if len(view.plan.keyframes) > 1:
        chart.add(Bands(least_width=3), [Mark(worst.start_s, foot, "worst", until=worst.end_s)])
    _add_shots_and_samples(chart, view.plan, frame)
    for row, ssims in zip(view.rows, steps.ssims, strict=True):
        corners = [(edge, ssim) for index, ssim in enumerate(ssims) for edge in steps.edges[index : index + 2]]
        chart.add(Line(f"steps {view.line_style(row)}"), corners)
    point = Mark((worst.start_s + worst.end_s) / 2, worst.ssim, "worst-point")
    chart.add(Dots(3.5), [point])
    style, shift = ("name", -8) if point.x > chart.x.high / 2 else ("name after", 8)
    chart.add(Labels(shift, 15), [point._replace(style=style, label=f"worst: {figures.ssim(worst.ssim)}")])
    chart.add(Bands(), list(_columns(view, steps)))
    return chart


def _empty_chart(steps: Steps, frame: Frame) -> Chart:
    low, high, seconds = min(map(min, steps.ssims)), max(map(max, steps.ssims)), steps.edges[-1]
    span = max(high - low, 0.002)
    chart = Chart(Scale(0, seconds), Scale(high - 1.24 * span, high + 0.04 * span))
    decimals = 1 if seconds < frame.ticks / 2 else 0
    times = (_multiples(step, 0, seconds) for step in TIME_STEPS if step >= 0.1**decimals)
    chart.set_x_axis(chart.x.axis(times, frame.ticks, lambda at: figures.clock(at, decimals)))
    ssims = (_multiples(step, chart.y.low, min(chart.y.high, 1)) for step in SSIM_STEPS)
    chart.set_y_axis(chart.y.axis(ssims, 7, "{:g}".format))
    return chart


def _add_shots_and_samples(chart: Chart, plan: Plan, frame: Frame) -> None:
    """Many cuts would hide the lines, so they shrink to ticks."""
    fps, pixel, foot = float(plan.source.fps), chart.x.high / frame.width, chart.y.low
    cuts = {cut / fps // pixel: Mark(cut / fps, foot, "cut") for cut in plan.cuts}
    chart.add(Bands(None if len(cuts) <= frame.width / 24 else 14), [*cuts.values()])
    sampled = _joined(((probe.start / fps, (probe.start + probe.frames) / fps) for probe in plan.probes), pixel)
    chart.add(Bands(6), [Mark(start, foot, "sampled", until=end) for start, end in sampled])


def _columns(view: LadderView, steps: Steps) -> Iterator[Mark]:
    """What the pointer finds."""
    kind = "measured" if view.plan.delivery else "estimated"
    kind += f", lowest of {steps.gops} GOPs" if steps.gops > 1 else ""
    for (start, end), ssims in zip(pairwise(steps.edges), zip(*steps.ssims, strict=True), strict=True):
        lines = [f"{row.rung.name}: {figures.ssim(ssim)}" for row, ssim in zip(view.rows, ssims, strict=True)]
        tip = "\n".join([f"{figures.clock(start, 1)} to {figures.clock(end, 1)}", *lines, kind])
        yield Mark(start, ssims[0], "column", tip, until=end)


def _multiples(step: float, low: float, high: float) -> list[float]:
    """Cut short, since an axis takes only a few."""
    return [round(n * step, 6) for n in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)[:100]]


def _joined(stretches: Iterable[tuple[float, float]], gap: float) -> list[tuple[float, float]]:
    joined: list[tuple[float, float]] = []
    for start, end in sorted(stretches):
        if joined and start <= joined[-1][1] + gap:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined
