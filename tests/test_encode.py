"""The MP4 files and delivered.json, against the ffmpeg program."""

import csv
import json

import numpy as np
import pytest
from delivery_support import MARK_S, ladder_of, make_title, marks
from encoder_support import DESCRIBED, plan_of, stored_packets
from support import ffmpeg, ffmpeg_ssim, ffprobe, ffprobe_kbps, needs_ffmpeg, run_ladder

import ladder
from ladder.deliver import boxes
from ladder.errors import InputError


@pytest.fixture(scope="module")
def title(tmp_path_factory):
    path = tmp_path_factory.mktemp("title") / "title.mkv"
    return make_title(path, seconds=3, languages=("eng", "fre", "ger"), audio_from=0.7)


@pytest.fixture(scope="module")
def delivered(title, tmp_path_factory):
    folder = tmp_path_factory.mktemp("delivered")
    return folder / "out", ladder.encode(ladder_of(title), folder / "out", cache_dir=folder / "cache")


@needs_ffmpeg
def test_the_record_holds_the_figures_that_ffmpeg_measures(title, delivered):
    folder, plan = delivered
    assert ladder.Plan.load(folder / "delivered.json") == plan
    for rung, record in zip(plan.rungs, plan.delivery.rungs, strict=True):
        file = folder / f"{rung.name}.mp4"
        assert rung.bitrate_kbps == pytest.approx(ffprobe_kbps(file), rel=1e-4)
        assert rung.ssim == pytest.approx(ffmpeg_ssim(file, title), abs=0.05 * (1 - rung.ssim))
        assert (record.planned.bitrate_kbps, record.planned.ssim) == (500, 0.97)
        assert {check.name for check in record.checks if check.ok} >= {"frames", "key frames", "geometry", "peak cap"}


def test_every_frame_has_its_figures(delivered):
    folder, plan = delivered
    with (folder / "frames" / "r1.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [int(row["bytes"]) for row in rows] == [packet.size for packet in stored_packets(folder / "r1.mp4")]
    ssim = np.array([float(row["ssim"]) for row in rows])
    assert plan.rungs[1].gop_ssim == pytest.approx(ssim.reshape(3, 24).mean(axis=1), abs=1e-5)
    assert plan.rungs[1].worst.ssim == min(plan.rungs[1].gop_ssim)


def test_one_decode_feeds_every_rung_even_on_an_empty_cache(delivered):
    stats = delivered[1].stats
    assert (stats.frames_decoded, stats.frames_encoded) == (72, 3 * 72)


@needs_ffmpeg
def test_a_file_starts_fast_and_is_tagged_and_holds_nothing_private(title, delivered):
    folder, plan = delivered
    data = (folder / "r0.mp4").read_bytes()
    kinds = [box.kind for box in boxes.boxes(data)]
    assert kinds.index("moov") < kinds.index("mdat")
    for private in (b"48.8577", b"private title"):
        assert private in title.read_bytes()
        assert private not in data + (folder / "delivered.json").read_bytes()
    (video,) = ffprobe(folder / "r0.mp4", "stream")["streams"]
    tags = [video[name] for name in ("color_space", "color_primaries", "color_transfer", "color_range")]
    assert tags == [plan.source.colour.matrix, "bt709", "bt709", "tv"]
    assert (float(video["start_time"]), video["sample_aspect_ratio"]) == (0, "1:1")
    (audio,) = ffprobe(folder / "r0.mp4", "stream", "a")["streams"]
    assert (audio["codec_name"], audio["channels"], audio["sample_rate"]) == ("aac", 2, "48000")
    assert float(audio["duration"]) == pytest.approx(3, abs=0.025)


@needs_ffmpeg
def test_audio_that_starts_late_stays_in_step(delivered):
    assert marks(delivered[0] / "r2.mp4") == pytest.approx((MARK_S, MARK_S, 500), abs=0.002)


def test_tracks_that_are_left_out_are_listed(delivered):
    assert "audio delivered: stream 1 (eng); left out: stream 2 (fre), stream 3 (ger)" in delivered[1].notes[0]


@needs_ffmpeg
@pytest.mark.parametrize(
    ("choice", "languages", "first_pitch"),
    [("de, FRA", ["deu", "fra"], 1500), (2, ["fra"], 1000), ("all", ["eng", "fra", "deu"], 500), ("none", [], None)],
)
def test_tracks_are_chosen_by_language_or_index(title, tmp_path, choice, languages, first_pitch):
    ladder.encode(plan_of(title, preset="ultrafast"), tmp_path, audio=choice)
    streams = ffprobe(tmp_path / "r0.mp4", "stream", "a")["streams"]
    assert [stream["tags"]["language"] for stream in streams] == languages
    assert [stream["disposition"]["default"] for stream in streams] == [1, 0, 0][: len(languages)]
    assert not languages or marks(tmp_path / "r0.mp4")[2] == first_pitch


def test_a_track_that_is_not_there_is_named_beside_those_that_are(title, tmp_path):
    with pytest.raises(InputError, match=r"no track 'es'.*stream 1 \(eng\), stream 2 \(fre\)"):
        ladder.encode(ladder_of(title), tmp_path / "out", audio="es")
    assert not list((tmp_path / "out").glob("[!.]*"))


@needs_ffmpeg
def test_surround_becomes_stereo_with_its_centre_in_both_channels(tmp_path):
    centre = "aevalsrc=0|0|0.5*sin(2*PI*440*t)|0|0|0:c=5.1(side):s=44100:d=1"
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=64x36:d=1", "-f", "lavfi", "-i", centre, "-c:a", "ac3", tmp_path / "in.mkv")
    ladder.encode(plan_of(tmp_path / "in.mkv"), tmp_path)
    ffmpeg("-i", tmp_path / "r0.mp4", "-f", "f32le", tmp_path / "sound")
    (audio,) = ffprobe(tmp_path / "r0.mp4", "stream", "a")["streams"]
    assert (audio["channels"], audio["sample_rate"]) == (2, "48000")
    left, right = np.fromfile(tmp_path / "sound", np.float32).reshape(-1, 2).std(axis=0)
    assert left == pytest.approx(right, rel=0.01) and left > 0.08


@needs_ffmpeg
def test_an_encoder_without_a_plugin_is_delivered_but_not_packaged(title, tmp_path):
    plan = plan_of(title, custom_encoder=DESCRIBED, audio="none")
    (rung,) = ladder.encode(plan, tmp_path).rungs
    assert rung.ssim == pytest.approx(ffmpeg_ssim(tmp_path / "r0.mp4", title), abs=0.002)
    with pytest.raises(InputError, match=r"HLS and DASH take H\.264, HEVC, AV1 or VP9, and not mpeg4"):
        ladder.encode(plan, tmp_path, dash=True)


def test_a_plan_takes_only_delivery_settings(title, tmp_path):
    with pytest.raises(InputError, match="max_bitrate: the plan was made with another value"):
        ladder.encode(ladder_of(title), tmp_path, max_bitrate=300)


def test_plans_that_cannot_share_a_folder_are_refused(title, clip, tmp_path):
    for other, message in (
        (plan_of(clip, encoder="vp9"), "different videos"),
        (plan_of(title, encoder="vp9", start=1), "different parts"),
        (plan_of(title, {"name": "other"}), "both 8-bit SDR h264"),
        (plan_of(title, encoder="vp9"), "both have a rung named r0"),
    ):
        with pytest.raises(InputError, match=message):
            ladder.encode([ladder_of(title), other], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_command_prints_planned_beside_delivered_figures(title, tmp_path):
    folder = tmp_path / "it's 10:30, 100%d [é] $(x) <b>"
    (tmp_path / "plan").write_text(ladder_of(title).to_json(), "utf-16")
    result = run_ladder("encode", tmp_path / "plan", "-o", folder, "--hls", "--dash", "--audio", "fr")
    assert result.returncode == 0, result.stderr
    top = json.loads((folder / "delivered.json").read_text())["rungs"][-1]
    expected = ["r2", "256x144", "23.0", "500", f"{top['bitrate_kbps']:.0f}", "0.9700", f"{top['ssim']:.4f}"]
    assert result.stdout.splitlines()[-1].split()[:7] == expected
    assert "left out: stream 1 (eng), stream 3 (ger)" in result.stderr
    assert (folder / "master.m3u8").exists() and (folder / "manifest.mpd").exists()
