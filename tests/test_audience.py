"""The audience optimum against brute force, with viewers played out one by one."""

from itertools import combinations, pairwise

import numpy as np
import pytest

from ladder.config import load_config
from ladder.config.market import Audience
from ladder.config.values import Size
from ladder.errors import InputError
from ladder.select.audience import choose_for_audience
from ladder.select.candidates import Candidates, CrfScale, ssim_of
from ladder.select.ceiling import Ceiling
from ladder.select.paths import Costs, Graph, cheapest_within
from ladder.select.rungs import choose_rungs
from ladder.select.viewing import Viewing

SIZES = [Size(640, 360), Size(1280, 720), Size(1920, 1080)]
HEADROOM = 0.2


def random_candidates(random, crf_step):
    scale = CrfScale(default=20, useful=(20, 40), limits=(20, 40), step=crf_step)
    crfs = scale.values()
    log_kbps = np.log([[900], [2200], [4000]]) + random.normal(0, 0.2, (3, 1)) - random.uniform(0.1, 0.14) * (crfs - 20)
    loss = [[0.03], [0.008], [0]] + random.uniform(0.005, 0.012, (3, 1)) * np.exp(0.11 * (crfs - 20))
    quality = -10 * np.log10(loss)
    ssim = ssim_of(quality)
    return Candidates(SIZES, scale, np.exp(log_kbps), quality, scores={"ssim": ssim}, ssim=ssim)


def random_viewers(random, count):
    """Each is a bandwidth, a screen's height and a share."""
    bandwidths = np.exp(random.uniform(np.log(150), np.log(9000), count))
    return list(zip(bandwidths, random.choice([360, 720, 1080], count), random.dirichlet(np.ones(count)), strict=True))


def viewing_of(viewers):
    rows = [{"bandwidth": kbps, "screen": f"{height}p", "share": share} for kbps, height, share in viewers]
    return Viewing(Audience(name="random", viewers=rows), HEADROOM)


def played(ladder, viewers):
    """The mean SSIM and traffic of rungs that are each a bitrate, an SSIM and a height."""
    ssim = traffic = 0
    for bandwidth, screen, share in viewers:
        affordable = [rung for rung in ladder if rung[0] <= bandwidth * (1 - HEADROOM)]
        rung = max([ladder[0], *(rung for rung in affordable if rung[2] <= screen)])
        ssim, traffic = ssim + share * rung[1] * bool(affordable), traffic + share * rung[0]
    return ssim, traffic


def ladder_of(selection, candidates):
    places = [(SIZES.index(size), list(candidates.crfs).index(crf)) for size, crf, _ in selection.choices]
    return [(candidates.kbps[place], candidates.ssim[place], SIZES[place[0]].height) for place in places]


def obeys(ladder, top, config):
    least, most = max((config.min_step or 1) / 1.01, 1.03), (config.max_step or np.inf) * 1.01
    return (
        all(least <= b[0] / a[0] <= most and a[1] < b[1] and a[2] <= b[2] for a, b in pairwise(ladder))
        and ladder[0][0] >= (config.min_bitrate or 0) * 1.03
        and (ladder[-1] == top if config.target else ladder[-1][0] <= top[0] and ladder[-1][2] <= top[2])
        and {int(box[:-1]) for box in config.force_sizes} <= {rung[2] for rung in ladder}
    )


def solve(candidates, viewers, **settings):
    config = load_config(**settings)
    forced = {size for size in SIZES if f"{size.height}p" in config.force_sizes}
    stepped = choose_rungs(candidates, config, Ceiling(config.max_bitrate or 1e6, "max_bitrate", True), forced)
    return config, stepped, choose_for_audience(stepped, config, forced, viewing_of(viewers))


LIMITS = [
    {},
    {"target": "crf=24"},
    {"min_step": 1.8},
    {"max_step": 2.2},
    {"force_sizes": ["360p"]},
    {"force_sizes": ["720p"], "min_bitrate": 300, "max_bitrate": 3000},
]


@pytest.mark.parametrize("seed", range(48))
def test_the_optimum_equals_brute_force(seed):
    random = np.random.default_rng(seed)
    candidates, viewers = random_candidates(random, crf_step=4), random_viewers(random, 12)
    settings = LIMITS[seed % len(LIMITS)] | {"rungs": int(random.integers(2, 5))}
    config, stepped, best = solve(candidates, viewers, optimise="quality", **settings)
    heights = np.repeat([size.height for size in SIZES], len(candidates.crfs))
    encodes = sorted(zip(candidates.kbps.ravel(), candidates.ssim.ravel(), heights, strict=True))
    top = ladder_of(stepped, candidates)[-1]
    every = [played(ladder, viewers) for ladder in combinations(encodes, config.rungs) if obeys(ladder, top, config)]

    ladder = ladder_of(best, candidates)
    assert len(ladder) == config.rungs and obeys(ladder, top, config)
    assert played(ladder, viewers)[0] == pytest.approx(max(every)[0], abs=1e-8)
    for wanted in np.quantile([ssim for ssim, _ in every if ssim], [0.3, 0.7, 0.95]) - 1e-9:
        ladder = ladder_of(solve(candidates, viewers, expected_ssim=wanted, **settings)[2], candidates)
        ssim, traffic = played(ladder, viewers)
        assert ssim >= wanted and len(ladder) == config.rungs and obeys(ladder, top, config)
        assert traffic == pytest.approx(min(traffic for ssim, traffic in every if ssim >= wanted), abs=1e-4)


@pytest.mark.parametrize("seed", range(12))
def test_the_optimum_is_never_worse_than_the_step_rule(seed):
    random = np.random.default_rng(seed)
    candidates, viewers = random_candidates(random, crf_step=0.5), random_viewers(random, 40)
    for goal in ("quality", "traffic"):
        _, stepped, best = solve(candidates, viewers, optimise=goal, **LIMITS[seed % len(LIMITS)])
        (step_ssim, step_traffic), (ssim, traffic) = (
            played(ladder_of(s, candidates), viewers) for s in (stepped, best)
        )
        assert len(best.choices) <= len(stepped.choices)
        assert ssim >= step_ssim - 1e-9
        assert goal == "quality" or traffic <= step_traffic + 1e-4


@pytest.mark.parametrize("seed", range(40))
def test_a_bounded_path_is_exact_where_no_price_finds_it(seed):
    random = np.random.default_rng(seed)
    may_follow = np.triu(random.random((9, 9)) < 0.8, 1) | np.eye(9, k=1, dtype=bool)
    graph = Graph(np.arange(9) < 3, may_follow, np.arange(9) > 5, fewest=3, most=7)
    costs = Costs(random.random((9, 9)), random.random(9))
    loads = Costs(random.normal(0, 0.2, (9, 9)) - costs.edges, random.random(9))
    paths = [list(path) for length in range(3, 8) for path in combinations(range(9), length)]
    paths = [path for path in paths if path[0] < 3 and path[-1] > 5 and may_follow[path[:-1], path[1:]].all()]
    most = np.quantile([loads.of(path) for path in paths], random.random())
    assert cheapest_within(graph, costs, loads, most) == min((p for p in paths if loads.of(p) <= most), key=costs.of)


def test_a_quality_out_of_reach_gives_the_best_ladder_and_says_so():
    random = np.random.default_rng(0)
    candidates, viewers = random_candidates(random, crf_step=1), random_viewers(random, 10)
    nearest, best = (solve(candidates, viewers, **s)[2] for s in ({"expected_ssim": 0.9999}, {"optimise": "quality"}))
    assert nearest.choices == best.choices
    assert "expected_ssim (0.9999) is out of reach" in nearest.notes[-1]


def test_no_rung_is_made_that_nobody_plays():
    candidates = random_candidates(np.random.default_rng(0), crf_step=1)
    _, stepped, best = solve(candidates, [(500, 1080, 0.5), (1500, 1080, 0.5)], optimise="quality")
    assert len(best.choices) == 2 < len(stepped.choices)


def test_a_range_of_bandwidths_is_spread_evenly_in_the_logarithm():
    viewing = Viewing(Audience(name="range", viewers=[{"bandwidth": 100, "up_to": 10_000}]), headroom=0)
    assert viewing.shares(SIZES[:2], np.array([10**2.5, 1000])) == pytest.approx([0.25, 0.5])


def test_contradicting_goals_are_refused():
    with pytest.raises(InputError, match="expected_ssim is for optimise=traffic, but optimise is quality"):
        load_config(expected_ssim=0.9, optimise="quality")
