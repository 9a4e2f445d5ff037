"""Plans a title's ladder: read it once, then probe until the rungs are settled."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ladder.assembling import Findings, assemble
from ladder.caching import Cache
from ladder.config import Config, load_config
from ladder.config.limits import Limits
from ladder.config.market import Market, load_market
from ladder.encoder import Encoder, find_encoder
from ladder.files import StrPath
from ladder.media.inspection import inspect
from ladder.metric import find_metrics
from ladder.progress import Progress, silent
from ladder.recipe import check_depth
from ladder.schema import Plan, Stats
from ladder.search import design
from ladder.search.grid import Grid, grid_probes
from ladder.search.model import Model
from ladder.search.prior import Prior
from ladder.search.probe import Outcome, Probe, Prober
from ladder.search.score_model import score_doubts, wary_of_unscored, with_scores
from ladder.search.spool import Spool
from ladder.search.title import Title, read_title
from ladder.search.work import Work
from ladder.select.audience import choose_for_audience, shares_of
from ladder.select.candidates import Candidates, CrfScale
from ladder.select.ceiling import bitrate_ceiling
from ladder.select.comparison import compare
from ladder.select.curve import Curve
from ladder.select.per_shot import with_shot_offsets
from ladder.select.rungs import Selection, check_crfs, choose_rungs
from ladder.select.sizes import forced_sizes
from ladder.select.viewing import Viewing
from ladder.workers import Workers


class Effort(NamedTuple):
    price: float
    """See `design.next_probes`."""
    most_encodes: float
    """What the probes for the default ladder may cost, in encodes of the title."""


class Round(NamedTuple):
    """Multiples of the effort's price and of its budget."""

    price: float
    budget: float
    tries_top: bool = False


EFFORTS = {"fast": Effort(120.0, 0.15), "balanced": Effort(16.0, 1.1)}
# The first rounds know only roughly where the rungs are, so they spend little.
ROUNDS = Round(25, 0.1), Round(2.5, 0.5, tries_top=True), Round(1, 1), Round(1, 1)
ROUNDS_FOR_LIMITS = Round(3, 1.3), Round(3, 1.5)
ROUNDS_FOR_METRICS = Round(1, 1.25), Round(1, 1.65), Round(1, 2.05)
"""Budgets are multiples of what the default ladder cost, and some is always left over."""
ROUNDS_FOR_SHOTS = Round(1 / 8, 1.4), Round(1 / 8, 1.8)
"""Likewise. Each GOP's own figures then matter, not only their sums."""


def plan(
    video: StrPath,
    config: Config | StrPath | None = None,
    *,
    cache_dir: StrPath | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
    **settings: object,
) -> Plan:
    """The ladder for a video. `config` is a Config, a YAML file or a preset's name, and `settings` override it."""
    config = load_config(config, **settings)
    (encoder, prior, market), cache = check_settings(config), Cache(cache_dir)
    work = Work(cache, Workers(jobs), progress)
    source = inspect(video, config, cache)
    check_depth(source, encoder)
    with Spool(source, cache.folder) as spool, work.workers:
        title = read_title(source, config, encoder, prior.scan, spool, work)
        prober = Prober(title, spool, work)
        model, outcomes = _whole_grid(title, prober) if config.effort == "exhaustive" else _search(title, prior, prober)
        curves, selection = _select(model, outcomes, config)
        glimpses = prober.run(_glimpses(title, outcomes), "checking geometry")
    stats = Stats(frames_decoded=work.frames_decoded, frames_encoded=work.frames_encoded)
    viewing = Viewing(market.audience, config.headroom)
    selection = choose_for_audience(selection, config, forced_sizes(source.size, config), viewing)
    planned = assemble(Findings(title, model, curves, selection, outcomes, glimpses), stats)
    comparison = compare(
        planned, shares_of(selection, viewing), _at_one_crf(curves, selection, config), market, viewing
    )
    return planned.model_copy(update={"comparison": comparison})


def check_settings(config: Config) -> tuple[Encoder, Prior, Market]:
    """Refuse settings that could suit no title."""
    encoder = find_encoder(config.encoder, config)
    check_crfs(config, CrfScale.of(encoder))
    find_metrics(config)
    return encoder, Prior.load(config.prior, config.encoder), load_market(config, encoder)


def _whole_grid(title: Title, prober: Prober) -> tuple[Grid, list[Outcome]]:
    outcomes = prober.run(grid_probes(title), "encoding the grid", scored=True)
    return Grid(title, outcomes), outcomes


def _search(title: Title, prior: Prior, prober: Prober) -> tuple[Model, list[Outcome]]:
    """The default ladder is settled first, whatever the limits, so that planning with others reuses its probes."""
    config = title.config
    usual = Limits(sizes=config.sizes, max_size=config.max_size, max_fps=config.max_fps)
    rounds = [(usual, this) for this in ROUNDS]
    if config.per_shot and not title.metrics:
        rounds += [(usual, this) for this in ROUNDS_FOR_SHOTS]
    if any(getattr(config, name) != value for name, value in usual):
        rounds += [(config, this) for this in (ROUNDS_FOR_METRICS if title.metrics else ROUNDS_FOR_LIMITS)]
    outcomes: list[Outcome] = []
    model = Model(title, prior, outcomes)
    effort, reading = EFFORTS[config.effort], design.reading_cost(model)
    spent, usual_cost = reading, 0.0
    for number, (limits, this) in enumerate(rounds, 1):
        curves, selection = _select(model, outcomes, limits)
        rungs = [(choice.size, choice.crf) for choice in selection.choices]
        budget = reading + this.budget * effort.most_encodes * design.encoding_cost(model)
        if (doubts := score_doubts(model, curves, outcomes, limits, rungs)) or this in ROUNDS_FOR_SHOTS:
            usual_cost = usual_cost or spent
            budget = this.budget * usual_cost
        done = [outcome.probe for outcome in outcomes if outcome.scored or not doubts]
        price, top_only = this.price * effort.price, bool(doubts) and limits.metric not in title.metrics
        tries_top = this.tries_top and config.effort != "fast"
        probes, cost = design.next_probes(model, selection, done, spent, price, doubts, budget, top_only, tries_top)
        if probes:
            outcomes = [outcome for outcome in outcomes if outcome.probe not in probes]  # it is run again to be scored
            outcomes += prober.run(probes, f"probing, round {number}", scored=bool(doubts))
            model, spent = Model(title, prior, outcomes), spent + cost
    return model, outcomes


def _select(model: Model | Grid, outcomes: Sequence[Outcome], limits: Limits) -> tuple[list[Curve], Selection]:
    title = model.title
    curves = with_scores(model, [model.curve(size) for size in title.frame_steps], outcomes)
    if limits is title.config:  # the first rounds do without, so their probes serve any per-shot settings
        curves = with_shot_offsets(curves, title.by_gop(title.scan.looks), title.config, title.encoder)
    candidates = Candidates.of(curves, CrfScale.of(title.encoder), title.config.peak_ratio)
    if metric := title.metrics.get(limits.metric):
        candidates = candidates.ranked_by(metric.share(candidates.scores[limits.metric]))
    candidates = wary_of_unscored(candidates, title, outcomes)
    ceiling, forced = bitrate_ceiling(limits, title.source), forced_sizes(title.source.size, limits)
    return curves, choose_rungs(candidates, limits, ceiling, forced)


def _at_one_crf(curves: Sequence[Curve], selection: Selection, config: Config) -> Candidates:
    if not config.per_shot:
        return selection.candidates
    plain = [replace(curve, offsets=None) for curve in curves]
    return Candidates.of(plain, selection.candidates.scale, config.peak_ratio)


def _glimpses(title: Title, outcomes: Sequence[Outcome]) -> list[Probe]:
    """One frame at each reduced size that no probe has shown, so that any rung's geometry can be checked."""
    seen = {title.source.size, *(outcome.probe.size for outcome in outcomes)}
    start = max((outcome.probe.frames.start for outcome in outcomes), key=lambda start: title.scan.in_title[0, start])
    return [
        Probe(size, title.encoder.default_crf, range(start, start + 1))
        for size in title.frame_steps
        if size not in seen
    ]
