"""Compare the MSE that an encoder reports with that of a decode, on a GOP from the middle of each clip at 360p.

python scripts/check_reported_error.py ENCODER CLIP...
"""

import sys
from dataclasses import replace

import numpy as np
from match_crfs import middle_gop

from ladder.config import Config
from ladder.encoder import find_encoder
from ladder.media.encoding import decode_packets
from ladder.media.error_meters import luma_mse
from ladder.search.trial import encode_stretch


def main(name: str, *clips: str) -> None:
    encoder, misses = find_encoder(name, Config()), []
    for clip in clips:
        recipe, frames = middle_gop(clip, encoder)
        for crf in encoder.default_crf, round(encoder.own_crf(36)):
            trial = encode_stretch(replace(recipe, crf=crf), frames)
            decoded = list(decode_packets(recipe, trial.packets))[trial.warm_up :]
            misses.append(abs(trial.frame_mse.mean() / np.mean(list(map(luma_mse, decoded, frames))) - 1))
    print(f"{name}: off by {np.mean(misses):.2%} on average and {max(misses):.2%} at worst, in {len(misses)} encodes")


if __name__ == "__main__":
    main(*sys.argv[1:])
