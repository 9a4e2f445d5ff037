"""Each awkward kind of file, through plan, encode, check and the exported script, beside what ffmpeg shows."""

import json
import subprocess

import numpy as np
import pytest
from awkward import KINDS, LOCATION, run_script, shown
from support import needs_ffmpeg

import ladder

pytestmark = needs_ffmpeg


def worst_frame_error(pictures, others):
    assert pictures.shape == others.shape
    return np.abs(pictures - others).mean(axis=(1, 2, 3)).max()


def assert_is_plain_video(path, kind, source):
    argv = ["ffprobe", "-v", "error", "-show_streams", "-show_format", "-of", "json", path]
    found = subprocess.check_output(argv, text=True)
    (stream,) = json.loads(found)["streams"]
    expected = {
        **{"width": kind.size[0], "height": kind.size[1], "nb_frames": str(kind.frames), "start_time": "0.000000"},
        **{"r_frame_rate": f"{kind.fps}/1", "pix_fmt": "yuv420p", "field_order": "progressive"},
        **{"sample_aspect_ratio": "1:1", "color_range": "tv", "color_space": source.colour.matrix},
        **{"color_primaries": "bt709", "color_transfer": "bt709"},
    }
    assert {key: stream.get(key) for key in expected} == expected
    assert float(stream["duration"]) == pytest.approx(kind.frames / kind.fps, abs=0.002)
    assert not stream.get("side_data_list")
    assert LOCATION[:6] not in found


@pytest.mark.parametrize("name", KINDS)
def test_every_verb_shows_it_as_ffmpeg_does(name, tmp_path):
    kind = KINDS[name]
    video = kind.make(tmp_path / name)
    plan = ladder.plan(video, preset="veryfast", target="crf=10", min_crf=10, max_bitrate="5M", rungs=1, jobs=1)
    source, top = plan.source, f"{plan.rungs[-1].name}.mp4"
    assert (source.size, source.fps, source.frames) == (kind.size, kind.fps, kind.frames)
    assert kind.decided in " ".join(source.decisions)
    assert LOCATION[:6] not in plan.to_json()

    ladder.encode(plan, tmp_path / "encoded", jobs=1)
    encoded, scripted = tmp_path / "encoded" / top, run_script(plan, tmp_path / "scripted") / top
    assert_is_plain_video(encoded, kind, source)
    assert_is_plain_video(scripted, kind, source)
    assert ladder.check(video, encoded, jobs=1).ok

    pictures = shown(encoded, kind.size)
    assert worst_frame_error(pictures, shown(scripted, kind.size)) < 3
    if kind.shown_by:  # a frame's neighbour, the wrong range or the wrong matrix is further off
        assert worst_frame_error(pictures, shown(video, kind.size, kind.shown_by)) < 3
