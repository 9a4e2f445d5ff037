"""Recipes and plans written by hand, so that encoders and exporters are tested apart from the planner."""

from fractions import Fraction

import av

from ladder.caching import Cache
from ladder.config import load_config
from ladder.encoder import find_encoder
from ladder.media.decoding import reference_frames
from ladder.media.encoding import FrameEncoder
from ladder.media.graph import Chain
from ladder.media.inspection import inspect
from ladder.schema import Plan, Rung, Stats, WorstStretch

# An encoder with no plugin, whose quality number is a quantiser.
DESCRIBED = {"codec": "mpeg4", "options": {"qmin": "{crf}", "qmax": "{crf}", "sc_threshold": 10**9}}
DESCRIBED |= {"default_crf": 4, "crf_range": (2, 31), "peak_options": {}}
FASTEST = {"x264": "veryfast", "x265": "veryfast", "svtav1": "10", "vp9": "5"}


def settings_for(encoder):
    return {"custom_encoder": DESCRIBED} if encoder == "mpeg4" else {"encoder": encoder, "preset": FASTEST.get(encoder)}


def plan_of(video, *rungs, keyframes=None, gop=12, **settings):
    """Each rung is the fields in which it differs from one at the source's size and the default CRF."""
    config = load_config(**settings)
    source = inspect(video, config, Cache())
    usual = {
        **{"encoder": config.encoder, "crf": find_encoder(config.encoder, config).default_crf},
        **{"width": source.width, "height": source.height, "fps": source.fps},
        **{"maxrate_kbps": 20_000, "bufsize_kbps": 40_000, "bitrate_kbps": 500, "ssim": 0.97, "psnr": 40},
        **{"worst": WorstStretch(start_s=0, end_s=1, ssim=0.95), "gop_kbps": (), "gop_ssim": ()},
        **{"geometry": None, "reason": "by hand"},
    }
    keyframes = keyframes or range(0, source.frames, gop)
    usual |= {"gop_kbps": [500] * len(keyframes), "gop_ssim": [0.97] * len(keyframes)}
    return Plan(
        source=source,
        config=config,
        rungs=[Rung(**usual | {"name": f"r{index}"} | rung) for index, rung in enumerate(rungs or [{}])],
        keyframes=keyframes,
        stats=Stats(frames_decoded=0, frames_encoded=0),
    )


def recipe_of(video, encoder, *, rung=None, **more):
    plan = plan_of(video, rung or {}, **settings_for(encoder) | more)
    return plan.recipe(plan.rungs[0])


def inputs_of(recipe):
    return list(Chain(recipe.filters()).run(reference_frames(recipe.source)))


def encode(recipe, frames=None, **options):
    """The packets, and each frame's MSE."""
    encoder = FrameEncoder(recipe, **options)
    packets = [packet for frame in frames or inputs_of(recipe) for packet in encoder.encode(frame)]
    last, mse = encoder.finish()
    return packets + last, mse


def kbps(packets, fps):
    return float(sum(packet.size for packet in packets) / Fraction(len(packets)) * fps / 125)


def stored_packets(path):
    """A file's video packets in the order in which they are shown."""
    with av.open(str(path)) as container:
        return sorted((packet for packet in container.demux(video=0) if packet.size), key=lambda packet: packet.pts)


def stored_frames(path):
    with av.open(str(path)) as container:
        return list(container.decode(video=0))
