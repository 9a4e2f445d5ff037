"""Exact SSIM, as users measure it: the Y value of FFmpeg's ssim filter after a bicubic upscale."""

from fractions import Fraction

import av

from ladder.media.graph import Chain, Filter, add_filters, add_input, drain, new_graph, scale
from ladder.media.pictures import luma


def luma_frame(frame: av.VideoFrame) -> av.VideoFrame:
    """The luma plane alone, which scales and scores like the whole frame's for two thirds of the work."""
    bits = frame.format.components[0].bits
    plane = av.VideoFrame.from_numpy_buffer(luma(frame), format="gray" if bits == 8 else f"gray{bits}le")
    plane.pts, plane.time_base = 0, Fraction(1)
    return plane


class SsimMeter:
    """Scores pairs of frames. The first pair fixes both sizes, and one thread uses it at a time."""

    def __init__(self) -> None:
        self._graph = new_graph()
        self._pairs = 0

    def __call__(self, distorted: av.VideoFrame, reference: av.VideoFrame) -> float:
        pair = luma_frame(distorted), luma_frame(reference)
        if not self._pairs:
            self._connect(*pair)
        for entry, frame in zip(self._inputs, pair, strict=True):
            frame.pts = self._pairs  # the filter pairs frames by time
            entry.push(frame)
        self._pairs += 1
        (scored,) = drain(self._sink)
        return float(scored.metadata["lavfi.ssim.Y"])

    def _connect(self, distorted: av.VideoFrame, reference: av.VideoFrame) -> None:
        graph = self._graph
        self._inputs = add_input(graph, distorted), add_input(graph, reference)
        ssim, self._sink = graph.add("ssim"), graph.add("buffersink")
        add_filters(graph, self._inputs[0], [scale(reference.width, reference.height, "bicubic")]).link_to(ssim, 0, 0)
        self._inputs[1].link_to(ssim, 0, 1)
        ssim.link_to(self._sink)
        graph.configure()


class ScalingLossMeter:
    """1 − SSIM of a frame that is scaled down and up again, with no encoder between."""

    def __init__(self, downscale: Filter) -> None:
        self._down = Chain([downscale])
        self._ssim = SsimMeter()

    def __call__(self, reference: av.VideoFrame) -> float:
        (small,) = self._down(luma_frame(reference))
        return 1 - self._ssim(small, reference)
