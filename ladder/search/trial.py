"""Encodes one stretch as a GOP of its own, the way it would be encoded in the middle of the title."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import av
import numpy as np

from ladder.media.codecs import Packet
from ladder.media.encoding import FrameEncoder, Watch
from ladder.media.pictures import planes
from ladder.quality.ssim import Floats
from ladder.recipe import Recipe


class Trial(NamedTuple):
    packets: list[Packet]
    """In coding order, the warm-up's included."""
    warm_up: int
    frame_bytes: Floats
    frame_mse: Floats


def encode_stretch(
    recipe: Recipe,
    frames: Iterable[av.VideoFrame],
    following: Iterable[av.VideoFrame] = (),
    opens_title: bool = False,
    watch: Watch = iter,
) -> Trial:
    """The frames have the recipe's size and rate. Those `following` are the next GOP's, for the encoder to look at.

    `watch` sees the last packets, which are most of the work.
    """
    encoder = FrameEncoder(replace(recipe, mid_title=not opens_title))
    warm_up = 0 if opens_title else recipe.encoder.warm_up_frames
    packets = []
    for _ in range(warm_up):
        packets += encoder.encode(_flat_frame(recipe))
    length = shown = 0
    for length, frame in enumerate(frames, 1):
        packets += encoder.encode(frame, key=length == 1)
    for shown, frame in enumerate(following, 1):
        # As in the title, a key frame is forced only if none falls due: the lookahead treats the two differently.
        packets += encoder.encode(frame, key=shown == 1 and length != recipe.keyint)
    last, mse = encoder.finish(watch, shown)
    packets = [packet for packet in packets + last if (packet.pts or 0) < len(mse)]
    frame_bytes = np.bincount([packet.pts or 0 for packet in packets], [packet.size for packet in packets], len(mse))
    return Trial(packets, warm_up, frame_bytes[warm_up:] * 1.0, np.array(mse[warm_up:]))


def _flat_frame(recipe: Recipe) -> av.VideoFrame:
    frame = av.VideoFrame(*recipe.size, recipe.source.pix_fmt)
    for samples in planes(frame):
        samples[:] = 1 << (recipe.source.bit_depth - 1)
    return frame
