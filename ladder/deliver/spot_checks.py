"""Decodes a few frames of an encode while it runs, and measures them exactly."""

import av
import numpy as np

from ladder import geometry
from ladder.caching import Arrays
from ladder.media.codecs import Packet
from ladder.media.compare import SsimMeter
from ladder.media.encoding import decode_packets
from ladder.quality.ssim import Floats
from ladder.recipe import Recipe
from ladder.schema import Rung
from ladder.search.analysis import sample_frames

SPREAD = 0.12  # how far one frame's loss is from its calibrated estimate, as a share of that loss
WANTED_ERROR = 0.0006  # in a rung's SSIM
FEWEST_CHECKS, MOST_SECONDS_APART = 4, 8
GEOMETRY_FRAMES = 6  # in the whole title


def frames_to_check(recipe: Recipe, rung: Rung) -> list[int]:
    """Encoded frames. The best rungs cost the most to decode, and with so little loss to misjudge they need the fewest.

    All rungs take theirs from one list, so they keep the same few frames of the reference in memory.
    """
    seconds = recipe.source.duration_s
    frames = sample_frames(recipe.source, fewest=round(np.clip(3 * seconds, 24, 64)))
    loss = 1 - (rung.ssim + rung.worst.ssim) / 2  # an uneven title is harder to judge
    count = max((loss * SPREAD / WANTED_ERROR) ** 2, FEWEST_CHECKS, seconds / MOST_SECONDS_APART)
    stride = max(1.0, len(frames) / count)
    return sorted({frames[int(place)] // recipe.frame_step for place in np.arange(stride / 2, len(frames), stride)})


class SpotChecker:
    """Watches one chunk, and checks those of the title's `wanted` frames that are in it."""

    def __init__(self, recipe: Recipe, wanted: list[int], first_frame: int, header: bytes | None) -> None:
        self._recipe, self._first, self._header = recipe, first_frame, header
        self._wanted, self._described = set(wanted), set(wanted[:: -(-len(wanted) // GEOMETRY_FRAMES)])
        self._references: dict[int, av.VideoFrame] = {}
        self._gop: list[Packet] = []
        self._meter = SsimMeter()
        self._ssim: dict[int, float] = {}
        self._descriptors: list[tuple[Floats, Floats]] = []

    def expect(self, reference: av.VideoFrame) -> None:
        """Called with each frame before it is encoded."""
        assert reference.pts is not None
        if (frame := reference.pts // self._recipe.frame_step) in self._wanted:
            self._references[frame - self._first] = reference

    def observe(self, packet: Packet) -> None:
        if packet.is_keyframe:
            self._measure_gop()
        self._gop.append(packet)

    def finish(self) -> Arrays:
        self._measure_gop()
        return {
            "checked": np.array(list(self._ssim), np.int64),
            "ssim": np.array(list(self._ssim.values())),
            "descriptors": np.array(self._descriptors),
        }

    def _measure_gop(self) -> None:
        packets, self._gop = self._gop, []
        wanted = self._references.keys() & {packet.pts for packet in packets}
        for decoded in decode_packets(self._recipe, packets, wanted, self._header) if wanted else ():
            assert decoded.pts is not None
            frame, reference = self._first + decoded.pts, self._references.pop(decoded.pts)
            self._ssim[frame] = self._meter(decoded, reference)
            if frame in self._described:
                self._descriptors.append((geometry.describe(reference), geometry.describe(decoded)))
