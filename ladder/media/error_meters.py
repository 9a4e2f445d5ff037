"""Ways to learn each encoded frame's luma MSE."""

import struct
from abc import ABC, abstractmethod

import av
from av.codec.context import Flags

from ladder.quality.ssim import to_8_bit_scale


class ErrorMeter(ABC):
    """Watches one encoder from before it opens until after it is freed."""

    @abstractmethod
    def prepare(self, context: av.VideoCodecContext) -> None:
        """Called before the encoder opens."""

    @abstractmethod
    def observe(self, frame: av.VideoFrame | None, packets: list[av.Packet]) -> None:
        """Called with each frame that went in, None at the end, and the packets that came out."""

    @abstractmethod
    def finish(self) -> dict[int, float]:
        """MSE on the 8-bit scale, by pts."""


class SideDataMeter(ErrorMeter):
    """Reads the sum of squared errors that the encoder attaches to each packet."""

    def prepare(self, context: av.VideoCodecContext) -> None:
        context.flags |= Flags.psnr
        assert context.format is not None
        self._scale = to_8_bit_scale(context.format.components[0].bits) / (context.width * context.height)
        self._mse: dict[int, float] = {}

    def observe(self, frame: av.VideoFrame | None, packets: list[av.Packet]) -> None:
        for packet in packets:
            assert packet.pts is not None
            (luma_error,) = struct.unpack_from("<Q", bytes(packet.get_sidedata("quality_stats")), 8)
            self._mse[packet.pts] = luma_error * self._scale

    def finish(self) -> dict[int, float]:
        return self._mse
