"""Checks and corrections, two passes, and the joins between chunks."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from delivery_support import make_title
from encoder_support import DESCRIBED, kbps, plan_of, settings_for, stored_frames, stored_packets
from support import run_ladder

import ladder
from ladder.deliver import timeline
from ladder.deliver.checks import ChecksFailed, stream_checks
from ladder.deliver.figures import StoredVideo
from ladder.media.graph import Filter
from ladder.recipe import Recipe


@pytest.fixture(scope="module")
def title(tmp_path_factory):
    """Its noise runs from 2.5 s to 5 s."""
    path = tmp_path_factory.mktemp("title") / "title.mkv"
    return make_title(path, seconds=6, size=(160, 90), languages=(), burst=range(60, 120))


@pytest.fixture
def short_chunks(monkeypatch):
    monkeypatch.setattr(timeline, "CHUNK_SECONDS", 1)


def buffer_needed(path, maxrate_kbps):
    """In kbit: the most that any run of frames holds beyond what the link brings meanwhile."""
    bits = 8 * np.array([packet.size for packet in sorted(stored_packets(path), key=lambda packet: packet.dts)])
    runs = (
        bits[first:].cumsum() - np.arange(len(bits) - first) * maxrate_kbps * 1000 / 24 for first in range(len(bits))
    )
    return max(run.max() for run in runs) / 1000


@pytest.mark.parametrize(
    ("rung", "limits", "lowest", "highest"),
    [
        ({}, {"max_bitrate": 25}, 20, 25),
        ({"crf": 36, "maxrate_kbps": 20, "bufsize_kbps": 40}, {"min_bitrate": 40}, 40, 50),
        ({"gop_crf": [20, 20, 24, 24, 24, 20]}, {"max_bitrate": 25}, 20, 25),
        ({"two_pass_kbps": 50}, {"max_bitrate": 35}, 28, 35),
    ],
)
def test_a_rung_outside_the_users_bitrates_is_encoded_again(tmp_path, rung, limits, lowest, highest):
    title = make_title(tmp_path / "title.mkv", seconds=6, size=(160, 90), languages=())
    plan = ladder.encode(plan_of(title, rung, gop=24, preset="veryfast", **limits), tmp_path)
    assert lowest <= kbps(stored_packets(tmp_path / "r0.mp4"), 24) <= highest
    assert next(iter(limits)) in plan.delivery.rungs[0].corrections[0]
    assert plan.delivery.rungs[0].planned.crf == rung.get("crf", 23)


def test_only_the_rung_at_fault_is_encoded_again(title, tmp_path):
    plan = ladder.encode(plan_of(title, {"crf": 40}, {}, preset="veryfast", max_bitrate=100), tmp_path)
    low, top = plan.delivery.rungs
    assert not low.corrections and plan.stats.frames_encoded == 144 * (2 + len(top.corrections)) > 288


def test_a_limit_that_cannot_be_kept_delivers_nothing_and_exits_1(title, tmp_path):
    plan_of(title, preset="veryfast", max_bitrate=30, max_crf=25).save(tmp_path / "plan.json")
    result = run_ladder("encode", tmp_path / "plan.json", "-o", tmp_path / "out", "--hls")
    assert result.returncode == 1
    assert "25.0" in result.stdout and "FAILED: max bitrate" in result.stdout
    assert "r0 fails the max bitrate check" in result.stderr.splitlines()[-1]
    assert not list((tmp_path / "out").glob("[!.]*"))


def test_a_peak_that_the_encoder_does_not_cap_is_reported_or_if_the_user_set_it_corrected(title, tmp_path):
    rung = {"crf": 20, "maxrate_kbps": 300, "bufsize_kbps": 300}
    loose = ladder.encode(plan_of(title, rung, gop=48, **settings_for("vp9")), tmp_path)
    assert buffer_needed(tmp_path / "r0.mp4", 300) > 300 and "at 300 kbit/s it needs" in loose.notes[0]
    ladder.encode(plan_of(title, rung, gop=48, peak_ratio=1.5, **settings_for("vp9")), tmp_path)
    assert buffer_needed(tmp_path / "r0.mp4", 300) <= 303


def test_a_missed_target_or_step_is_reported(title, tmp_path):
    plan = plan_of(title, {"crf": 34}, {}, preset="ultrafast", end=1, target="ssim=0.9999", max_step=1.2)
    target, step = ladder.encode(plan, tmp_path).notes
    assert "under the target of 0.9999" in target and "times as much as r0" in step


def test_a_mirrored_encode_fails_the_geometry_check(title, tmp_path, monkeypatch):
    monkeypatch.setattr(Recipe, "filters", lambda _: [Filter("hflip")])
    with pytest.raises(ChecksFailed, match="geometry check: the picture is mirrored"):
        ladder.encode(plan_of(title, preset="ultrafast"), tmp_path)


def test_an_encoder_that_adds_key_frames_fails_their_check(title, tmp_path):
    described = DESCRIBED | {"options": DESCRIBED["options"] | {"g": 5}}
    with pytest.raises(ChecksFailed, match=r"key frames check: the one at 0\.208 s is not in the plan"):
        ladder.encode(plan_of(title, custom_encoder=described), tmp_path)


def test_a_lost_frame_and_an_open_gop_fail_their_checks(title, tmp_path):
    plan = ladder.encode(plan_of(title, preset="ultrafast", end=1), tmp_path)
    order = list(range(24))
    whole = StoredVideo([Fraction(frame, 24) for frame in order], [100] * 24, [frame % 12 == 0 for frame in order])

    def failed(order):
        video = replace(whole, seconds=[Fraction(n, 24) for n in order], is_key=[n % 12 == 0 for n in order])
        return [check.name for check in stream_checks(plan, plan.rungs[0], video) if not check.ok]

    assert failed(order) == []
    assert failed(order[:-1]) == failed([*order[:-1], 25]) == ["frames"]
    assert failed([*order[:11], 12, 11, *order[13:]]) == ["key frames"]


@pytest.mark.parametrize("encoder", ["x264", "x265", "svtav1", "vp9"])
def test_chunks_join_into_one_stream(title, tmp_path, short_chunks, encoder):
    keyframes = (0, 20, 26, 60) if encoder == "x264" else (0, 24, 48)
    plan = plan_of(title, {"fps": 12}, {}, keyframes=keyframes, end=71 / 24, **settings_for(encoder))
    assert len(timeline.chunks(plan.keyframes, 71, Fraction(24))) == 2
    delivered = ladder.encode(plan, tmp_path)
    reference = [frame.to_ndarray()[:90].astype(float) for frame in stored_frames(title)[:71]]
    for rung, step in zip(delivered.rungs, (2, 1), strict=True):
        frames = stored_frames(tmp_path / f"{rung.name}.mp4")
        assert [round(frame.time * 24, 3) for frame in frames] == list(range(0, 71, step))
        assert tuple(round(frame.time * 24) for frame in frames if frame.key_frame) == keyframes
        mse = np.mean([(a.to_ndarray()[:90] - b) ** 2 for a, b in zip(frames, reference[::step], strict=True)])
        assert rung.psnr == pytest.approx(10 * np.log10(255**2 / mse), abs=0.1)


@pytest.mark.parametrize("rung", [{"crf": 16}, {"gop_crf": [30, 30, 12, 20, 12, 30]}])
def test_the_peak_cap_holds_across_joins_at_the_first_attempt(title, tmp_path, short_chunks, rung):
    plan = plan_of(title, rung | {"maxrate_kbps": 150, "bufsize_kbps": 300}, gop=24, preset="veryfast")
    delivered = ladder.encode(plan, tmp_path, jobs=1)
    assert 150 < buffer_needed(tmp_path / "r0.mp4", 150) <= 303
    assert not delivered.delivery.rungs[0].corrections


def test_a_crf_per_gop_reaches_the_right_gops_of_later_chunks(title, tmp_path, short_chunks):
    crfs = [23, 23, 23, 35, 23, 23]
    plan = plan_of(title, {}, {"gop_crf": crfs}, gop=24, preset="veryfast")
    even, varied = ladder.encode(plan, tmp_path, jobs=1).rungs
    ratios = np.divide(varied.gop_kbps, even.gop_kbps)
    assert ratios[3] < 0.4 and np.delete(ratios, 3) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("encoder", ["x264", "x265"])
def test_two_passes_meet_the_average_and_spend_it_where_the_plan_does(title, tmp_path, monkeypatch, encoder):
    monkeypatch.setattr(timeline, "CHUNK_SECONDS", 3)
    rung = {"two_pass_kbps": 150, "gop_kbps": [100, 100, 100, 200, 200, 200]}
    (real,) = ladder.encode(plan_of(title, rung, gop=24, **settings_for(encoder)), tmp_path).rungs
    assert kbps(stored_packets(tmp_path / "r0.mp4"), 24) == pytest.approx(150, rel=0.12)  # 3 s is short for two passes
    assert np.reshape(real.gop_kbps, (2, 3)).mean(axis=1) == pytest.approx([100, 200], rel=0.3)


@pytest.mark.parametrize("rung", [{}, {"two_pass_kbps": 150}])
def test_an_interrupted_run_resumes_and_gives_the_same_bytes(title, tmp_path, short_chunks, rung):
    size = {"width": 128, "height": 72}  # with AVX-512, x264 repeats itself exactly only at multiples of 128
    plan = plan_of(title, size | {"crf": 30}, size | rung, gop=24, preset="veryfast")
    undisturbed = ladder.encode(plan, tmp_path / "whole", hls=True, jobs=1)

    def interrupt(stage, done, total):
        if stage == "encoding" and done > 0.75 * total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ladder.encode(plan, tmp_path / "out", hls=True, jobs=1, progress=interrupt)
    assert not list((tmp_path / "out").glob("[!.]*"))
    resumed = ladder.encode(plan, tmp_path / "out", hls=True, jobs=1)
    assert resumed.stats.frames_decoded <= 72 and resumed.stats.frames_encoded <= 2 * 72
    assert resumed.rungs == undisturbed.rungs
    for name in ("r0.mp4", "r1.mp4", "master.m3u8"):
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
    assert not (tmp_path / "out" / ".ladder-unfinished").exists()


@pytest.mark.parametrize("fault", ["another plan", "damage"])
def test_chunks_that_do_not_fit_are_not_used(title, tmp_path, short_chunks, fault):
    def interrupt(stage, *_):
        if stage == "checking":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ladder.encode(plan_of(title, preset="ultrafast"), tmp_path, progress=interrupt)
    chunks = list((tmp_path / ".ladder-unfinished").glob("*.npz"))
    assert len(chunks) == 6
    for chunk in chunks if fault == "damage" else ():
        data = chunk.read_bytes()
        chunk.write_bytes(data[:-3000] + bytes(100) + data[-2900:])
    plan = plan_of(title, {"crf": 23 if fault == "damage" else 24}, preset="ultrafast")
    assert ladder.encode(plan, tmp_path).stats.frames_encoded == 144
