"""Decodes a stream's frames as they are stored."""

from collections.abc import Iterable, Iterator
from itertools import dropwhile

import av

from ladder.media.codecs import Packet
from ladder.media.opening import DECODER_LIMITS


class DamageError(Exception):
    """The decoder met data that it could not make sense of."""


class StoredFrames:
    """One decoder. It raises `DamageError`, or if it is `lenient`, counts the damage and goes on."""

    def __init__(self, stream: av.VideoStream, threads: int = 1, lenient: bool = False) -> None:
        self._context, self._lenient = stream.codec_context, lenient
        self._context.options = {**DECODER_LIMITS}
        # What a decoder makes of damaged data depends on how its threads happen to run.
        self._context.thread_type, self._context.thread_count = "FRAME", 1 if lenient else threads
        self.damage = 0

    def decode(self, packets: "Iterable[Packet | None]") -> Iterator[av.VideoFrame]:
        """Frames from the first key frame on. None, or the empty packet that ends a demux, flushes the decoder."""
        for packet in dropwhile(lambda packet: packet is not None and not packet.is_keyframe, packets):
            if packet is not None and not packet.size and packet.dts is not None:
                continue  # it stands for a repeated picture, and would end the decode
            try:
                frames = self._context.decode(packet)
            except MemoryError:
                raise
            except av.FFmpegError:
                self._note_damage()
                continue
            for frame in frames:
                if frame.is_corrupt:
                    self._note_damage()
                yield frame

    def restart(self) -> None:
        self._context.flush_buffers()
        self.damage = 0

    def _note_damage(self) -> None:
        if not self._lenient:
            raise DamageError
        self.damage += 1
