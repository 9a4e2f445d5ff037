"""Planning, end to end, with the real encoder."""

import json
from itertools import pairwise

import av
import numpy as np
import pytest
from support import ffmpeg, ffmpeg_ssim, ffprobe_kbps, make_clip, needs_ffmpeg, run_ladder

import ladder
from ladder import geometry
from ladder.cli.main import main
from ladder.search import pool, spool


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    return tmp_path_factory.mktemp("warm")


@pytest.fixture(scope="module")
def planned(clip, warm):
    return ladder.plan(clip, cache_dir=warm, jobs=2)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return make_clip(tmp_path_factory.mktemp("small") / "small.mp4", 192, 108, frames=200, shots=3)


def real_figures(plan, rung, folder):
    """By plain ffmpeg, from the plan's numbers alone."""
    output, gop = folder / f"{rung.name}.mp4", round(2 * rung.fps)
    rate = ["-crf", rung.crf, "-maxrate", f"{rung.maxrate_kbps}k", "-bufsize", f"{rung.bufsize_kbps}k"]
    coding = ["-c:v", "libx264", "-threads", 1, "-g", gop, "-keyint_min", gop, "-sc_threshold", 0]
    ffmpeg("-i", plan.source.path, "-vf", f"scale={rung.width}:{rung.height}:flags=lanczos", *coding, *rate, output)
    return ffprobe_kbps(output), ffmpeg_ssim(output, plan.source.path)


def with_black(path, source, black_frames):
    """The source's frames, if any, after black ones."""
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", 24, {"preset": "ultrafast", "crf": "12"})
        stream.codec_context.width, stream.codec_context.height = 192, 108
        pictures = [np.full((162, 192), 128, np.uint8)] * black_frames
        pictures[0][:108] = 16
        if source:
            with av.open(str(source)) as container:
                pictures += [frame.to_ndarray() for frame in container.decode(video=0)][:96]
        for picture in pictures:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="yuv420p")))
        output.mux(stream.encode())
    return path


@needs_ffmpeg
def test_planned_figures_come_true(planned, tmp_path):
    for rung in planned.rungs[0], planned.rungs[-1]:
        kbps, ssim = real_figures(planned, rung, tmp_path)
        assert rung.bitrate_kbps == pytest.approx(kbps, rel=0.15)
        assert rung.ssim == pytest.approx(ssim, abs=0.008)


@needs_ffmpeg
def test_the_exhaustive_grid_agrees_with_ffmpeg(small, tmp_path):
    plan = ladder.plan(small, effort="exhaustive", min_bitrate=25)
    assert plan.stats.frames_encoded > 7 * plan.source.frames
    assert plan.stats.frames_decoded == plan.source.frames
    for rung in plan.rungs:
        kbps, ssim = real_figures(plan, rung, tmp_path)
        assert rung.bitrate_kbps == pytest.approx(kbps, rel=0.03)
        assert rung.ssim == pytest.approx(ssim, abs=0.002)


def test_a_plan_is_whole_after_one_decode(planned):
    assert planned.stats.frames_decoded == planned.source.frames == 120
    assert planned.keyframes == (0, 48, 96) and planned.cuts == (60,)
    for lower, upper in pairwise(planned.rungs):
        assert lower.bitrate_kbps < upper.bitrate_kbps and lower.ssim < upper.ssim and lower.width <= upper.width
    for rung in planned.rungs:
        assert rung.bitrate_interval_kbps[0] < rung.bitrate_kbps < rung.bitrate_interval_kbps[1]
        assert rung.ssim_interval[0] < rung.ssim < rung.ssim_interval[1]
        assert rung.worst.ssim == min(rung.gop_ssim) <= rung.ssim
        assert rung.maxrate_kbps == pytest.approx(2 * rung.bitrate_kbps, rel=0.02)
        assert rung.size == planned.source.size or rung.geometry.ok


def test_other_limits_reuse_the_cache(clip, warm, planned):
    again = ladder.plan(clip, cache_dir=warm, max_rungs=2, max_bitrate=planned.rungs[-1].bitrate_kbps * 2)
    assert len(again.rungs) <= 2
    assert (again.stats.frames_decoded, again.stats.frames_encoded) == (0, 0)


def test_rungs_depend_neither_on_jobs_nor_on_the_cache(small, tmp_path):
    first = ladder.plan(small, cache_dir=tmp_path / "one", jobs=1, min_bitrate=20)
    ladder.plan(small, cache_dir=tmp_path / "used", effort="fast", target="crf=30")
    assert ladder.plan(small, cache_dir=tmp_path / "used", jobs=5, min_bitrate=20).rungs == first.rungs


def test_a_title_larger_than_the_spool_is_sampled_in_one_decode(small, monkeypatch, tmp_path):
    for module in spool, pool:
        monkeypatch.setattr(module, "BUDGET_BYTES", 120 * 192 * 108 * 3 // 2)
    sampled = ladder.plan(small)
    assert sampled.stats.frames_decoded == sampled.source.frames
    whole = ladder.plan(small, effort="exhaustive")
    assert whole.stats.frames_decoded <= 2 * whole.source.frames
    assert sampled.rungs[-1].bitrate_kbps == pytest.approx(whole.rungs[-1].bitrate_kbps, rel=0.25)
    monkeypatch.undo()
    assert ladder.plan(small, effort="exhaustive", cache_dir=tmp_path).rungs == whole.rungs


def test_small_rungs_of_a_fast_source_take_every_second_frame(tmp_path):
    video = make_clip(tmp_path / "fast.mp4", 256, 144, frames=110, fps=50)
    plan = ladder.plan(video, sizes="72p,144p", force_sizes="72p,144p", min_bitrate=10)
    assert {(rung.height, rung.fps) for rung in plan.rungs} == {(72, 25), (144, 50)}
    assert {rung.fps for rung in ladder.plan(video, max_fps=30).rungs} == {25}


def test_black_counts_in_the_bitrate_but_not_in_the_cap(small, tmp_path):
    action = ladder.plan(small, end=4, max_bitrate="1M").rungs[-1]
    top = ladder.plan(with_black(tmp_path / "lead.mp4", small, 288), max_bitrate="1M").rungs[-1]
    assert top.bitrate_kbps == pytest.approx(action.bitrate_kbps / 4, rel=0.3)
    assert top.maxrate_kbps == pytest.approx(action.maxrate_kbps, rel=0.2)
    assert top.worst.start_s >= 12


def test_all_black_gives_one_finite_rung(tmp_path):
    plan = ladder.plan(with_black(tmp_path / "black.mp4", None, 100))
    (rung,) = plan.rungs
    assert rung.ssim > 0.999 and rung.bitrate_kbps < 10
    assert ladder.Plan.model_validate_json(plan.to_json()) == plan


@needs_ffmpeg
def test_a_starved_source_holds_the_ladder_down(small, tmp_path):
    ffmpeg("-i", small, "-c:v", "libx264", "-crf", 42, starved := tmp_path / "starved.mp4")
    plan = ladder.plan(starved, target="crf=16")
    assert "twice the source's" in plan.notes[0]
    assert real_figures(plan, plan.rungs[-1], tmp_path)[0] < 2.1 * plan.source.bitrate_kbps


def test_a_failed_geometry_check_is_loud(small, tmp_path, monkeypatch, capsys):
    describe = geometry.describe

    def flipped_if_reduced(frame):
        return (
            describe(frame) if frame.width == 192 else geometry.describe_luma(frame.to_ndarray()[: frame.height][::-1])
        )

    monkeypatch.setattr(geometry, "describe", flipped_if_reduced)
    assert main(["plan", str(small), "--sizes", "72p", "-o", str(tmp_path / "plan.json")]) == 1
    assert "failed the geometry check: the picture is flipped" in capsys.readouterr().err
    with pytest.raises(ladder.LadderError, match="geometry"):
        ladder.export(tmp_path / "plan.json", "ffmpeg")


def test_the_command_prints_a_table_or_json(clip, warm, planned, tmp_path):
    table = run_ladder("plan", clip, "--cache-dir", warm, "-o", tmp_path / "plan.json")
    assert table.returncode == 0 and all(rung.name in table.stdout for rung in planned.rungs)
    assert ladder.Plan.load(tmp_path / "plan.json").rungs == planned.rungs
    as_json = run_ladder("plan", clip, "--cache-dir", warm, "-o", tmp_path / "plan.json", "--json")
    assert json.loads(as_json.stdout) == json.loads((tmp_path / "plan.json").read_text())


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--min-bitrate 2M --max-bitrate 1M", ["min_bitrate", "max_bitrate"]),
        ("--force-sizes 360p --max-size 234p", ["force_sizes", "max_size"]),
        ("--force-sizes 360p --sizes 234p", ["force_sizes", "sizes"]),
        ("--target crf=20 --min-crf 25", ["target", "min_crf"]),
        ("--max-crf 70", ["max_crf", "51"]),
        ("--max-size 8p", ["8p"]),
        ("--prior nowhere.json", ["nowhere.json"]),
        ("--jobs 0", ["jobs"]),
    ],
)
def test_bad_settings_get_one_line(clip, flags, named, capsys):
    assert main(["plan", str(clip), *flags.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert all(word in line for word in named)


def test_the_cache_can_be_listed_and_cleared(small, tmp_path):
    ladder.plan(small, cache_dir=tmp_path, effort="fast")
    (tmp_path / "mine.txt").write_text("kept")
    assert ladder.cache("info", cache_dir=tmp_path).entries > 3
    assert main(["cache", "clear", "--cache-dir", str(tmp_path)]) == 0
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
