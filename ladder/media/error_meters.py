"""Ways to learn each encoded frame's luma MSE."""

import struct
from abc import ABC, abstractmethod

import av
import numpy as np
from av.codec.context import Flags

from ladder.media.codecs import Packet, new_decoder
from ladder.media.pictures import luma
from ladder.quality.ssim import to_8_bit_scale


class ErrorMeter(ABC):
    """Watches one encoder from before it opens until after it is freed."""

    @abstractmethod
    def prepare(self, context: av.VideoCodecContext) -> None:
        """Called before the encoder opens."""

    @abstractmethod
    def observe(self, frame: av.VideoFrame | None, packets: list[Packet]) -> None:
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

    def observe(self, frame: av.VideoFrame | None, packets: list[Packet]) -> None:
        for packet in packets:
            assert packet.pts is not None
            (luma_error,) = struct.unpack_from("<Q", bytes(packet.get_sidedata("quality_stats")), 8)
            self._mse[packet.pts] = luma_error * self._scale

    def finish(self) -> dict[int, float]:
        return self._mse


class DecodingMeter(ErrorMeter):
    """Decodes each packet, and compares it with the frame that went in. Works with any encoder."""

    def prepare(self, context: av.VideoCodecContext) -> None:
        self._encoder = context
        self._decoder: av.VideoCodecContext | None = None
        self._waiting: dict[int | None, av.VideoFrame] = {}
        self._mse: dict[int, float] = {}

    def observe(self, frame: av.VideoFrame | None, packets: list[Packet]) -> None:
        if self._decoder is None:
            self._decoder = new_decoder(self._encoder.name, self._encoder.extradata)
            del self._encoder  # it writes its files only when it is freed
        if frame is not None:
            self._waiting[frame.pts] = frame
        for packet in packets if frame is not None else (*packets, None):
            for decoded in self._decoder.decode(packet):
                assert decoded.pts is not None
                self._mse[decoded.pts] = luma_mse(decoded, self._waiting.pop(decoded.pts))

    def finish(self) -> dict[int, float]:
        return self._mse


def luma_mse(one: av.VideoFrame, other: av.VideoFrame) -> float:
    """On the 8-bit scale."""
    error = np.subtract(luma(one), luma(other), dtype=np.float32)
    rows = np.einsum("ij,ij->i", error, error)
    return float(rows.sum(dtype=np.float64) / error.size) * to_8_bit_scale(one.format.components[0].bits)
