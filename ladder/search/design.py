"""Chooses the next probes: those that remove most doubt about the rungs for their cost, while that is worth it."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from ladder.config.values import Size
from ladder.quality.ssim import Floats
from ladder.search.features import Cells, Stretches
from ladder.search.model import Model, Sums
from ladder.search.probe import Probe, check_count
from ladder.search.process import JITTER, own_stretch_terms, stretch_terms
from ladder.search.scoring import scored_count
from ladder.search.title import Title
from ladder.select.rivals import Rival, rivals
from ladder.select.rungs import Selection

# Doubt is the mean over the rungs of their variances, in these units.
RATE_UNIT, SSIM_UNIT, HULL_UNIT = 0.1, 0.0013, 0.025
USUAL_RUNGS = 6  # a ladder's doubt is its rungs' sum over this, so a short ladder is not probed harder
TOP_STAKE = 4.5
USUAL_LEAD_SPREAD = 0.06  # of bitrate
WARINESS = 1.5  # large errors are commoner than a normal curve allows
LENIENT_LOSS, LENIENCY = 0.05, 0.3
VERY_FEW_GOPS = 3
MOST_FRAMES_COUNTED = 400
MOST_PROBES = 160

# Costs, in nanoseconds of a nominal core. Only their ratios matter, and no clock is read, so plans are repeatable.
START_UP = 3e8
LEAST_ENCODING = 1e9  # a title that costs less is allowed the probes of one that costs this
READING = 3.6  # per pixel of the source, with the scan
SCALING, CHECKING, SCORING = 1.1, 2.2, 26.0  # per pixel of the source
OPENING, LOOKING, CODING = 10.0, 2.5, 2.0  # per pixel of the rung
CODING_BITS = 54.0  # likewise, times the root of bits per pixel


TopRule = Literal["may", "must", "only"]
"""Whether probes have the top rung's size and CRF. One "must", whatever the price, since grain shows nowhere else."""


class Purse(NamedTuple):
    spent: float
    budget: float
    """The probes stop before `spent` would pass this."""
    price: float
    """A probe is worth it if, at its rate of return, doubling all that was spent would remove this much doubt."""


class Design(NamedTuple):
    probes: list[Probe]
    cost: float


def reading_cost(model: Model) -> float:
    source = model.title.source
    return START_UP + READING * source.size.pixels * source.frames


def encoding_cost(model: Model) -> float:
    """Of the title at its largest size and the usual CRF. A long title needs no more probes, so only a part counts."""
    title, size = model.title, max(model.title.frame_steps)
    gops, cells = model.stretches(title.scan.gops, probed=False), title.cells([(size, title.encoder.default_crf)])
    counted = min(1, MOST_FRAMES_COUNTED / title.source.frames) ** 0.9
    return max(counted * float(_costs(model, gops, cells, [size]).sum()), LEAST_ENCODING)


def next_probes(
    model: Model,
    selection: Selection,
    done: Sequence[Probe],
    purse: Purse,
    more_doubts: Sequence[tuple[Sums, float]] = (),
    top_rule: TopRule = "may",
) -> Design:
    """`more_doubts` are a metric's figures with their units, for which the probes are scored."""
    spent, budget, price = purse
    title, ranges = model.title, _telling(model.title)
    rungs, contests = selection.rungs(), list(rivals(selection))
    contenders = [*rungs, *((rival.size, rival.crf) for rival in contests)]
    smaller = {(size, _whole(model, crf)) for top, crf in rungs for size in title.frame_steps if size <= top}
    encodes = sorted(smaller | {(size, _whole(model, crf)) for size, crf in contenders})
    if top_rule == "only":
        encodes = [(size, _whole(model, crf)) for size, crf in rungs[-1:]]
    stretches, cells = model.stretches(ranges, probed=True), title.cells(encodes)
    costs = _costs(model, stretches, cells, [size for size, _ in encodes])
    if more_doubts:
        pixels = title.source.size.pixels
        counts = np.vectorize(scored_count)(stretches.length[:, None], [size.pixels / pixels for size, _ in encodes])
        costs = costs + SCORING * pixels * (counts + 1)
    figures = [*_figures(model, contenders, contests), *more_doubts]
    doubts = [_Doubt(sums, unit, stretches, cells) for sums, unit in figures]
    top = rungs[-1][0], _whole(model, rungs[-1][1])
    is_top_tried = any(probe.size == top[0] and probe.crf <= top[1] + 1 for probe in done)
    chosen: list[Probe] = []
    cost = 0.0
    while len(done) + len(chosen) < MOST_PROBES:
        returns, is_needed = sum(doubt.gains() for doubt in doubts) / costs, not done and not chosen
        if top_rule == "must" and not is_top_tried and not chosen:
            returns, is_needed = returns * np.outer(_fit_for_top(title, ranges), [top == e for e in encodes]), True
        elif not is_needed:
            returns *= spent + cost + costs <= budget
        stretch, cell = np.unravel_index(np.argmax(returns), costs.shape)
        probe = Probe(*encodes[cell], ranges[stretch])
        if probe in (*done, *chosen) or (not is_needed and returns[stretch, cell] * (spent + cost) < price):
            break
        chosen.append(probe)
        cost += costs[stretch, cell]
        for doubt in doubts:
            doubt.observe(int(stretch), int(cell))
    return Design(chosen, cost)


def _figures(
    model: Model, contenders: Sequence[tuple[Size, float]], contests: Sequence[Rival]
) -> list[tuple[Sums, float]]:
    """Each rung's bitrate and SSIM, and its lead over each rival. `contenders` are the rungs, then the rivals."""
    rate, loss = model.sums(contenders)
    own, theirs = np.split(np.eye(len(contenders)), [len(contenders) - len(contests)])
    margins, slopes = np.array([(rival.margin, rival.log_kbps_per_ssim) for rival in contests]).reshape(-1, 2).T
    leads = own[[rival.rung for rival in contests]] - theirs
    variances = rate._replace(mix=leads).variances() + loss._replace(mix=leads * slopes[:, None]).variances()
    # A lead's doubt matters as far as the rival may win, and one large waste is worse than several small ones.
    upsets = [math.erfc(z / 2**0.5) for z in np.abs(margins) / (WARINESS * np.sqrt(variances) + 1e-6)]
    leads *= np.sqrt(upsets * np.minimum(variances / USUAL_LEAD_SPREAD**2, 4))[:, None] / HULL_UNIT
    # A top rung's bitrate is the hardest to foresee, and the one that costs most when it is wrong.
    stakes = np.append(np.ones(len(own) - 1), TOP_STAKE)[:, None]
    # Where SSIM is low, a larger error in it matters less.
    leniency = np.maximum(loss.shares.sum(1) / LENIENT_LOSS, 1) ** LENIENCY
    mixes = (
        np.vstack([own * stakes / RATE_UNIT, leads]),
        np.vstack([own / SSIM_UNIT / leniency, leads * slopes[:, None]]),
    )
    return [
        (sums._replace(mix=mix), (USUAL_RUNGS / len(mix)) ** 0.5) for sums, mix in zip((rate, loss), mixes, strict=True)
    ]


def _fit_for_top(title: Title, ranges: Sequence[range]) -> list[bool]:
    """At full size a head can be a fifth off, as bits follow the source's own. Very few GOPs cannot even that out."""
    gops = title.scan.gops
    wholes = [frames in gops for frames in ranges] if len(gops) <= VERY_FEW_GOPS else []
    return wholes if any(wholes) else [True] * len(ranges)


def _telling(title: Title) -> list[range]:
    """The pool's stretches, but for blank ones and scraps. They are cheap, but nothing like the rest."""
    ranges = title.pool.stretches(title.scan.gops)
    is_ordinary = title.stretches(ranges, probed=True).is_ordinary()
    return list(compress(ranges, is_ordinary)) or ranges


def _whole(model: Model, crf: float) -> float:
    encoder = model.title.encoder
    step = max(encoder.crf_step, 1)
    return float(np.clip(round(crf / step) * step, *encoder.crf_limits))


def _costs(model: Model, stretches: Stretches, cells: Cells, sizes: Sequence[Size]) -> Floats:
    pixels, steps = np.array([size.pixels for size in sizes]), 2**cells.halved
    frames = stretches.length[:, None] / steps
    bits_per_pixel = 8 * np.exp(model.log_bytes(stretches, cells)) * steps / pixels
    checks = np.vectorize(check_count)(frames, cells.native)
    shown = model.title.pool.tail_frames * (stretches.probed * (stretches.shortness < 0.5))[:, None] / steps
    at_source = (SCALING * (frames + shown) + CHECKING * checks) * np.where(cells.native, 0.3, 1)
    at_rung = OPENING + LOOKING * shown + frames * (CODING + CODING_BITS * np.sqrt(bits_per_pixel))
    costs: Floats = at_source * model.title.source.size.pixels + at_rung * pixels
    return costs


class _Doubt:
    """One figure's variance at the rungs, as candidate probes are imagined to be run one after another."""

    def __init__(self, sums: Sums, unit: float, stretches: Stretches, cells: Cells) -> None:
        process = sums.process
        self._scale = 1 / unit**2 / len(sums.cells if sums.mix is None else sums.mix)
        self._by_stretches, self._by_cells = stretch_terms(stretches, stretches), process.by_cells(cells, cells)
        self._vectors = process.whitened(stretches, cells)
        self._imagined: list[Floats] = []
        own = own_stretch_terms(stretches).T @ self._by_cells.diagonal(axis1=1, axis2=2)
        self._variances = own - np.square(self._vectors).sum(2) + JITTER
        to_stretches = sums.shares @ stretch_terms(sums.gops, stretches)
        before = np.einsum("ars,arc->scr", to_stretches, process.by_cells(sums.cells, cells), optimize=True)
        self._with_rungs = before - self._vectors @ process.sums(sums.gops, sums.shares, sums.cells)[0].T
        if sums.mix is not None:
            self._with_rungs = self._with_rungs @ sums.mix.T

    def gains(self) -> Floats:
        squares = np.einsum("scr,scr->sc", self._with_rungs, self._with_rungs)
        gains: Floats = self._scale * squares / np.maximum(self._variances, JITTER)
        return gains

    def observe(self, stretch: int, cell: int) -> None:
        covariance = self._by_stretches[:, stretch].T @ self._by_cells[:, cell]
        covariance -= self._vectors @ self._vectors[stretch, cell]
        for earlier in self._imagined:
            covariance -= earlier * earlier[stretch, cell]
        deviation = np.sqrt(max(self._variances[stretch, cell], JITTER))
        self._imagined.append(column := covariance / deviation)
        self._with_rungs -= column[:, :, None] * (self._with_rungs[stretch, cell] / deviation)
        self._variances -= np.square(column)
