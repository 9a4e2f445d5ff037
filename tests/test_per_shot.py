"""Key frames that follow the pictures, and a CRF for each GOP."""

import subprocess
from fractions import Fraction
from itertools import combinations, pairwise, product

import av
import numpy as np
import pytest
from encoder_support import stored_packets
from hypothesis import given
from hypothesis import strategies as st
from support import ffmpeg_ssim, ffprobe_kbps, landscape, needs_ffmpeg

import ladder
from ladder.config import load_config
from ladder.config.values import Size
from ladder.deliver import timeline
from ladder.encoder import find_encoder
from ladder.search import pool
from ladder.search.keyframes import GopRule, cheapest_starts, into_gops
from ladder.search.shots import watch
from ladder.select.curve import Curve, Timeline
from ladder.select.per_shot import CHANGE_COST, rung_gop_crfs, with_shot_offsets

WIDTH, HEIGHT = 256, 144
CUTS = (37, 90, 111)
FRAMES = 200


def shot_frames(cuts=CUTS, frames=FRAMES):
    """Slow pans. Every other shot has low contrast and noise, so that its bits buy little."""
    random = np.random.default_rng(0)
    for shot, (start, stop) in enumerate(pairwise((0, *cuts, frames))):
        scene = landscape(WIDTH + stop - start, HEIGHT, shot).astype(float)
        for offset in range(stop - start):
            luma = scene[:, offset : offset + WIDTH]
            luma = luma / 4 + 60 + random.normal(0, 1, luma.shape) if shot % 2 else luma
            samples = np.vstack([luma, np.full((HEIGHT // 2, WIDTH), 128)]).astype(np.uint8)
            yield av.VideoFrame.from_ndarray(samples, format="yuv420p")


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("shots") / "shots.mp4"
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 24, {"preset": "ultrafast", "crf": "8"})
        stream.codec_context.width, stream.codec_context.height, stream.codec_context.thread_count = WIDTH, HEIGHT, 1
        for frame in (*shot_frames(), None):
            container.mux(stream.encode(frame))
    return path


@pytest.fixture(scope="module")
def plan(video):
    return ladder.plan(video, per_shot=True, rungs=2, min_bitrate=10, cache_dir=video.with_name("cache"))


@pytest.mark.parametrize(
    ("settings", "fps", "multiple", "longest"),
    [
        ({}, "24", 1, 60),
        ({}, "25", 1, 62),
        ({}, "30000/1001", 1, 74),
        ({}, "60000/1001", 2, 148),
        ({"segment_seconds": 2}, "24", 1, 48),
        ({"max_gop_seconds": 1}, "24", 1, 24),
        ({}, "1/5", 1, 1),
    ],
)
def test_the_longest_gop_is_never_rounded_up(settings, fps, multiple, longest):
    assert GopRule.of(load_config(per_shot=True, **settings), Fraction(fps), multiple).longest == longest


@given(st.lists(st.integers(1, 50), min_size=1, max_size=14), st.integers(1, 2), st.integers(1, 4), st.integers(0, 3))
def test_key_frames_are_the_cheapest_that_the_rule_allows(costs, multiple, shortest, slack):
    rule = GopRule((shortest + slack) * multiple, multiple, shortest * multiple)

    def is_allowed(starts):
        gaps = np.diff(starts)
        return ((rule.shortest <= gaps) & (gaps <= rule.longest)).all() and len(costs) - starts[-1] <= rule.longest

    places = range(multiple, len(costs), multiple)
    every = [[0, *later] for count in range(len(places) + 1) for later in combinations(places, count)]
    starts, costs = cheapest_starts(np.array(costs, float), rule, is_end=True), np.array(costs)
    assert starts in every and is_allowed(starts)
    assert costs[starts].sum() == min(costs[other].sum() for other in every if is_allowed(other))


def test_gops_come_while_frames_stream_past_and_start_on_the_cuts():
    cuts, read = (14, 52, 64, 130), []
    frames = watch(read.append(None) or (frame, frame) for frame in shot_frames(cuts, 160))
    gops = [(start, len(held), len(read)) for start, held in into_gops(frames, GopRule(20, 2, 4))]
    assert [start for start, _, _ in gops] == np.cumsum([0] + [length for _, length, _ in gops[:-1]]).tolist()
    assert {start for start, _, _ in gops} >= set(cuts)
    assert all(start % 2 == 0 and length <= 20 and seen - start <= 123 for start, length, seen in gops)
    assert len(gops) == sum(-(-length // 20) for length in np.diff((0, *cuts, 160)))


def random_curve(seed, gops):
    random, crfs = np.random.default_rng(seed), np.linspace(1, 51, 26)
    seconds = random.uniform(0.5, 2.5, gops)

    def table(level, spread, slope):
        return random.normal(level, spread, (gops, 1)) + random.normal(slope, 0.01, (gops, 1)) * (crfs - 27)

    log_loss = table(-4.5, 0.7, 0.1)
    return Curve(
        Size(64, 36), 1, Timeline(seconds, seconds), crfs, table(6, 0.6, -0.12), log_loss, log_loss, 0 * seconds
    )


def allocated(curve, crf, looks=None, **settings):
    """By default the first three GOPs look so bad that the others may all rise."""
    looks = np.minimum(np.arange(len(curve.scaling_loss)) // 3, 1) * 0.9 if looks is None else looks
    config = load_config(per_shot=True, **settings)
    encoder = find_encoder("x264", config)
    crfs = rung_gop_crfs(with_shot_offsets([curve], looks, config, encoder)[0], crf, config, encoder)
    return np.full(len(curve.scaling_loss), crf) if crfs is None else crfs


@pytest.mark.parametrize("seed", range(10))
def test_crfs_save_bits_at_equal_quality_and_starve_no_gop(seed):
    curve = random_curve(seed, 30)
    crfs = allocated(curve, 27, max_crf_rise=2)
    fixed, varied, mean = curve.at(27), curve.at(crfs[:, None]), curve.timeline.mean
    assert mean(varied.ssim) >= mean(fixed.ssim) - 1e-12 and mean(varied.kbps) < 0.97 * mean(fixed.kbps)
    assert varied.ssim.min() >= fixed.ssim.min() - 1e-12 and crfs.max() <= 29
    assert (varied.kbps <= np.maximum(fixed.kbps, 2 * mean(fixed.kbps)) + 1e-9).all()


@pytest.mark.parametrize("seed", range(5))
def test_no_other_crfs_give_as_much_for_less(seed):
    curve = random_curve(seed, 3)
    every = curve.at(27 + np.array(list(product(np.arange(-5, 1.1, 0.5), repeat=3))).T)
    chosen, mean = curve.at(allocated(curve, 27, peak_ratio=20)[:, None]), curve.timeline.mean
    rivals = (mean(every.ssim) >= mean(chosen.ssim) - 1e-12) & (every.ssim.min(0) >= curve.at(27).ssim.min())
    costs = [mean(each.kbps * (1 + CHANGE_COST * (each.crf - 27) ** 2)) for each in (every, chosen)]
    assert costs[0][rivals].min() == pytest.approx(costs[1][0], rel=1e-4)


def test_a_gop_that_looks_bad_is_not_starved_whatever_ssim_says():
    curve = random_curve(0, 12)
    wanting = int(allocated(curve, 27).argmax())
    crfs = [allocated(curve, 27, np.where(np.arange(12) == wanting, own, [0.7] * 2 + [0.9] * 10)) for own in (0.9, 0.7)]
    assert [row[wanting] for row in crfs] == pytest.approx([30, 28])


@pytest.mark.parametrize("crf", [26, 26.7, 27.5, 28])
def test_every_gop_obeys_the_limits_on_crf(crf):
    crfs = allocated(random_curve(0, 30), crf, min_crf=26, max_crf=28)
    assert 26 <= crfs.min() < crfs.max() <= 28


def test_one_gop_or_no_rise_keeps_one_crf():
    assert allocated(random_curve(0, 1), 27.3) == [27.3]
    assert set(allocated(random_curve(0, 30), 27.3, max_crf_rise=0)) == {27.3}


def test_a_plan_follows_the_cuts_in_one_decode(plan):
    assert set(plan.keyframes) >= set(CUTS) and len(plan.keyframes) == 5
    assert max(map(len, plan.gops())) <= 60
    assert plan.stats.frames_decoded == FRAMES
    assert all(len(set(rung.gop_crf)) > 1 for rung in plan.rungs)


def test_a_title_too_long_to_keep_gets_the_same_key_frames(video, plan, monkeypatch):
    monkeypatch.setattr(pool, "BUDGET_BYTES", 150 * WIDTH * HEIGHT * 3 // 2)
    again = ladder.plan(video, plan.config, jobs=1)
    assert again.keyframes == plan.keyframes and again.stats.frames_decoded > FRAMES


@needs_ffmpeg
def test_the_delivered_rungs_beat_one_crf_on_even_gops(video, plan, tmp_path):
    delivered = ladder.encode(plan, tmp_path / "shots", hls=True, dash=True)
    assert all(check.ok for rung in delivered.delivery.rungs for check in rung.checks)
    files = [tmp_path / "shots" / f"{rung.name}.mp4" for rung in plan.rungs]
    for file in files:
        assert tuple(n for n, packet in enumerate(stored_packets(file)) if packet.is_keyframe) == plan.keyframes
    gops = {"gop_crf": None, "gop_kbps": (1,) * 5, "gop_ssim": (1,) * 5}
    crfs = {"coarse": plan.rungs[0].crf + 2, "fine": plan.rungs[0].crf - 2}
    rungs = [plan.rungs[0].model_copy(update=gops | {"name": name, "crf": crf}) for name, crf in crfs.items()]
    ladder.encode(plan.model_copy(update={"rungs": rungs, "keyframes": tuple(range(0, FRAMES, 48))}), tmp_path / "even")
    even = [(ffmpeg_ssim(file, video), ffprobe_kbps(file)) for file in sorted((tmp_path / "even").glob("*.mp4"))]
    assert ffprobe_kbps(files[0]) < 0.95 * np.interp(ffmpeg_ssim(files[0], video), *zip(*even, strict=True))


def gop_bytes(file, plan):
    return np.add.reduceat([packet.size for packet in stored_packets(file)], plan.keyframes)


@needs_ffmpeg
def test_the_script_gives_each_gop_the_bytes_that_its_crf_gives_alone(video, plan, tmp_path):
    crfs = (26, 32, 26, 32, 26)
    rung = plan.rungs[-1].model_copy(update={"crf": 29, "gop_crf": crfs, "maxrate_kbps": 9000, "bufsize_kbps": 18000})
    plain = [rung.model_copy(update={"name": f"crf{crf}", "crf": crf, "gop_crf": None}) for crf in (26, 32)]
    ladder.export(plan.model_copy(update={"rungs": (rung, *plain)}), "ffmpeg", tmp_path / "encode.sh")
    subprocess.run(["sh", tmp_path / "encode.sh", tmp_path], check=True, capture_output=True)
    fine, coarse, varied = (gop_bytes(tmp_path / f"{other.name}.mp4", plan) for other in (*plain, rung))
    assert (fine > 1.2 * coarse).all()
    assert varied == pytest.approx(np.where(np.equal(crfs, 26), fine, coarse), rel=0.1)


def test_the_peak_cap_holds_where_chunks_and_shots_join(plan, tmp_path, monkeypatch):
    monkeypatch.setattr(timeline, "CHUNK_SECONDS", 2)
    cap = round(plan.rungs[-1].bitrate_kbps)
    limits = {"gop_crf": (18, 30, 16, 16, 18), "maxrate_kbps": cap, "bufsize_kbps": 2 * cap}
    rung = plan.rungs[-1].model_copy(update=limits)
    ladder.encode(plan.model_copy(update={"rungs": (rung,)}), tmp_path / "out")
    packets = sorted(stored_packets(tmp_path / "out" / f"{rung.name}.mp4"), key=lambda packet: packet.dts)
    ahead = np.cumsum([0] + [packet.size / 125 - cap / 24 for packet in packets])
    assert cap < (ahead - np.minimum.accumulate(ahead)).max() <= 2 * cap


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"encoder": "vp9", "preset": "5"}, "vp9 cannot vary its CRF"),
        ({"encoder": "svtav1", "preset": "10"}, "svtav1 cannot vary its CRF"),
        ({"rate_control": "two-pass"}, "two passes leave no CRF to vary"),
    ],
)
def test_without_a_crf_to_vary_the_key_frames_still_follow_the_cuts(video, tmp_path, settings, cause):
    delivered = ladder.encode(video, tmp_path / "out", per_shot=True, rungs=1, end=4, effort="fast", **settings)
    assert delivered.keyframes == (0, 37, 90) and delivered.rungs[0].gop_crf is None
    assert f"per_shot only placed the key frames: {cause}" in delivered.notes
