"""The reference's shape and colours, and the settings that override them."""

from fractions import Fraction
from itertools import product

import av
import numpy as np
import pytest
from awkward import H264, HEVC, KINDS, display_matrix, lumas, made, pattern, plain, samples, shown, source_of, woven
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import ffmpeg, needs_ffmpeg

from ladder import InputError
from ladder.config.limits import Limits
from ladder.config.source import SourceOptions
from ladder.media.decoding import reference_frames
from ladder.media.graph import Chain
from ladder.media.pictures import planes
from ladder.media.shape import decide_shape
from ladder.select.sizes import allowed_sizes


@pytest.fixture(scope="module")
def upright(tmp_path_factory):
    return made(plain(frames=2))(tmp_path_factory.mktemp("upright") / "upright.mp4")


def test_an_ordinary_frame_passes_the_filters_without_a_copy(clip):
    with av.open(str(clip)) as container:
        decoded = next(container.decode(video=0))
    (filtered,) = Chain(source_of(clip).filters()).run([decoded])
    assert [plane.buffer_ptr for plane in filtered.planes] == [plane.buffer_ptr for plane in decoded.planes]


@needs_ffmpeg
@pytest.mark.parametrize(("turned", "x", "y"), list(product((False, True), (1, -1), (1, -1))))
def test_every_display_matrix_is_shown_as_its_definition_says(upright, tmp_path, turned, x, y):
    video = tmp_path / "turned.mp4"
    video.write_bytes(upright.read_bytes())
    display_matrix(*((0, y, x, 0) if turned else (x, 0, 0, y)))(video)
    stored = lumas(source_of(upright))
    assert np.array_equal(lumas(source_of(video)), (stored.transpose(0, 2, 1) if turned else stored)[:, ::y, ::x])
    assert np.array_equal(lumas(source_of(video, rotate=0)), stored)


@needs_ffmpeg
def test_turn_mirror_and_crop_are_applied_in_that_order(upright):
    turned = np.rot90(lumas(source_of(upright)), -1, axes=(1, 2))[:, :, ::-1]
    assert np.array_equal(lumas(source_of(upright, rotate=90, mirror="yes", crop="48:64:8:20")), turned[:, 20:84, 8:56])
    assert np.array_equal(lumas(source_of(upright, crop="120x32")), lumas(source_of(upright))[:, 32:64, 20:140])
    with pytest.raises(InputError, match="crop 100:100 reaches outside the picture, which is shown as 160x96"):
        source_of(upright, crop="100:100")


@pytest.mark.parametrize(("aspect", "width"), [("1.004", 640), ("1.006", 644), ("4:3", 854), ("1/2", 320)])
def test_only_a_pixel_within_half_a_percent_of_square_is_square(clip, aspect, width):
    assert source_of(clip, pixel_aspect=aspect).size == (width, 360)


class Stored:
    def __init__(self, width, height):
        self.width, self.height, self.side_data = width, height, {}


ASPECTS = st.just(Fraction(1)) | st.fractions(Fraction(1, 3), 3, max_denominator=1000)
SIDES = st.integers(16, 200) | st.integers(16, 8192)


@settings(max_examples=300)
@given(SIDES, SIDES, ASPECTS, st.sampled_from([0, 90, 180, 270]))
def test_any_shape_gives_even_sizes_that_are_never_enlarged_and_keep_the_shape(width, height, aspect, turn):
    assume(20 <= width * aspect <= 8000 and (aspect == 1 or abs(aspect - 1) > 0.005))
    assume(max(width * aspect, height) >= 120)  # no even size within 33x34, for one, is within 1% of its shape
    _, size = decide_shape(Stored(width, height), aspect, SourceOptions(rotate=turn), [])
    for rung in allowed_sizes(size, Limits()):
        across, down = reversed(rung) if turn % 180 else rung
        assert across % 2 == down % 2 == 0
        assert across < width * max(aspect, 1) + 2
        assert down <= height
        assert across / down / (width * aspect / height) == pytest.approx(1, abs=0.01)


def combing(luma):
    return np.abs(2 * luma[:, 1:-1] - luma[:, :-2] - luma[:, 2:]).mean()


@needs_ffmpeg
@pytest.mark.parametrize("order", ["tff", "bff"])
def test_fields_come_out_in_their_order_and_without_combing(tmp_path, order):
    video = made(f"{woven(order, '120x96', 25)} {H264}")(tmp_path / "woven.mkv")
    moments = lumas(source_of(made(plain(size="120x96", frames=24))(tmp_path / "whole.mp4")))

    def read(**settings):
        return lumas(source_of(video, pixel_aspect=1, **settings))

    assert np.abs(read(deinterlace="field") - moments).mean() < 1
    assert np.abs(read() - moments[::2]).mean() < 1
    assert np.abs(read(field_order={"tff": "bff", "bff": "tff"}[order]) - moments[1::2]).mean() < 1
    assert combing(read(deinterlace="off")) > 5 * combing(read())
    assert source_of(video, deinterlace="field").fps == 50


WEIGHTS = {"bt709": (0.2126, 0.0722), "smpte170m": (0.299, 0.114), "bt470bg": (0.299, 0.114)}
WEIGHTS["bt2020nc"] = (0.2627, 0.0593)
PATCHES = np.array([(0, 0, 0), (1, 1, 1), (0.8, 0.1, 0.1), (0.1, 0.7, 0.2), (0.2, 0.3, 0.9), (0.5, 0.5, 0.5)])


def to_ycbcr(rgb, matrix, full=False):
    red, blue = WEIGHTS[matrix]
    luma = rgb @ (red, 1 - red - blue, blue)
    signal = np.stack([luma, (rgb[:, 2] - luma) / (2 - 2 * blue), (rgb[:, 0] - luma) / (2 - 2 * red)], axis=1)
    return signal * 255 + (0, 128, 128) if full else signal * (219, 224, 224) + (16, 128, 128)


def patch_video(path, values, raw_format, words, height=32):
    """A square for each row of `values`, stored without loss."""
    picture = np.repeat(np.repeat(values.T[:, None], height, axis=1), 32, axis=2)
    path.with_suffix(".raw").write_bytes(picture.round().astype("<u2" if "10" in raw_format else "u1").tobytes())
    raw = f"-f rawvideo -pix_fmt {raw_format} -s {picture.shape[2]}x{height} -i"
    ffmpeg(*raw.split(), path.with_suffix(".raw"), *words.split(), path)
    return path


def patches_of(source):
    (frame,) = reference_frames(source)
    y, u, v = planes(frame)
    return np.stack([y[16, 16::32], u[8, 8::16], v[8, 8::16]], axis=1).astype(float)


LOSSLESS = "-c:v libx264 -qp 0"


@needs_ffmpeg
@pytest.mark.parametrize(
    ("matrix", "full", "height", "tags", "settings"),
    [
        ("smpte170m", False, 32, "", {}),
        ("bt709", False, 720, "", {}),
        ("bt709", False, 32, "-colorspace bt709", {}),
        ("bt470bg", False, 720, "-colorspace bt470bg", {}),
        ("bt709", True, 32, "-colorspace bt709 -color_range pc", {}),
        ("bt709", True, 32, "", {"colour_range": "full", "colour_matrix": "BT.709"}),
        ("bt709", False, 32, "-colorspace bt709 -color_range pc", {"colour_range": "limited"}),
    ],
)
def test_colours_keep_their_meaning(tmp_path, matrix, full, height, tags, settings):
    video = patch_video(tmp_path / "p.mp4", to_ycbcr(PATCHES, matrix, full), "yuv444p", f"{LOSSLESS} {tags}", height)
    source = source_of(video, **settings)
    assert source.colour.matrix == matrix
    assert patches_of(source) == pytest.approx(to_ycbcr(PATCHES, matrix), abs=1.5)


@needs_ffmpeg
@pytest.mark.parametrize("codec", ["png", "libx264rgb -qp 0"])
def test_rgb_takes_the_matrix_that_it_is_tagged_with(tmp_path, codec):
    source = source_of(patch_video(tmp_path / "p.mov", PATCHES[:, [1, 2, 0]] * 255, "gbrp", f"-c:v {codec}"))
    assert patches_of(source) == pytest.approx(to_ycbcr(PATCHES, source.colour.matrix), abs=1.5)


def pq(nits):
    power = (nits / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(nits):
    scene = (nits / 1000) ** (1 / 1.2)
    return np.where(scene < 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(abs(12 * scene - 0.28466892)) + 0.55991073)


BT709_TO_BT2020 = np.array([(0.6274, 0.3293, 0.0433), (0.0691, 0.9195, 0.0114), (0.0164, 0.0880, 0.8956)])


@needs_ffmpeg
@pytest.mark.parametrize(("signal", "transfer"), [(pq, "smpte2084"), (hlg, "arib-std-b67")])
def test_tone_mapping_keeps_shadows_and_hues_and_ends_at_white(tmp_path, signal, transfer):
    kept = np.array([(0, 0, 0), (2, 2, 2), (26, 26, 26), (90, 20, 10), (10, 60, 20)], float)
    sky = np.array((100, 300, 800))
    nits = np.array([*kept, (203, 203, 203), (1000, 1000, 1000), sky])
    values = to_ycbcr(signal(nits @ BT709_TO_BT2020.T), "bt2020nc") * 4
    tags = f"-colorspace bt2020nc -color_primaries bt2020 -color_trc {transfer}"
    video = patch_video(tmp_path / "hdr.mp4", values, "yuv444p10le", f"{LOSSLESS} {tags}")

    *dim, white, peak, blue = patches_of(source_of(video))
    assert np.array(dim) == pytest.approx(to_ycbcr((kept / 203) ** (1 / 2.4), "bt709"), abs=2)
    assert 205 < white[0] < 220
    assert peak == pytest.approx((235, 128, 128), abs=1)
    assert blue == pytest.approx(to_ycbcr((sky[None] / 800) ** (1 / 2.4), "bt709")[0], abs=4)

    untouched = source_of(video, keep_hdr=True)
    assert (untouched.bit_depth, untouched.colour.transfer) == (10, transfer)
    assert patches_of(untouched) == pytest.approx(values, abs=1)
    untagged = patch_video(tmp_path / "untagged.mp4", values, "yuv444p10le", LOSSLESS)
    assert np.array_equal(patches_of(source_of(untagged, colour_transfer=transfer)), patches_of(source_of(video)))


@needs_ffmpeg
def test_hdr10_metadata_is_read(tmp_path):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(40000000,50)"
    words = f"{pattern(frames=1)} {HEVC}:master-display={display}:max-cll=1200,300 -pix_fmt yuv420p10le"
    found = source_of(made(f"{words} -color_trc smpte2084")(tmp_path / "hdr.mp4"), keep_hdr=True).hdr
    assert (found.max_cll, found.max_fall, found.mastering.max_nits) == (1200, 300, 4000)
    assert (found.mastering.red, found.mastering.green) == ((0.68, 0.32), (0.265, 0.69))


@needs_ffmpeg
def test_ten_bits_alone_is_not_hdr(tmp_path):
    video = KINDS["prores_422_10bit.mov"].make(tmp_path / "prores.mov")
    assert (source_of(video, keep_hdr=True).bit_depth, source_of(video, keep_hdr=True).hdr) == (8, None)
    deep = samples(reference_frames(source_of(video, bit_depth=10)))
    assert np.abs(deep / 4 - samples(reference_frames(source_of(video)))).max() <= 1.5


@needs_ffmpeg
def test_the_user_can_choose_among_video_streams(tmp_path):
    video = made(f"{pattern('64x48')} {plain('-map 0 -map 1 -disposition:0 0')}")(tmp_path / "two.mkv")
    assert source_of(video).size == (160, 96)
    chosen = source_of(video, stream=0)
    assert np.abs(lumas(chosen) - 16 - shown(video, (64, 48), pix_fmt="gray")[..., 0] * 219 / 255).max() <= 1
    with pytest.raises(InputError, match="stream 2 is not a video; choose from 0, 1"):
        source_of(video, stream=2)
