import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import ffmpeg, ffmpeg_ssim, make_clip, needs_ffmpeg, run_ladder

import ladder
from ladder.estimating.logs import read_log
from ladder.search.work import Work

SCRIPTS = Path(__file__).parents[1] / "scripts"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return make_clip(tmp_path_factory.mktemp("estimate") / "source.mp4", 320, 180, frames=48, fps=48)


def encoded(source, folder, filters, *words):
    """An encode, the psnr filter's log of it, and its PSNR."""
    encode, log = folder / "encode.mp4", folder / "psnr.log"
    ffmpeg("-i", source, "-vf", filters, "-preset", "veryfast", "-threads", 1, *words, encode)
    graph = f"[0:v]settb=1,setpts=N[a];[1:v]{filters},settb=1,setpts=N[b];[a][b]psnr=stats_file={log}"
    report = ffmpeg("-i", encode, "-i", source, "-lavfi", graph, "-f", "null", "-")
    return encode, log, float(re.search(r"PSNR y:(\S+)", report)[1])


def written(path, values):
    path.write_text("mse\n" + "\n".join(map(str, values)))
    return path


@needs_ffmpeg
@pytest.mark.parametrize("size", ["320x180", "192x108"])
def test_every_kind_is_near_ffmpeg_and_calibration_brings_it_nearer(source, tmp_path, size):
    encode, log, psnr = encoded(source, tmp_path, f"scale={size}", "-crf", 24)
    truth = ffmpeg_ssim(encode, source)
    for kind, figures in {"average": {"psnr": psnr}, "per-frame": {"log": log}}.items():
        plain = ladder.estimate(source, size=size, **figures)
        calibrated = ladder.estimate(source, encoded=encode, **figures)
        assert (plain.kind, plain.calibrated_frames, calibrated.calibrated_frames) == (kind, 0, 12)
        assert plain.ssim_interval[0] < truth < plain.ssim_interval[1]
        assert 1 - calibrated.ssim == pytest.approx(1 - truth, rel=0.02)
        assert plain.psnr == pytest.approx(psnr, abs=0.01)
        assert calibrated.notes == ()


@needs_ffmpeg
def test_a_psnr_that_was_taken_after_the_upscale_is_not_charged_twice(source, tmp_path):
    encode, *_ = encoded(source, tmp_path, "scale=192x108", "-crf", 24)
    report = ffmpeg("-i", encode, "-i", source, "-lavfi", "[0:v]scale=320x180[a];[a][1:v]psnr", "-f", "null", "-")
    found = ladder.estimate(source, psnr=float(re.search(r"PSNR y:(\S+)", report)[1]), size="320x180", encoded=encode)
    assert 1 - found.ssim == pytest.approx(1 - ffmpeg_ssim(encode, source), rel=0.03)


@needs_ffmpeg
def test_a_rung_at_half_the_frame_rate_is_scored_on_its_own_frames(source, tmp_path):
    encode, log, _ = encoded(source, tmp_path, "framestep=2", "-crf", 24)
    ffmpeg("-i", source, "-vf", "framestep=2", "-qp", 0, "-preset", "ultrafast", tmp_path / "halved.mp4")
    truth = ffmpeg_ssim(encode, tmp_path / "halved.mp4")
    assert 1 - ladder.estimate(source, log=log, encoded=encode).ssim == pytest.approx(1 - truth, rel=0.02)
    assert ladder.estimate(source, log=log).notes == ("the log is taken to have 24 frames a second",)


@needs_ffmpeg
def test_an_mse_is_in_the_units_of_a_10_bit_encode(source, tmp_path):
    encode, _, psnr = encoded(source, tmp_path, "format=yuv420p10le", "-crf", 24)
    found = ladder.estimate(source, mse=1023**2 / 10 ** (psnr / 10), encoded=encode)
    assert 1 - found.ssim == pytest.approx(1 - ffmpeg_ssim(encode, source), rel=0.03)


@needs_ffmpeg
def test_black_takes_no_share_of_an_average(source, tmp_path):
    padded = tmp_path / "padded.mp4"
    ffmpeg("-i", source, "-vf", "tpad=start=48", "-qp", 0, "-preset", "ultrafast", padded)
    halved = (1 - ladder.estimate(source, mse=8).ssim) / 2
    assert 1 - ladder.estimate(padded, mse=4).ssim == pytest.approx(halved, rel=0.01)


@needs_ffmpeg
def test_an_encode_of_something_else_is_refused(source, tmp_path):
    mirrored, *_ = encoded(source, tmp_path, "hflip,scale=192x108")
    with pytest.raises(ladder.InputError, match="mirrored"):
        ladder.estimate(source, psnr=40, encoded=mirrored)
    with pytest.raises(ladder.InputError, match="--start and --end"):
        ladder.estimate(source, psnr=40, encoded=mirrored, end=0.5)
    with pytest.raises(ladder.InputError, match="is shown as 192x108"):
        ladder.estimate(source, psnr=40, encoded=mirrored, size="256x144")
    assert "are the figures of this encode" in ladder.estimate(source, psnr=30, encoded=source).notes[0]


def test_the_same_error_in_any_form_gives_the_papers_formula(source, tmp_path):
    found = ladder.estimate(source, log=written(tmp_path / "even.csv", [6.5025] * 48))
    assert found.ssim == pytest.approx(1 - found.k * 6.5025)
    for figures in {"psnr": 40}, {"mse": 6.5025}, {"mse": 6.5025 * (1023 / 255) ** 2, "bit_depth": 10}:
        assert 1 - ladder.estimate(source, **figures).ssim == pytest.approx(1 - found.ssim, rel=0.02)


def test_extreme_figures_stay_between_0_and_1(source):
    assert ladder.estimate(source, psnr=np.inf).ssim == 1
    assert ladder.estimate(source, psnr=6).ssim == 0


def test_one_decode_serves_all_the_usual_sizes(clip, monkeypatch):
    native = ladder.estimate(clip, psnr=40)
    monkeypatch.delattr(Work, "decode")
    small = ladder.estimate(clip, psnr=40, size="234P")
    assert (small.width, small.height, small.coding_loss) == (416, 234, native.coding_loss)
    assert small.scaling_loss > native.scaling_loss == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "exactly one"),
        ({"psnr": 40, "mse": 3}, "exactly one"),
        ({"psnr": np.nan}, "not a possible PSNR"),
        ({"mse": -1}, "not a possible MSE"),
        ({"mse": 1e6}, "not possible at 8 bits"),
        ({"mse": 3, "size": "big"}, "not a size"),
        ({"mse": 3, "size": "640x360"}, "reaches past"),
        ({"mse": 3, "size": "4x4"}, "too small"),
        ({"log": "none.csv"}, "none.csv: no such file"),
    ],
)
def test_bad_input_is_named(source, arguments, message):
    with pytest.raises(ladder.InputError, match=message):
        ladder.estimate(source, **arguments)


def test_a_log_that_stops_early_is_refused(source, tmp_path):
    with pytest.raises(ladder.InputError, match=r"lists 35 frames, but source\.mp4 has 48"):
        ladder.estimate(source, log=written(tmp_path / "short.csv", [3] * 35))


def test_the_command_prints_json_without_importing_scipy(source):
    done = run_ladder(
        "estimate", source, "--psnr", "40 dB", "--json", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    assert json.loads(done.stdout)["ssim"] == ladder.estimate(source, psnr=40).ssim
    assert "numpy" in done.stderr
    assert "scipy" not in done.stderr


@needs_ffmpeg
@pytest.mark.parametrize(
    ("words", "kind"),
    [
        (["-c:v", "mpeg4", "-bf", 2, "-q", 6, "-flags", "+psnr", "-vstats_file", "LOG"], "vstats"),
        (["-c:v", "libx265", "-x265-params", "psnr=1:keyint=20:open-gop=0:csv-log-level=1:csv=LOG"], "x265 CSV"),
    ],
)
def test_an_encoders_log_agrees_with_a_decode_frame_by_frame(source, tmp_path, words, kind):
    own = tmp_path / "own.log"
    _, log, _ = encoded(source, tmp_path, "scale=192x112", *(str(word).replace("LOG", str(own)) for word in words))
    assert read_log(own).format == kind
    assert read_log(own).values == pytest.approx(read_log(log).values, abs=0.05)


@needs_ffmpeg
def test_the_shell_wrapper(tmp_path):
    video = make_clip(tmp_path / "it's $(x): 1.mp4", frames=6)
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["sh", SCRIPTS / "estimate_rungs.sh", video, tmp_path / "out"]
    rungs = dict(map(str.split, subprocess.check_output(command, env=os.environ | path, text=True).splitlines()))
    assert list(rungs) == ["234p", "288p", "360p"]
    assert float(rungs["360p"]) == pytest.approx(ffmpeg_ssim(tmp_path / "out" / "360p.webm", video), abs=0.005)


@needs_ffmpeg
def test_the_python_wrapper(source):
    command = [sys.executable, SCRIPTS / "estimate_crf.py", source, "--height", "144", "--ssim", "0.9"]
    *misses, reached = (float(line.split()[-1]) for line in subprocess.check_output(command).splitlines())
    assert max(misses) < 0.9 <= reached
