"""Plans a title's ladder: read it once, then probe until the rungs are settled."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ladder.assembling import Findings, assemble
from ladder.caching import Cache
from ladder.config import Config, load_config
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
from ladder.search.rounds import rounds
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


class Selected(NamedTuple):
    """The best ladder for these settings, by what is known so far."""

    model: Model | Grid
    config: Config
    curves: list[Curve]
    selection: Selection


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
        found = _whole_grid(title, prober) if config.effort == "exhaustive" else _search(title, prior, prober)
        model, _, curves, selection = found
        glimpses = prober.run(_glimpses(title, model.outcomes), "checking geometry")
    stats = Stats(frames_decoded=work.frames_decoded, frames_encoded=work.frames_encoded)
    viewing = Viewing(market.audience, config.headroom)
    selection = choose_for_audience(selection, config, forced_sizes(source.size, config), viewing)
    planned = assemble(Findings(title, model, curves, selection, glimpses), stats)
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


def _whole_grid(title: Title, prober: Prober) -> Selected:
    return _select(Grid(title, prober.run(grid_probes(title), "encoding the grid", scored=True)), title.config)


def _search(title: Title, prior: Prior, prober: Prober) -> Selected:
    model, last = Model(title, prior, []), None
    spent = usual_cost = reading = design.reading_cost(model)
    for number, (config, this) in enumerate(rounds(title), 1):
        last = _select(model, config, last)
        doubts = score_doubts(model, last.curves, config, last.selection.rungs())
        budget = this.budget * usual_cost if this.is_extra else reading + this.budget * design.encoding_cost(model)
        purse = design.Purse(spent, budget, this.price)
        done = [outcome.probe for outcome in model.outcomes if outcome.scored or not doubts]
        probes, cost = design.next_probes(model, last.selection, done, purse, doubts, this.top)
        if probes:
            kept = [outcome for outcome in model.outcomes if outcome.probe not in probes]  # run again to be scored
            model = Model(title, prior, kept + prober.run(probes, f"probing, round {number}", scored=bool(doubts)))
        spent += cost
        usual_cost = usual_cost if this.is_extra else spent
    return _select(model, title.config, last)


def _select(model: Model | Grid, config: Config, last: Selected | None = None) -> Selected:
    if last and last.model is model and last.config == config:
        return last
    title = model.title
    curves = with_scores(model, [model.curve(size) for size in title.frame_steps])
    curves = with_shot_offsets(curves, title.by_gop(title.scan.looks), config, title.encoder)
    candidates = Candidates.of(curves, CrfScale.of(title.encoder), config.peak_ratio)
    candidates = replace(candidates, doubts=model.size_doubts())
    if metric := title.metrics.get(config.metric):
        candidates = candidates.ranked_by(metric.share(candidates.scores[config.metric]))
    candidates = wary_of_unscored(candidates, title, model.outcomes)
    ceiling, forced = bitrate_ceiling(config, title.source), forced_sizes(title.source.size, config)
    return Selected(model, config, curves, choose_rungs(candidates, config, ceiling, forced))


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
