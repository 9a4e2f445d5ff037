"""Measures what a per-shot plan saves against one CRF on even GOPs, where that comes from, and what VMAF says of it.

usage: python scripts/per_shot_gain.py PLAN [RUNG...] [--no-vmaf]

Each rung (by default the middle one) is encoded five times, and every frame is measured. Savings are bitrate at equal
SSIM. Each step adds to the one before: the longest GOP, then key frames that follow the pictures, then a CRF per GOP.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

import av
import numpy as np
from full_vmaf import frame_scores

from ladder import Plan, Rung
from ladder.media.codecs import Packet
from ladder.media.compare import SsimMeter
from ladder.media.decoding import reference_frames
from ladder.media.encoding import FrameEncoder, decode_packets
from ladder.media.graph import Chain
from ladder.recipe import Recipe
from ladder.search.keyframes import GopRule
from ladder.select.candidates import decibels

COARSER = 1.5  # of CRF: per-shot rungs then lie between the two plain encodes, or near them


class Encode:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.encoder = recipe, FrameEncoder(recipe)
        self.packets: list[Packet] = []

    def log_kbps(self) -> float:
        return float(np.log(sum(packet.size for packet in self.packets) / self.recipe.source.duration_s / 125))

    def frames(self) -> Iterator[av.VideoFrame]:
        return decode_packets(self.recipe, self.packets)

    def references(self) -> Iterator[av.VideoFrame]:
        return (
            frame for frame in reference_frames(self.recipe.source) if (frame.pts or 0) % self.recipe.frame_step == 0
        )


def steps_to(plan: Plan, rung: Rung) -> list[Recipe]:
    """One CRF on even GOPs, coarser and as it is; then each step up to the rung itself."""
    whole, multiple = plan.recipe(rung), max(plan.recipe(other).frame_step for other in plan.rungs)
    usual, longest = (
        GopRule.of(plan.config.model_copy(update={"per_shot": per_shot}), plan.source.fps, multiple).longest
        for per_shot in (False, True)
    )
    keyed = replace(whole, zones=())
    plain = replace(keyed, keyframes=None, gop_frames=usual)
    return [replace(plain, crf=rung.crf + COARSER), plain, replace(plain, gop_frames=longest), keyed, whole]


def encoded(recipes: Sequence[Recipe]) -> list[Encode]:
    encodes = [Encode(recipe) for recipe in recipes]
    for frame in Chain(recipes[0].filters()).run(reference_frames(recipes[0].source)):
        for encode in encodes:
            encode.packets += encode.encoder.encode(frame)
    for encode in encodes:
        encode.packets += encode.encoder.finish()[0]
    return encodes


def mean_ssims(encodes: Sequence[Encode]) -> list[float]:
    meter, frames = SsimMeter(), zip(encodes[0].references(), *(encode.frames() for encode in encodes), strict=True)
    table = [[meter(frame, reference) for frame in decoded] for reference, *decoded in frames]
    return [fmean(column) for column in zip(*table, strict=True)]


def along(x: float, xs: Sequence[float], ys: Sequence[float]) -> float:
    """On the straight line through the first two points."""
    return ys[0] + (x - xs[0]) * (ys[1] - ys[0]) / (xs[1] - xs[0])


def report(plan: Plan, rung: Rung, with_vmaf: bool) -> str:
    encodes = encoded(steps_to(plan, rung))
    rates, qualities = [encode.log_kbps() for encode in encodes], decibels(np.array(mean_ssims(encodes))).tolist()
    changes = [
        np.expm1(rate - along(quality, qualities, rates)) for rate, quality in zip(rates, qualities, strict=True)
    ]
    length, cuts, crf = np.diff(changes[1:])
    line = f"{rung.name}: {changes[-1]:+.1%} = GOP length {length:+.1%}, key frames {cuts:+.1%}, CRF {crf:+.1%}"
    if not with_vmaf:
        return line
    scores = [frame_scores(zip(encodes[i].frames(), encodes[i].references(), strict=True)) for i in (0, 1, -1)]
    for name, figures in (("mean", np.mean(scores, 1)), ("5th percentile", np.percentile(scores, 5, 1))):
        line += f"; VMAF {name} {figures[-1]:.2f} against {along(rates[-1], rates, figures.tolist()):.2f}"
    return line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("plan")
    parser.add_argument("rungs", nargs="*")
    parser.add_argument("--no-vmaf", action="store_true")
    args = parser.parse_args()
    plan = Plan.load(args.plan)
    rungs = {rung.name: rung for rung in plan.rungs}
    if unknown := set(args.rungs) - set(rungs):
        parser.error(f"the plan has no rung {min(unknown)}; it has {', '.join(rungs)}")
    for name in args.rungs or [plan.rungs[len(rungs) // 2].name]:
        print(report(plan, rungs[name], not args.no_vmaf), flush=True)


if __name__ == "__main__":
    main()
