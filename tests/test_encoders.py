"""The contract that every encoder keeps. A plugin that is installed is tested without being named here."""

import os
import struct
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest
from encoder_support import DESCRIBED, encode, inputs_of, kbps, recipe_of, settings_for
from hypothesis import given
from hypothesis import strategies as st
from support import ffmpeg, make_clip, needs_ffmpeg

import ladder
from ladder import InputError, load_config, registry
from ladder.encoder import find_encoder
from ladder.media import codecs
from ladder.media.encoding import FrameEncoder, decode_packets
from ladder.media.pictures import luma
from ladder.search.trial import encode_stretch

NAMES = [*registry.names("encoder"), DESCRIBED["codec"]]


def encoder_named(name):
    return find_encoder(name, load_config(**settings_for(name)))


def encoders(having=None, wanted=True):
    names = [name for name in NAMES if not having or getattr(encoder_named(name), having) == wanted]
    return pytest.mark.parametrize("name", names)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """It has a cut at frame 20, where no GOP starts."""
    return make_clip(tmp_path_factory.mktemp("small") / "small.mp4", 192, 108, frames=40)


def true_mse(recipe, packets):
    pairs = zip(decode_packets(recipe, packets), inputs_of(recipe), strict=True)
    scale = (255 / (2**recipe.source.bit_depth - 1)) ** 2
    return [np.mean((luma(one).astype(float) - luma(other)) ** 2) * scale for one, other in pairs]


def keyframes(packets):
    return sorted(packet.pts for packet in packets if packet.is_keyframe)


@encoders()
def test_reports_the_error_of_a_decode_and_prints_nothing(name, video, capfd):
    recipe = recipe_of(video, name, rung={"width": 150, "height": 86})
    packets, mse = encode(recipe)
    assert mse == pytest.approx(true_mse(recipe, packets), rel=1e-4)
    assert recipe.encoder.version()
    assert capfd.readouterr() == ("", "")


@encoders()
@pytest.mark.parametrize("starts", [(0, 12, 24, 36), (0, 5, 27, 30)], ids=["even", "uneven"])
def test_gops_start_where_planned_and_decode_alone(name, starts, video):
    recipe = recipe_of(video, name, keyframes=starts)
    packets, _ = encode(recipe)
    assert keyframes(packets) == list(starts)
    whole = list(decode_packets(recipe, packets))
    alone = list(decode_packets(recipe, packets[starts[1] : starts[2]]))
    assert [frame.pts for frame in alone] == list(range(starts[1], starts[2]))
    assert all(np.array_equal(luma(frame), luma(whole[frame.pts])) for frame in alone)
    some = list(decode_packets(recipe, packets, wanted={3, 8, 31}))
    assert [frame.pts for frame in some] == [3, 8, 31]
    assert all(np.array_equal(luma(frame), luma(whole[frame.pts])) for frame in some)


@encoders()
def test_a_higher_crf_is_smaller_and_worse_and_each_run_is_the_same(name, video):
    recipe = recipe_of(video, name)
    frames, encoder = inputs_of(recipe)[:12], recipe.encoder
    crfs = encoder.crf_range[0], encoder.default_crf, encoder.crf_range[1]
    runs = [encode(replace(recipe, crf=crf), frames) for crf in crfs]
    rates, errors = [kbps(packets, 24) for packets, _ in runs], [np.mean(mse) for _, mse in runs]
    assert rates[0] > rates[1] > rates[2]
    assert errors[0] < errors[1] < errors[2]
    assert list(map(bytes, encode(recipe, frames)[0])) == list(map(bytes, runs[1][0]))
    for limit in encoder.crf_limits:
        assert len(encode(replace(recipe, crf=limit), frames[:1])[0]) == 1


@encoders()
def test_takes_the_smallest_picture_and_half_the_frames(name, video):
    recipe = recipe_of(video, name, rung={"width": 28, "height": 16, "fps": Fraction(12)})
    packets, mse = encode(recipe)
    assert (len(mse), keyframes(packets)) == (20, [0, 6, 12, 18])


@encoders()
def test_more_threads_and_a_global_header_keep_the_contract(name, video, capfd):
    packets, mse = encode(recipe_of(video, name), threads=40, global_header=True)
    assert keyframes(packets) == [0, 12, 24, 36]
    assert np.mean(mse) == pytest.approx(np.mean(encode(recipe_of(video, name))[1]), rel=0.1)
    assert capfd.readouterr() == ("", "")


@encoders()
def test_an_encoder_leaves_its_caller_an_ordinary_thread(name, video):
    encoder_named(name).version()
    encode(recipe_of(video, name))
    assert os.sched_getscheduler(0) not in (os.SCHED_FIFO, os.SCHED_RR)


@encoders()
def test_crf_scales_agree(name):
    encoder = encoder_named(name)
    assert encoder.x264_crf(encoder.default_crf) == pytest.approx(23, abs=0.5)
    assert encoder.crf_limits[0] <= encoder.crf_range[0] < encoder.crf_range[1] <= encoder.crf_limits[1]

    @given(st.floats(*encoder.crf_limits))
    def there_and_back(crf):
        assert encoder.own_crf(encoder.x264_crf(crf)) == pytest.approx(crf)
        assert encoder.x264_crf(crf + 1) > encoder.x264_crf(crf)

    there_and_back()


@encoders("caps_peak")
def test_the_cap_holds(name, video):
    recipe = recipe_of(video, name, rung={"crf": 10})
    cap = round(kbps(encode(recipe)[0], 24) / 3)
    capped = replace(recipe, maxrate_kbps=cap, bufsize_kbps=cap)
    full, low = (kbps(encode(replace(capped, buffer_start_kbits=start))[0], 24) for start in (None, cap // 4))
    assert low < full < cap * (1 + 24 / 40)


@encoders("supports_two_pass")
def test_two_passes_meet_the_average(name, clip, tmp_path):
    folder = tmp_path / "it's 10:30, a=b \\ c"
    folder.mkdir()
    recipe = recipe_of(clip, name, gop=48, rung={"width": 192, "height": 108, "two_pass_kbps": 90})
    frames = inputs_of(recipe)
    encode(recipe.in_pass(1, folder / "stats"), frames)
    packets, mse = encode(recipe.in_pass(2, folder / "stats"), frames)
    assert kbps(packets, 24) == pytest.approx(90, rel=0.1)
    assert np.mean(mse) == pytest.approx(np.mean(true_mse(recipe, packets)), rel=0.01)


@encoders("supports_zones")
@pytest.mark.parametrize("preset", ["ultrafast", "veryfast"])
def test_a_gop_with_its_own_crf_is_like_an_encode_at_that_crf(name, preset, video):
    crfs = 22, 34, 22, 34
    recipe = recipe_of(video, name, preset=preset, gop=10, rung={"crf": 28, "gop_crf": crfs})
    plain = {crf: encode(replace(recipe, zones=(), crf=crf))[1] for crf in set(crfs)}
    expected = [np.mean(plain[crf][10 * index :][:10]) for index, crf in enumerate(crfs)]
    assert np.reshape(encode(recipe)[1], (4, 10)).mean(axis=1) == pytest.approx(expected, rel=0.25)


@pytest.fixture(scope="module")
def hdr_videos(video):
    def make(transfer, metadata):
        path = video.with_name(f"{transfer}.mp4")
        ffmpeg(
            *("-i", video, "-frames:v", 14, "-pix_fmt", "yuv420p10le", "-c:v", "libx265", "-preset", "ultrafast"),
            *("-x265-params", f"colorprim=bt2020:colormatrix=bt2020nc:transfer={transfer}{metadata}", path),
        )
        return path

    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(40000000,50)"
    return {16: make("smpte2084", f":master-display={display}:max-cll=1234,321"), 18: make("arib-std-b67", "")}


@needs_ffmpeg
@encoders("supports_hdr")
@pytest.mark.parametrize("transfer", [16, 18], ids=["HDR10", "HLG"])
def test_hdr_keeps_its_depth_tags_and_metadata(name, transfer, hdr_videos):
    recipe = recipe_of(hdr_videos[transfer], name, keep_hdr=True)
    packets, mse = encode(recipe)
    assert mse == pytest.approx(true_mse(recipe, packets), rel=0.01)
    frame = next(decode_packets(recipe, packets[12:]))  # a player may join at any GOP
    assert frame.format.name == "yuv420p10le"
    assert (frame.colorspace, frame.color_primaries, frame.color_trc, frame.color_range) == (9, 9, transfer, 1)
    display, light = (frame.side_data.get(kind) for kind in ("MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL"))
    if transfer == 18:
        assert display is light is None
        return
    top, bottom = np.reshape(struct.unpack_from("20i", bytes(display)), (-1, 2)).T
    assert top / bottom == pytest.approx([0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329, 0.005, 4000], abs=1e-4)
    assert struct.unpack_from("2I", bytes(light)) == (1234, 321)


@encoders("supports_hdr", False)
def test_an_8_bit_encoder_refuses_10_bits(name, video):
    with pytest.raises(InputError, match="8 bits only"):
        recipe_of(video, name, bit_depth=10)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("x264", {"preset": "medum"}, "did you mean medium"),
        ("vp9", {"rate_control": "two-pass"}, "cannot run two passes"),
        ("x264", {"encoder_options": {"-crf": 20}}, "the plan decides crf"),
        ("x265", {"encoder_options": {"x265-params": "aq-mode=3:open_gop=1"}}, "the plan decides open-gop"),
        ("x264", {"encoder_options": {"tunes": "film"}}, "no option tunes"),
        ("x264", {"encoder_options": {"tune": "flim"}}, "flim"),
        ("x264", {"encoder_options": {"x264-params": "nonsense=1"}}, "nonsense"),
        ("x265", {"encoder_options": {"x265-params": "nonsense=1"}}, "nonsense"),
        ("svtav1", {"encoder_options": {"svtav1-params": "nonsense=1"}}, "nonsense"),
        ("mpeg4", {"custom_encoder": DESCRIBED | {"codec": "h264_nowhere"}}, "no encoder 'h264_nowhere'"),
        ("mpeg4", {"custom_encoder": DESCRIBED | {"codec": "aac"}}, "not a video encoder"),
        ("mpeg4", {"custom_encoder": DESCRIBED | {"options": {"qmin": 3}}}, "must hold {crf}"),
    ],
)
def test_settings_that_cannot_be_obeyed_are_refused(name, settings, message, video):
    with pytest.raises(InputError, match=message):
        FrameEncoder(recipe_of(video, name, **settings))


def test_options_that_spoil_the_reported_error_do_not_spoil_ours(video):
    recipe = recipe_of(video, "x264", encoder_options={"x264-params": {"log": 0}})
    packets, mse = encode(recipe)
    assert mse == pytest.approx(true_mse(recipe, packets), rel=1e-4)


def test_the_version_follows_what_the_library_writes():
    assert codecs.fingerprint("libx264") != codecs.fingerprint("libx264", ("x264-params", "cabac=0"))
    assert av.__version__ in encoder_named("x264").version()


@encoders("sees_next_gop", False)
def test_a_gop_alone_is_as_it_is_in_the_stream(name, video):
    recipe = recipe_of(video, name, gop=20)
    frames = inputs_of(recipe)
    (packets, mse), alone = encode(recipe, frames), encode_stretch(recipe, frames[20:])
    assert kbps(alone.packets, 24) == pytest.approx(kbps(packets[20:], 24), rel=0.05)
    assert alone.frame_mse.sum() == pytest.approx(sum(mse[20:]), rel=0.1)


@encoders()
def test_a_planned_rung_is_as_it_is_delivered(name, video, tmp_path):
    plan = ladder.plan(video, gop_seconds=0.5, **settings_for(name))
    planned, real = plan.rungs[-1], ladder.encode(plan, tmp_path).rungs[-1]
    assert planned.bitrate_kbps == pytest.approx(real.bitrate_kbps, rel=0.15)
    assert planned.ssim == pytest.approx(real.ssim, abs=0.004)
