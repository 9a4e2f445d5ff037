"""The VMAF plugin and plans that use it, against libvmaf run over whole videos."""

from statistics import fmean

import pytest
from encoder_support import encode, inputs_of, recipe_of
from full_vmaf import frame_scores
from hypothesis import given
from hypothesis import strategies as st
from support import make_clip

import ladder
from ladder import InputError, registry
from ladder.media.decoding import reference_frames
from ladder.media.encoding import decode_packets
from ladder.metric import Metric, Sample
from ladder.search.scoring import scored_frames


def samples(recipe, places):
    frames = inputs_of(recipe)
    decoded = list(decode_packets(recipe, encode(recipe)[0]))
    return decoded, frames, [Sample(decoded[i], frames[i], frames[i - 1], frames[i + 1]) for i in places]


@pytest.mark.parametrize("bits", [8, 10])
def test_a_few_frames_score_as_they_do_in_the_whole_video(bits, tmp_path, capfd):
    video, places = make_clip(tmp_path / "in.mp4", 192, 108, frames=20), [2, 9, 10, 17]
    decoded, frames, chosen = samples(recipe_of(video, "x265", bit_depth=bits, rung={"crf": 34}), places)
    scores = registry.load("metric", "vmaf", Metric).score(chosen)
    assert [frame.pts for frame in frames] == list(range(20))
    whole = frame_scores(zip(decoded, frames, strict=True))
    assert scores == pytest.approx([whole[place] for place in places], abs=1e-4)
    assert max(scores) < 95
    assert capfd.readouterr() == ("", "")


def test_a_picture_too_small_for_libvmaf_is_refused(tmp_path):
    *_, chosen = samples(recipe_of(make_clip(tmp_path / "in.mp4", 64, 32, frames=4), "x264"), [1])
    with pytest.raises(InputError, match="at least 80x80"):
        registry.load("metric", "vmaf", Metric).score(chosen)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return make_clip(tmp_path_factory.mktemp("vmaf") / "in.mp4", 256, 144, frames=96)


def real_vmaf(plan, rung):
    recipe = plan.recipe(rung)
    decoded = decode_packets(recipe, encode(recipe)[0])
    return fmean(frame_scores(zip(decoded, reference_frames(plan.source), strict=True)))


@pytest.mark.parametrize(("target", "effort"), [(93, "balanced"), (90, "exhaustive")])
def test_a_target_is_met(target, effort, video):
    plan = ladder.plan(video, target=f"vmaf={target}", effort=effort)
    assert plan.rungs[-1].scores["vmaf"] == pytest.approx(target, abs=0.3)
    assert real_vmaf(plan, plan.rungs[-1]) == pytest.approx(target, abs=1.5)


def test_a_hull_on_vmaf_rises_and_comes_the_same_from_the_cache(video):
    settings = {"metric": "VMAF", "sizes": "144p,72p", "min_bitrate": 15}
    plan, again = ladder.plan(video, **settings, jobs=2), ladder.plan(video, **settings, jobs=1)
    planned = [rung.scores["vmaf"] for rung in plan.rungs]
    assert len(planned) >= 3
    assert planned == sorted(set(planned))
    assert planned == pytest.approx([real_vmaf(plan, rung) for rung in plan.rungs], abs=3)
    assert (again.rungs, again.stats.frames_encoded) == (plan.rungs, 0)


def test_a_target_reuses_the_default_plans_probes(video, tmp_path):
    cold = ladder.plan(video, target="vmaf=93", cache_dir=tmp_path / "other")
    first, warm = ladder.plan(video), ladder.plan(video, target="vmaf=93")
    assert warm.rungs == cold.rungs
    assert warm.stats.frames_encoded == cold.stats.frames_encoded - first.stats.frames_encoded


def test_a_target_out_of_reach_says_so(video):
    plan = ladder.plan(video, target="vmaf=99", max_bitrate=40)
    assert plan.rungs[-1].scores["vmaf"] < 99
    assert any("below VMAF 99" in note and "max_bitrate" in note for note in plan.notes)


def test_one_frame_can_be_scored(tmp_path):
    plan = ladder.plan(make_clip(tmp_path / "in.mp4", 160, 90, frames=1, shots=1), target="vmaf=85")
    assert real_vmaf(plan, plan.rungs[-1]) == pytest.approx(plan.rungs[-1].scores["vmaf"], abs=3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "vmaff=93"}, "target: unknown measure 'vmaff'; did you mean vmaf"),
        ({"target": "vmaf=101"}, "between 0 and 100"),
        ({"metric": "crf"}, "metric: unknown measure"),
    ],
)
def test_a_bad_measure_is_refused_before_the_video_is_read(settings, message):
    with pytest.raises(InputError, match=message):
        ladder.plan("no such file", **settings)


@given(st.integers(1, 1200), st.floats(0.001, 1))
def test_scored_frames_have_both_neighbours(count, share):
    places = scored_frames(count, share)
    assert 1 <= len(places) <= 30
    assert set(places) <= set(range(1, count - 1) if count > 2 else range(count))
