import json

import pytest
from support import ffmpeg, make_clip, needs_ffmpeg, run_ladder

import ladder
from ladder.media.stored_frames import StoredFrames

pytestmark = needs_ffmpeg

SMALL = "scale=160:90"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return make_clip(tmp_path_factory.mktemp("check") / "source.mp4", 320, 180, frames=60, fps=60, shots=3)


def encoded(source, path, *words):
    ffmpeg("-i", source, "-preset", "ultrafast", "-threads", 1, *words, path)
    return path


HONEST = {
    "coarse": ["-vf", SMALL, "-crf", 40],
    "enlarged": ["-vf", "scale=480:270"],
    "anamorphic": ["-vf", "scale=180:180,setsar=16/9"],
    "every second frame": ["-vf", f"framestep=2,{SMALL}"],
    "24 of 60 frames": ["-r", 24],
    "5 of 60 frames": ["-vf", "fps=5"],
    "full range": ["-vf", "scale=out_range=pc", "-pix_fmt", "yuvj420p"],
    "10-bit 4:4:4": ["-pix_fmt", "yuv444p10le"],
    "interlaced": ["-vf", "interlace", "-flags", "+ildct"],
    "graded": ["-vf", "eq=gamma=0.6:contrast=1.2"],
}


@pytest.mark.parametrize("words", HONEST.values(), ids=HONEST)
def test_an_honest_encode_passes(source, tmp_path, words):
    encode = encoded(source, tmp_path / "encode.mp4", *words)
    found = ladder.check(source, encode)
    assert (found.cause, found.notes) == (None, ())
    assert ladder.check(encode, source).cause is None


FAULTS = {
    "scale=326:180,setsar=1": "too wide",
    "scale=180:180,setsar=1": "too tall",
    "crop=iw*0.96:ih": "too tall",
    "pad=iw:ih*1.04:0:oh/50": "too tall",
    "transpose=clock": "a quarter clockwise",
    "hflip": "mirrored",
    "vflip": "flipped top to bottom",
    "rotate=5*PI/180": "has moved",
    "shear=shx=0.15": "has moved",
    "scale=304:180,pad=320:180:8:0,setsar=1": "has moved",
    "crop=300:168,scale=320:180,setsar=1": "has moved",
    "drawbox=t=fill": "blank",
}


@pytest.fixture(scope="module")
def slow_source(source):
    return encoded(source, source.with_name("slow.mp4"), "-vf", "framestep=5", "-crf", 12)


@pytest.mark.parametrize(("filters", "cause"), FAULTS.items())
def test_a_fault_is_named(slow_source, tmp_path, filters, cause):
    found = ladder.check(slow_source, encoded(slow_source, tmp_path / "encode.mp4", "-vf", filters))
    assert not found.ok
    assert cause in found.cause


def test_a_blank_source_passes_with_a_note(slow_source, tmp_path):
    black = encoded(slow_source, tmp_path / "black.mp4", "-vf", "drawbox=t=fill:c=black")
    found = ladder.check(black, black)
    assert found.ok
    assert "only their shape" in found.notes[0]


def test_another_video_fails(source, tmp_path):
    assert not ladder.check(source, make_clip(tmp_path / "other.mp4", 320, 180, frames=60, fps=60, seed=9)).ok


def test_source_settings_say_what_the_encode_should_show(source, tmp_path):
    cut = "trim=0.25:0.75,setpts=PTS-STARTPTS,crop=200:100:20:40,transpose=clock"
    encode = encoded(source, tmp_path / "encode.mp4", "-vf", cut)
    settings = {"rotate": 90, "crop": "100:200:40:20"}
    assert ladder.check(source, encode, start=0.25, end=0.75, **settings).cause is None
    untrimmed = ladder.check(source, encode, **settings)
    assert not untrimmed.ok
    assert "--start" in untrimmed.notes[0]


@pytest.mark.parametrize(("words", "note"), [(["-t", 0.5], "start together"), (["-ss", 0.5], "end together")])
def test_an_excerpt_from_either_end_is_found(source, tmp_path, words, note):
    excerpt = encoded(source, tmp_path / "excerpt.mp4", *words)
    for found in ladder.check(source, excerpt), ladder.check(excerpt, source):
        assert found.ok
        assert note in found.notes[0]


def test_hdr_compares_with_hdr_and_with_sdr(slow_source, tmp_path):
    tags = ["-color_trc", "arib-std-b67", "-color_primaries", "bt2020", "-colorspace", "bt2020nc"]
    hdr = encoded(slow_source, tmp_path / "hdr.mp4", "-pix_fmt", "yuv420p10le", *tags)
    assert ladder.check(hdr, encoded(hdr, tmp_path / "kept.mp4", "-vf", SMALL, *tags)).cause is None
    assert ladder.check(hdr, slow_source, keep_hdr=True).cause is None
    assert not ladder.check(hdr, encoded(slow_source, tmp_path / "tilted.mp4", "-vf", "rotate=5*PI/180")).ok


def test_a_long_title_is_sampled_to_its_end_without_decoding_it_all(tmp_path, monkeypatch):
    title = tmp_path / "title.mp4"
    ffmpeg("-f", "lavfi", "-i", "testsrc2=64x36:5:600", "-g", 10, "-preset", "ultrafast", title)
    frames, decode = [], StoredFrames.decode

    def counted(*arguments):
        for frame in decode(*arguments):
            frames.append(frame.pts)
            yield frame

    monkeypatch.setattr(StoredFrames, "decode", counted)
    found = ladder.check(title, title)
    assert found.ok
    assert found.times_s[-1] > 500
    assert 0 < len(frames) < 600


def test_the_command_reports_by_its_exit_status(slow_source, tmp_path):
    passed = run_ladder("check", slow_source, slow_source, "--json")
    assert passed.returncode == 0
    assert json.loads(passed.stdout).items() >= {"ok": True, "msiq_rmse": 0, "source_size": "320x180"}.items()
    failed = run_ladder("check", slow_source, slow_source, "--mirror", "yes")
    assert (failed.returncode, failed.stdout.splitlines()[0]) == (1, "FAILED: the picture is mirrored")
    missing = run_ladder("check", slow_source, tmp_path / "none.mp4")
    assert (missing.returncode, missing.stderr) == (2, f"ladder: {tmp_path / 'none.mp4'}: no such file or directory\n")
