"""Finds the CRFs at which encoders look like x264, for `Encoder.equivalent_crfs`.

usage: python scripts/match_crfs.py ENCODER[,ENCODER...] VIDEO...

One GOP from the middle of each video is encoded at 360p. CRFs match where the mean logarithm of SSIM's loss does.
"""

import sys
from dataclasses import replace
from itertools import islice

import av
import numpy as np

from ladder.caching import Cache
from ladder.config import Config
from ladder.encoder import Encoder, find_encoder
from ladder.media.compare import SsimMeter
from ladder.media.decoding import reference_frames
from ladder.media.encoding import decode_packets
from ladder.media.graph import Chain
from ladder.media.inspection import inspect
from ladder.recipe import Recipe
from ladder.search.trial import encode_stretch
from ladder.select.sizes import fit

GOP_FRAMES = 48
PLACES = (0, 0.25, 0.5, 0.7, 0.85, 0.93, 0.98, 1)  # in the useful range; scales bend most at the coarse end


def middle_gop(video: str, encoder: Encoder) -> tuple[Recipe, list[av.VideoFrame]]:
    source = inspect(video, Config(), Cache())
    recipe = Recipe(source, encoder, Config(), fit(source.size, "360p"), 1, encoder.default_crf, GOP_FRAMES)
    middle = reference_frames(source, start=max(source.frames - GOP_FRAMES, 0) // 2)
    return recipe, list(Chain(recipe.filters()).run(islice(middle, GOP_FRAMES)))


def figures(recipe: Recipe, frames: list[av.VideoFrame]) -> tuple[float, float]:
    """Bytes, and 1 − SSIM."""
    trial, ssim = encode_stretch(recipe, frames), SsimMeter()
    decoded = list(decode_packets(recipe, trial.packets))[trial.warm_up :]
    return trial.frame_bytes.sum(), 1 - float(np.mean([ssim(*pair) for pair in zip(decoded, frames, strict=True)]))


def main(names: str, *videos: str) -> None:
    config = Config()
    encoders = {name: find_encoder(name, config) for name in ("x264", *names.split(","))}
    crfs = {name: np.interp(PLACES, (0, 1), encoder.crf_range).round() for name, encoder in encoders.items()}
    logs: dict[str, list[object]] = {name: [] for name in encoders}
    for video in videos:
        recipe, frames = middle_gop(video, encoders["x264"])
        for name, encoder in encoders.items():
            logs[name].append(
                np.log([figures(replace(recipe, encoder=encoder, crf=crf), frames) for crf in crfs[name]])
            )
    x264_bytes, x264_loss = np.mean(np.array(logs.pop("x264")), axis=0).T
    for name, rows in logs.items():
        own_bytes, own_loss = np.mean(np.array(rows), axis=0).T
        like = np.interp(own_loss, x264_loss, crfs["x264"], left=np.nan, right=np.nan)
        share = np.exp(own_bytes - np.interp(like, crfs["x264"], x264_bytes))
        for row in zip(crfs[name], like, share, strict=True):
            print("{}: CRF {:g} is like x264's {:.1f}, for {:.0%} of its bytes".format(name, *row))


if __name__ == "__main__":
    main(*sys.argv[1:])
