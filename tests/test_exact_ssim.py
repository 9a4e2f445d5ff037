"""Our exact SSIM against the Y value of the ffmpeg program."""

import av
import numpy as np
import pytest
from support import ffmpeg, ffmpeg_ssim, make_clip, needs_ffmpeg

from ladder.media.compare import SsimMeter


@needs_ffmpeg
@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv420p10le"])
@pytest.mark.parametrize(("size", "crf"), [("426x238", 20), ("128x72", 40)])
def test_it_agrees_within_one_in_ten_thousand(tmp_path, size, crf, pix_fmt):
    source, encode = tmp_path / "source.mp4", tmp_path / "encode.mp4"
    ffmpeg("-i", make_clip(tmp_path / "clip.mp4", 426, 238, frames=6), "-pix_fmt", pix_fmt, "-qp", 0, source)
    ffmpeg("-i", source, "-s", size, "-crf", crf, encode)
    with av.open(encode) as distorted, av.open(source) as reference:
        scores = list(map(SsimMeter(), distorted.decode(video=0), reference.decode(video=0)))
    assert np.mean(scores) == pytest.approx(ffmpeg_ssim(encode, source), abs=1e-4)
