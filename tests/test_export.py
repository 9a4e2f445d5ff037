"""Exports, run or read as their users would. The script obeys $FFMPEG, so these tests can try any version."""

import csv
import io
import json
import os
import shutil
import signal
import subprocess
import time
from fractions import Fraction

import av
import numpy as np
import pytest
import yaml
from encoder_support import encode, inputs_of, plan_of, settings_for, stored_frames, stored_packets
from ladder_plugins import ffmpeg_commands
from support import ffmpeg, ffprobe, make_clip, needs_ffmpeg, run_ladder

import ladder
from ladder import InputError, LadderError, registry
from ladder.geometry import Geometry
from ladder.media.error_meters import luma_mse

ODD_NAME = '=it\'s 10:30, 100%d [é] $(touch x) `touch y` "{{ z }}" <b>\n.mp4'
SMALL = {"width": 96, "height": 54}
PROGRAM = os.environ.get("FFMPEG", "ffmpeg")


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return make_clip(tmp_path_factory.mktemp("small") / "small.mp4", 192, 108, frames=40)


def run_script(plan, folder, *words, **environment):
    ladder.export(plan, output=folder / "encode.sh")
    argv = ["./encode.sh", *map(str, words)]
    return subprocess.run(argv, cwd=folder, env=os.environ | environment, capture_output=True, text=True, check=False)


def encoded(plan, folder):
    done = run_script(plan, folder)
    assert (done.returncode, done.stderr) == (0, "")
    return [folder / f"{rung.name}.mp4" for rung in plan.rungs]


def file_mse(path, recipe):
    return np.array([luma_mse(*pair) for pair in zip(stored_frames(path), inputs_of(recipe), strict=True)])


def keyframes(path):
    return [index for index, packet in enumerate(stored_packets(path)) if packet.is_keyframe]


def stand_in(folder, body):
    """A program that takes ffmpeg's place."""
    path = folder / "stand-in"
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return "./stand-in"


@needs_ffmpeg
def test_one_decode_gives_every_rung_as_our_own_encoder_would(video, tmp_path):
    plan = plan_of(video, SMALL | {"fps": Fraction(12)}, SMALL | {"crf": 30}, SMALL, {})
    for rung, path in zip(plan.rungs, encoded(plan, tmp_path), strict=True):
        recipe = plan.recipe(rung)
        packets, mse = encode(recipe)
        assert sum(p.size for p in stored_packets(path)) == pytest.approx(sum(p.size for p in packets), rel=0.03)
        assert file_mse(path, recipe).mean() == pytest.approx(np.mean(mse), rel=0.05)
        (stream,) = ffprobe(path, "stream=avg_frame_rate,start_time,sample_aspect_ratio")["streams"]
        assert stream == {"avg_frame_rate": f"{rung.fps}/1", "start_time": "0.000000", "sample_aspect_ratio": "1:1"}
        assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    assert ladder.export(plan).count('-i "$source"') == 1
    assert not list(tmp_path.glob(".ladder-??????"))


@needs_ffmpeg
@pytest.mark.parametrize("name", [*registry.names("encoder"), "mpeg4"])
def test_every_encoder_runs_quietly(name, video, tmp_path):
    plan = plan_of(video, **settings_for(name))
    (path,) = encoded(plan, tmp_path)
    assert keyframes(path) == [0, 12, 24, 36]
    assert file_mse(path, plan.recipe(plan.rungs[0])).mean() < 15
    assert b"hev1" not in path.read_bytes()


@needs_ffmpeg
@pytest.mark.parametrize(("name", "fps"), [("x264", 24), ("x264", 12), ("x265", 24)])
def test_uneven_gops_keep_their_own_crfs(name, fps, video, tmp_path):
    starts, crfs, choices = (0, 6, 20, 26, 34), (28, 40, 16, 40, 16), (16, 28, 40)
    rungs = [{"crf": 28, "gop_crf": crfs}, *({"crf": crf} for crf in choices)]
    plan = plan_of(video, *[rung | {"fps": fps} for rung in rungs], keyframes=starts, **settings_for(name))
    paths, recipe = encoded(plan, tmp_path), plan.recipe(plan.rungs[0])
    assert keyframes(paths[0]) == [start * fps // 24 for start in starts]
    mixed, *plain = (np.log(np.add.reduceat(file_mse(path, recipe), keyframes(path))) for path in paths)
    assert tuple(np.take(choices, np.abs(plain - mixed).argmin(axis=0))) == crfs
    assert ffprobe(paths[0], "stream=avg_frame_rate")["streams"] == [{"avg_frame_rate": f"{fps}/1"}]


@needs_ffmpeg
@pytest.mark.parametrize("name", ["x264", "x265"])
def test_two_passes_meet_each_average(name, clip, tmp_path):
    rungs = ({"width": 192, "height": 108, "two_pass_kbps": rate} for rate in (60, 120))
    plan = plan_of(clip, *rungs, SMALL, gop=48, **settings_for(name))
    rates = [sum(packet.size for packet in stored_packets(path)) / 125 / 5 for path in encoded(plan, tmp_path)]
    assert rates[:2] == pytest.approx([60, 120], rel=0.12)
    assert not list(tmp_path.rglob("*stats*"))


@needs_ffmpeg
def test_audio_is_stereo_aac_and_private_tags_are_gone(video, tmp_path):
    source = tmp_path / "tagged.mkv"
    tags = "-metadata", "location=+48.85+002.35/", "-metadata:s", "title=secret", "-metadata:s:a", "language=fra"
    ffmpeg("-i", video, "-f", "lavfi", "-i", "sine=d=3", "-ac", 6, "-c:v", "copy", "-c:a", "flac", *tags, source)
    for path in encoded(plan_of(source, SMALL, {}), tmp_path):
        with av.open(str(path)) as container:
            (audio,) = container.streams.audio
            codec = audio.codec_context
            assert (codec.name, codec.channels, codec.sample_rate, audio.language) == ("aac", 2, 48_000, "fra")
            assert audio.duration * audio.time_base == pytest.approx(40 / 24, abs=0.03)
        assert not any(text in path.read_bytes() for text in (b"secret", b"48.85", b"loci"))


@needs_ffmpeg
def test_odd_names_stay_text(video, tmp_path):
    source = shutil.copy(video, tmp_path / ODD_NAME)
    plan = plan_of(source, SMALL)
    assert run_script(plan, tmp_path, "out " + ODD_NAME).returncode == 0
    assert len(stored_packets(tmp_path / f"out {ODD_NAME}" / "r0.mp4")) == 40
    assert not list(tmp_path.rglob("[xy]"))
    (row,) = csv.DictReader(io.StringIO(ladder.export(plan, "csv")))
    assert row["source"] == "'" + ODD_NAME


@needs_ffmpeg
def test_the_script_replaces_only_its_own_files_and_never_its_input(video, tmp_path):
    plan, output = plan_of(shutil.copy(video, tmp_path / "in.mp4"), SMALL), tmp_path / "r0.mp4"
    assert [run_script(plan, tmp_path).returncode for _ in range(2)] == [0, 0]
    output.write_text("mine")
    refused = run_script(plan, tmp_path)
    assert (refused.returncode, output.read_text()) == (2, "mine")
    assert "--force" in refused.stderr
    assert run_script(plan, tmp_path, "--force").returncode == 0
    output.unlink()
    output.hardlink_to(tmp_path / "in.mp4")
    refused = run_script(plan, tmp_path, "--force")
    assert (refused.returncode, output.read_bytes()) == (2, video.read_bytes())
    assert "also the input" in refused.stderr


@needs_ffmpeg
def test_the_script_takes_the_same_video_elsewhere_and_no_other(video, clip, tmp_path):
    plan = plan_of(video, SMALL)
    refused = run_script(plan, tmp_path, "out", clip)
    assert refused.returncode == 2
    assert "not the video that was planned" in refused.stderr
    shutil.copy(video, tmp_path / "a:b.mp4")
    assert run_script(plan, tmp_path, "out", "a:b.mp4").returncode == 0


@needs_ffmpeg
def test_a_short_or_failed_encode_leaves_nothing(video, tmp_path):
    plan = plan_of(video, SMALL)
    longer = plan.model_copy(update={"source": plan.source.model_copy(update={"frames": 45})})
    short = run_script(longer, tmp_path, "out")
    assert (short.returncode, short.stderr) == (1, "r0: ffmpeg encoded 40 frames of 45, so no file was written\n")
    assert run_script(plan, tmp_path, "out", FFMPEG=stand_in(tmp_path, "touch r0.partial; exit 1")).returncode == 1
    assert not list((tmp_path / "out").iterdir())


def test_a_stopped_script_stops_its_encoder_and_leaves_nothing(video, tmp_path):
    ladder.export(plan_of(video), output=tmp_path / "encode.sh")
    environment = os.environ | {"FFMPEG": stand_in(tmp_path, "touch r0.partial; exec sleep 600")}
    with subprocess.Popen(["./encode.sh", "out"], cwd=tmp_path, env=environment, stdout=subprocess.PIPE) as script:
        while script.poll() is None and not list(tmp_path.rglob("r0.partial")):
            time.sleep(0.01)
        script.send_signal(signal.SIGTERM)
        script.communicate(timeout=60)  # the pipe closes only when the encoder is gone too
    assert script.returncode == 130
    assert not list((tmp_path / "out").iterdir())


@needs_ffmpeg
def test_argument_lists_run_together_and_alone(video, tmp_path):
    found = json.loads(ladder.export(plan_of(video, SMALL | {"fps": Fraction(12)}, {}), "json"))
    ((_, *together),), ((_, *alone),) = found["commands"], found["rungs"][0]["commands"]
    for folder, words in ("all", together), ("one", alone):
        (tmp_path / folder).mkdir()
        subprocess.run([PROGRAM, *words], cwd=tmp_path / folder, check=True, capture_output=True)
    assert [(r["file"], r["frames"]) for r in found["rungs"]] == [("r0.mp4", 20), ("r1.mp4", 40)]
    assert [len(stored_packets(path)) for path in sorted(tmp_path.glob("*/r?.mp4"))] == [20, 40, 20]


def test_a_film_with_many_shots_fits_on_command_lines(video):
    crfs = np.random.default_rng(0).integers(200, 300, 3000) / 10
    plan = plan_of(video, *[{"gop_crf": crfs.tolist()}] * 4, keyframes=[0, *range(30, 3000 * 48 - 48, 48)])
    plan = plan.model_copy(update={"source": plan.source.model_copy(update={"frames": 3000 * 48})})
    commands = json.loads(ladder.export(plan, "json"))["commands"]
    assert max(len(word) for words in commands for word in words) <= ffmpeg_commands.LONGEST_ARGUMENT
    assert [word for words in commands for word in words if word[-4:] == ".mp4" and word[0] == "r"] == [
        f"r{index}.mp4" for index in range(4)
    ]


def test_an_option_that_is_not_the_encoders_never_reaches_the_program(video):
    with pytest.raises(InputError, match="no option y"):
        ladder.export(plan_of(video, encoder_options={"y": "elsewhere.mp4"}))


def test_the_table_holds_each_rung(video):
    plan = plan_of(video, SMALL | {"two_pass_kbps": 90}, {"crf": 21.5, "scores": {"vmaf": 95.5}, "reason": "a, b"})
    rows = list(csv.DictReader(io.StringIO(ladder.export(plan, "CSV"))))
    columns = "name", "height", "rate_control", "crf", "bitrate_kbps", "gop_frames", "vmaf", "reason"
    assert [[row[column] for column in columns] for row in rows] == [
        ["r0", "54", "two-pass", "", "90", "12", "", "by hand"],
        ["r1", "108", "crf", "21.5", "500.0", "12", "95.5", "a, b"],
    ]


def test_shaka_streamer_reads_its_config(video):
    streamer = pytest.importorskip("streamer.bitrate_configuration", reason="needs the shaka-streamer package")
    plan = plan_of(video, SMALL | {"fps": Fraction(12), "bitrate_kbps": 99.6}, {}, encoder="x265")
    config = streamer.BitrateConfig(yaml.safe_load(ladder.export(plan, "shaka")))
    found = [
        (name, entry.max_width, entry.max_height, entry.max_frame_rate, entry.bitrates[streamer.VideoCodec.HEVC])
        for name, entry in config.video_resolutions.items()
    ]
    assert found[:2] == [("r0", 96, 54, 12, "100k"), ("r1", 192, 108, float("inf"), "500k")]
    assert max(layout.max_channels for layout in config.audio_channel_layouts.values()) >= 8
    with pytest.raises(InputError, match="one codec"):
        ladder.export(plan_of(video, **settings_for("mpeg4")), "shaka")


@pytest.mark.parametrize("format", registry.names("exporter"))
def test_every_format_guards_files_and_refuses_bad_geometry(format, video, tmp_path):
    source, saved, output = shutil.copy(video, tmp_path / "in.mp4"), tmp_path / "plan.json", tmp_path / "export"
    plan_of(source).save(saved)
    for _ in range(2):
        assert ladder.export(saved, format, output).encode() == output.read_bytes()
    for precious in saved, source:
        with pytest.raises(InputError, match="also an input"):
            ladder.export(saved, format, precious, force=True)
    output.write_text("mine")
    with pytest.raises(InputError, match="--force"):
        ladder.export(saved, format, output)
    failed = Geometry(msiq_rmse=1, msiq_w=1, ok=False, cause="mirrored")
    with pytest.raises(LadderError, match=r"r0 failed its geometry check \(mirrored"):
        ladder.export(plan_of(source, SMALL | {"geometry": failed}), format, output, force=True)
    assert output.read_text() == "mine"


def test_the_command_follows_a_moved_source(video, tmp_path):
    plan_of(shutil.copy(video, tmp_path / "old.mp4")).save(tmp_path / "plan.json")
    (tmp_path / "old.mp4").rename(tmp_path / "new.mp4")
    lost = run_ladder("export", "plan.json", cwd=tmp_path)
    assert (lost.returncode, lost.stdout, lost.stderr.count("\n")) == (2, "", 1)
    found = run_ladder("export", "plan.json", "--format", "ffmpeg", "--source", "new.mp4", cwd=tmp_path)
    assert (found.returncode, found.stderr) == (0, "")
    assert str(tmp_path / "new.mp4") in found.stdout
