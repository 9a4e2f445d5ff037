"""Selection alone, on made-up curves."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from ladder import InputError
from ladder.config.limits import Limits
from ladder.config.values import Size
from ladder.select.candidates import Candidates, CrfScale
from ladder.select.ceiling import Ceiling
from ladder.select.curve import Curve, Timeline
from ladder.select.peak import BUFFER_SECONDS, held_to_cap
from ladder.select.rungs import choose_rungs
from ladder.select.sizes import fit, usual_sizes

SOURCE = Size(1280, 720)
SIZES = usual_sizes(SOURCE)
SCALE = CrfScale(default=23, useful=(16, 45), limits=(1, 51), step=0.5)


def candidates_for(top_kbps=3000, detail=0.1, coding=0.012, slope=0.115, hardness=(1,), active=None):
    """Bitrate halves every few CRFs, and smaller sizes trade coding loss for scaling loss."""
    seconds, crfs = np.full(len(hardness), 2.0), np.linspace(1, 51, 26)
    timeline, hard = Timeline(seconds, seconds * (active or 1)), np.log(hardness)[:, None]
    curves = []
    for size in SIZES:
        side = size.height / SOURCE.height
        log_kbps = np.log(top_kbps * side**1.5) - slope * (crfs - 23) + hard
        log_loss = np.log(coding / side**0.7) + 0.1 * (crfs - 23) + hard / 2
        scaling = np.full(len(hardness), detail * (1 - side) ** 2)
        curves.append(Curve(size, 1, timeline, crfs, log_kbps, log_loss, log_loss + 7, scaling))
    return Candidates.of(curves, SCALE, 2)


def ladder_of(candidates, ceiling=8000, **limits):
    """Each rung's size, CRF, bitrate and quality; and the notes."""
    limits = Limits(**limits)
    most = Ceiling(limits.max_bitrate, "max_bitrate", True) if limits.max_bitrate else Ceiling(ceiling, "the default")
    selection = choose_rungs(candidates, limits, most, {fit(SOURCE, box) for box in limits.force_sizes})
    places = [(SIZES.index(choice.size), list(candidates.crfs).index(choice.crf)) for choice in selection.choices]
    rungs = [
        (SIZES[row], candidates.crfs[col], candidates.kbps[row, col], candidates.quality[row, col])
        for row, col in places
    ]
    return rungs, selection.notes


def steps(rungs):
    return [upper[2] / lower[2] for lower, upper in pairwise(rungs)]


def test_doubt_moves_rungs_clear_of_where_sizes_cross_and_drops_none():
    def narrowest_lead(candidates, rungs):
        needs = candidates.kbps_for(np.array([rung[3] for rung in rungs[:-1]]), candidates.crfs >= 16)
        best, second = np.sort(needs, axis=0)[:2]
        return min(second / best)

    leads = []
    for top_kbps in range(1500, 6000, 500):
        sure = candidates_for(top_kbps)
        plain, wary = (ladder_of(each)[0] for each in (sure, replace(sure, doubts=np.full(len(SIZES), 0.1))))
        assert len(wary) == len(plain) and wary[-1] == plain[-1] and all(1.5 <= step <= 2 for step in steps(wary))
        leads.append([narrowest_lead(sure, rungs) for rungs in (plain, wary)])
    plain_lead, wary_lead = np.mean(leads, axis=0)
    assert wary_lead > plain_lead


def test_the_default_ladder_runs_along_the_hull_from_crf_23_to_about_145():
    candidates = candidates_for()
    rungs, notes = ladder_of(candidates)
    assert rungs[-1][:2] == (SOURCE, 23)
    assert 120 < rungs[0][2] < 175
    assert all(1.5 <= step <= 2 for step in steps(rungs))
    assert len({rung[0] for rung in rungs}) > 2
    for _, _, kbps, quality in rungs:
        assert kbps < 1.01 * candidates.kbps[candidates.quality >= quality].min()
    assert not notes


def test_easy_content_gets_few_rungs():
    assert len(ladder_of(candidates_for(top_kbps=260))[0]) == 2
    assert len(ladder_of(candidates_for(top_kbps=60))[0]) == 1


def test_a_soft_picture_tops_out_at_a_smaller_size():
    rungs, _ = ladder_of(candidates := candidates_for(detail=0))
    assert rungs[-1][0] < SOURCE
    assert rungs[-1][3] >= candidates.quality[-1, list(candidates.crfs).index(23)]


def test_a_target_is_met_as_cheaply_as_it_can_be():
    candidates = candidates_for()
    rungs, _ = ladder_of(candidates, target="ssim=0.97")
    assert rungs[-1][2] == pytest.approx(candidates.kbps[candidates.scores["ssim"] >= 0.97].min(), rel=0.03)
    assert 1 - 10 ** (-rungs[-1][3] / 10) >= 0.97


def test_a_target_serves_the_action_and_not_the_black():
    alone = ladder_of(candidates_for(), target="ssim=0.97")[0][-1]
    after_black = candidates_for(hardness=(1e-4, 1e-4, 1e-4, 1), active=[0, 0, 0, 1])
    assert ladder_of(after_black, target="ssim=0.97")[0][-1][:2] == alone[:2]


@pytest.mark.parametrize(
    ("limits", "cause"),
    [({"max_bitrate": 1000}, "max_bitrate"), ({"min_crf": 28}, "min_crf"), ({"target": "ssim=0.9999"}, "CRF 16")],
)
def test_a_target_out_of_reach_gives_the_best_ladder_and_says_why(limits, cause):
    _, (note,) = ladder_of(candidates_for(), **limits)
    assert cause in note


def test_few_rungs_keep_the_range_and_widen_the_steps():
    rungs, _ = ladder_of(candidates_for(), max_rungs=3)
    assert len(rungs) == 3
    assert rungs[0][2] < 220
    assert max(steps(rungs)) < 1.25 * min(steps(rungs))


@pytest.mark.parametrize(
    "limits",
    [
        {"min_bitrate": 1000, "max_bitrate": 1500, "rungs": 4, "min_step": 1.5},
        {"max_rungs": 1, "force_sizes": "360p,720p"},
        {"max_bitrate": 100, "max_crf": 20},
    ],
)
def test_a_conflict_names_its_sides(limits):
    with pytest.raises(InputError) as raised:
        ladder_of(candidates_for(), **limits)
    assert sum(name in str(raised.value) for name in limits) >= 2


any_limits = st.fixed_dictionaries(
    {},
    optional={
        "target": st.sampled_from(["ssim=0.9", "ssim=0.99", "crf=30"]),
        "min_bitrate": st.floats(20, 3000),
        "max_bitrate": st.floats(100, 9000),
        "rungs": st.integers(1, 9),
        "max_rungs": st.integers(1, 9),
        "min_step": st.floats(1.1, 2.5),
        "max_step": st.floats(1.3, 4),
        "force_sizes": st.lists(st.sampled_from(["234p", "432p", "720p"]), max_size=2),
        "min_crf": st.floats(10, 30),
        "max_crf": st.floats(30, 50),
    },
)


@settings(max_examples=150)
@given(st.floats(5, 20_000), st.floats(0, 0.4), st.floats(1e-7, 0.05), st.floats(0.02, 0.2), any_limits)
def test_any_curves_and_limits_give_a_ladder_within_them_or_name_a_limit(kbps, detail, coding, slope, limits):
    try:
        rungs, _ = ladder_of(candidates_for(kbps, detail, coding, slope, hardness=(1, 0.3, 5)), **limits)
    except ValidationError:
        assume(False)
    except InputError as error:
        assert any(name in str(error) for name in limits)
        return
    sizes, crfs, rates, qualities = zip(*rungs, strict=True)
    assert list(sizes) == sorted(sizes)
    assert (np.diff(rates) > 0).all() and (np.diff(qualities) > 0).all()
    assert limits.get("min_bitrate", 0) <= rates[0] and rates[-1] <= limits.get("max_bitrate", np.inf)
    assert limits.get("min_crf", 0) <= min(crfs) and max(crfs) <= limits.get("max_crf", 51)
    assert limits.get("rungs", len(rungs)) == len(rungs) <= limits.get("max_rungs", 30)
    assert all(
        limits.get("min_step", 1) / 1.01 <= step <= limits.get("max_step", np.inf) * 1.01 for step in steps(rungs)
    )
    assert {fit(SOURCE, box) for box in limits.get("force_sizes", ())} <= set(sizes)


@given(st.lists(st.floats(1, 1e4), min_size=1, max_size=40))
def test_capped_rates_never_empty_the_buffer_and_never_rise(rates):
    kbps, seconds = np.array(rates)[:, None], np.full(len(rates), 2.0)
    held, (cap,) = held_to_cap(kbps, seconds, seconds, 2)
    assert (held <= kbps).all() and (held > 0).all()
    fill = cap * BUFFER_SECONDS
    for rate in held[:, 0]:
        fill = min(fill + 2 * (cap - rate), cap * BUFFER_SECONDS)
        assert fill > 0
