"""The VMAF plugin against libvmaf run over whole files."""

import pytest
from encoder_support import encode, inputs_of, recipe_of
from full_vmaf import frame_scores
from support import make_clip

from ladder import InputError, registry
from ladder.media.encoding import decode_packets
from ladder.metric import Metric, Sample


def samples(recipe, places):
    frames = inputs_of(recipe)
    decoded = list(decode_packets(recipe, encode(recipe)[0]))
    return decoded, frames, [Sample(decoded[i], frames[i], frames[i - 1], frames[i + 1]) for i in places]


@pytest.mark.parametrize("bits", [8, 10])
def test_a_few_frames_score_as_they_do_in_the_whole_video(bits, tmp_path, capfd):
    video, places = make_clip(tmp_path / "in.mp4", 192, 108, frames=20), [2, 9, 10, 17]
    decoded, frames, chosen = samples(recipe_of(video, "x265", bit_depth=bits, rung={"crf": 34}), places)
    scores = registry.load("metric", "vmaf", Metric).score(chosen)
    assert [frame.pts for frame in frames] == list(range(20))
    whole = frame_scores(zip(decoded, frames, strict=True))
    assert scores == pytest.approx([whole[place] for place in places], abs=1e-4)
    assert max(scores) < 95
    assert capfd.readouterr() == ("", "")


def test_a_picture_too_small_for_libvmaf_is_refused(tmp_path):
    *_, chosen = samples(recipe_of(make_clip(tmp_path / "in.mp4", 64, 32, frames=4), "x264"), [1])
    with pytest.raises(InputError, match="at least 34x34"):
        registry.load("metric", "vmaf", Metric).score(chosen)
