"""VMAF by libvmaf's default model, vmaf_v0.6.1, at the reference's size."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

import av

from ladder.errors import InputError
from ladder.media.graph import Chain, Filter, add_input, drain, new_graph
from ladder.metric import Metric, Sample

SMALLEST_SIDE = 80  # libvmaf crashes at 16, and its scores vary from run to run at some widths up to 66


class Vmaf(Metric):
    worst, best = 0, 100

    def score(self, samples: Sequence[Sample]) -> list[float]:
        # libvmaf finds the motion of every frame, which is cheap, and scores one in three. The neighbours go between.
        pairs = [(samples[0].before, samples[0].before)] * 2
        for distorted, reference, before, after in samples:
            pairs += [(before, before), (distorted, reference), (after, after)]
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder, "log.json")
            _run(pairs, log)
            return [frame["metrics"]["vmaf"] for frame in json.loads(log.read_bytes())["frames"][1:]]


def _run(pairs: Sequence[tuple[av.VideoFrame, av.VideoFrame]], log: Path) -> None:
    """The log is written when the graph is freed."""
    like = pairs[0][1]
    if min(like.width, like.height) < SMALLEST_SIDE:
        raise InputError(f"VMAF needs a picture of at least {SMALLEST_SIDE}x{SMALLEST_SIDE}; use SSIM")
    graph, renew = new_graph(), Chain([Filter("null")])  # the frames are shared, so times are set on new ones
    inputs = add_input(graph, like), add_input(graph, like)
    vmaf = graph.add("libvmaf", log_path=str(log), log_fmt="json", n_subsample="3")
    sink = graph.add("buffersink")
    for pad, entry in enumerate(inputs):
        entry.link_to(vmaf, 0, pad)
    vmaf.link_to(sink)
    graph.configure()
    for index, pair in enumerate(pairs):
        for entry, shared in zip(inputs, pair, strict=True):
            (frame,) = renew(shared)
            frame.pts = index
            entry.push(frame)
        list(drain(sink))
