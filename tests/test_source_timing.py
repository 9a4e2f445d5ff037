"""Which frame is shown when, and audio in step with it."""

from fractions import Fraction

import av
import numpy as np
import pytest
from awkward import H264, KINDS, MPEG2, joined, lumas, made, pattern, plain, run_script, samples, source_of, woven
from hypothesis import given
from hypothesis import strategies as st
from support import ffmpeg, needs_ffmpeg

import ladder
from ladder.media.audio import audio_frames
from ladder.media.decoding import frames_at, reference_frames
from ladder.media.timing import USUAL_RATES, steady_rate

SMALL = {"size": "64x48", "rate": 10, "frames": 150}
LONG_FILES = {
    "closed.mp4": plain("-g 12", **SMALL),
    "open.mkv": plain("-x264-params open-gop=1:keyint=12", **SMALL),
    "refreshed.mp4": plain("-x264-params intra-refresh=1:keyint=12", **SMALL),
    "uneven.mp4": plain("-g 12 -vf select=gt(mod(n*n\\,11)\\,1) -fps_mode vfr", **SMALL),
    "broadcast.ts": f"{pattern(**SMALL)} {MPEG2} -pix_fmt yuv420p -bf 2",
}


@needs_ffmpeg
@pytest.mark.parametrize("name", LONG_FILES)
def test_frames_are_the_same_from_any_start_and_with_any_threads(tmp_path, name):
    video = made(LONG_FILES[name])(tmp_path / name)
    source = source_of(video)
    whole = samples(reference_frames(source))
    for start in (1, 23, 24, 25, 59, 60, 107, source.frames - 1):
        assert np.array_equal(samples(reference_frames(source, threads=2, start=start)), whole[start:]), start
    assert np.array_equal(samples(frames_at(source, [140, 3, 4])), whole[[3, 4, 140]])

    trimmed = source_of(video, start="0:03.5", end=9)
    assert trimmed.duration_s == pytest.approx(5.5)
    assert np.array_equal(samples(reference_frames(trimmed)), whole[int(3.5 * source.fps) : int(9 * source.fps)])


@needs_ffmpeg
def test_a_trimmed_part_is_deinterlaced_as_in_the_whole(tmp_path):
    video = made(f"{woven('tff', '64x48', 3)} -c:v prores -pix_fmt yuv422p10le")(tmp_path / "woven.mov")
    whole = lumas(source_of(video, deinterlace="field"))
    assert np.array_equal(lumas(source_of(video, deinterlace="field", start=2.5)), whole[15:])


def test_a_chosen_rate_keeps_the_duration(clip):
    whole = lumas(source_of(clip, end=1))
    assert np.array_equal(lumas(source_of(clip, end=1, fps=48)), np.repeat(whole, 2, axis=0))
    slow = source_of(clip, fps=10)
    assert (slow.duration_s, len(list(reference_frames(slow)))) == (5, 50)
    with pytest.raises(ladder.InputError, match=r"leave no frame of a video that lasts 5\.00 s"):
        source_of(clip, start=6)


@given(st.sampled_from(USUAL_RATES), st.integers(10, 60), st.sampled_from([None, 600, 57_600]))
def test_a_usual_rate_is_found_from_times_in_milliseconds_whatever_the_header_says(rate, seconds, claimed):
    times = (np.arange(int(rate * seconds)) / float(rate)).round(3)
    assert steady_rate(times, times[-1], [Fraction(claimed)] if claimed else []) == rate


@needs_ffmpeg
def test_one_stream_in_two_containers_gives_the_same_rungs(tmp_path):
    first = made(plain(size="128x72", rate="24000/1001", frames=60))(tmp_path / "a.mkv")
    ffmpeg("-i", first, "-c", "copy", tmp_path / "b.mp4")
    a, b = (ladder.plan(tmp_path / name, preset="veryfast") for name in ("a.mkv", "b.mp4"))
    assert a.source.fps == b.source.fps == Fraction(24000, 1001)
    assert a.rungs == b.rungs


@needs_ffmpeg
def test_recordings_that_were_joined_keep_every_frame(tmp_path):
    source = source_of(joined(*[plain(size="64x48", frames=48)] * 2)(tmp_path / "joined.ts"))
    pictures = lumas(source)
    assert (source.fps, len(pictures)) == (24, 96)
    assert np.array_equal(pictures[:48], pictures[48:])


@needs_ffmpeg
def test_an_all_intra_source_gets_normal_gops(tmp_path):
    plan = ladder.plan(KINDS["prores_422_10bit.mov"].make(tmp_path / "prores.mov"))
    ladder.encode(plan, tmp_path / "out")
    with av.open(str(tmp_path / "out" / f"{plan.rungs[-1].name}.mp4")) as container:
        packets = [packet for packet in container.demux(video=0) if packet.size]
    assert sum(packet.is_keyframe for packet in packets) == 1
    assert [packet.pts for packet in packets] != sorted(packet.pts for packet in packets)


def flash_and_beep(path, audio_late_s=0.0, video_late_s=0.0):
    """Both come 2 s into the file."""
    flash = f"color=s=64x48:r=25:d=3,geq=lum='16+219*gte(T,{2 - video_late_s})':cb=128:cr=128"
    beep = f"aevalsrc='sin(6000*t)*gte(t,{2 - audio_late_s})':d=2.5:s=44100"
    inputs = f"-itsoffset {video_late_s} -f lavfi -i {flash} -itsoffset {audio_late_s} -f lavfi -i {beep}"
    return made(f"{inputs} {H264} -fps_mode passthrough -c:a flac -output_ts_offset 5")(path)


def onsets(path):
    with av.open(str(path)) as container:
        flash = next(frame.time for frame in container.decode(video=0) if frame.to_ndarray().max() > 200)
    with av.open(str(path)) as container:
        loud = next(frame for frame in container.decode(audio=0) if frame.to_ndarray().max() > 0.3)
    return flash, loud.time + np.argmax(loud.to_ndarray()[0] > 0.3) / loud.sample_rate


@needs_ffmpeg
@pytest.mark.parametrize(
    ("lateness", "settings", "moment"),
    [({"audio_late_s": 0.7}, {}, 2), ({"video_late_s": 0.4}, {}, 1.6), ({}, {"start": 1.2, "end": 2.8}, 0.8)],
)
def test_sound_and_picture_stay_together(tmp_path, lateness, settings, moment):
    plan = ladder.plan(flash_and_beep(tmp_path / "sync.mkv", **lateness), preset="veryfast", **settings)
    ladder.encode(plan, tmp_path / "encoded")
    for folder in (tmp_path / "encoded", run_script(plan, tmp_path / "scripted")):
        assert onsets(folder / f"{plan.rungs[-1].name}.mp4") == pytest.approx((moment, moment), abs=0.005)


def sound_of(source):
    return np.concatenate([frame.to_ndarray() for frame in audio_frames(source, 1)], axis=1)


@needs_ffmpeg
def test_a_loud_surround_mix_becomes_stereo_without_clipping(tmp_path):
    sound = "-f lavfi -i aevalsrc=0.9*sin(3000*t):c=5.1(side):d=1"
    video = made(f"{sound} {plain('-c:a pcm_s16le')}")(tmp_path / "surround.mkv")
    stereo = sound_of(source_of(video))
    assert stereo.shape == (2, 24_000)
    assert stereo.max(axis=1) == pytest.approx((0.9, 0.9), abs=0.02)


@needs_ffmpeg
def test_audio_may_change_its_layout_midway_or_miss_the_part_that_is_kept(tmp_path):
    def part(layout, offset):
        return f"-f lavfi -i aevalsrc=0.5*sin(3000*t):c={layout}:d=1:s=48000 " + plain(
            f"-c:a ac3 -output_ts_offset {offset}", frames=24
        )

    source = source_of(joined(part("stereo", 1), part("5.1", 2))(tmp_path / "broadcast.ts"))
    assert sound_of(source)[0].reshape(8, -1).max(axis=1) == pytest.approx([0.5] * 8, abs=0.1)
    assert not sound_of(source_of(flash_and_beep(tmp_path / "short.mkv"), start=2.8)).any()
