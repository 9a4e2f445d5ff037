"""One pass over a file's packets, which decodes only the first picture."""

from array import array
from collections import deque
from collections.abc import Iterator

import av
import numpy as np
from av.container import InputContainer

from ladder.media.codecs import Packet
from ladder.media.stored_frames import StoredFrames

LONGEST_TAIL_BYTES = 64_000_000


class Packets:
    """Times are in seconds on the file's clock."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self.container, self.stream = container, stream
        self.container_name = container.format.name.partition(",")[0]
        self.indexed = len(stream.index_entries) if self.container_name == "mov" else 0
        """How many packets the file's index lists, if it lists them all."""
        self.count, self.end, self.file_end, self.corrupt = 0, 0.0, 0.0, False
        self._times, self._sizes = array("d"), array("d")
        self._tail: list[Packet] = []
        self._decoder = StoredFrames(stream, lenient=True)
        packets = self._read()
        self.first_frame = next(self._decoder.decode(packets), None)
        deque(packets, maxlen=0)
        self.times, self.bytes = np.array(self._times), np.array(self._sizes)

    def tail_is_whole(self) -> bool:
        """Whether each packet of the last GOP gives an undamaged frame."""
        self._decoder.restart()
        frames = sum(1 for _ in self._decoder.decode([*self._tail, None]))
        return frames == len(self._tail) and not self._decoder.damage

    def _read(self) -> Iterator["Packet | None"]:
        ticks = {each.index: float(each.time_base or 0) for each in self.container.streams}
        tail_bytes = 0
        try:
            for packet in self.container.demux():
                if not packet.size:
                    continue
                tick, stamp = ticks[packet.stream_index], packet.dts if packet.pts is None else packet.pts
                end = ((stamp or 0) + (packet.duration or 0)) * tick
                self.file_end = max(self.file_end, end)
                if packet.stream_index != self.stream.index:
                    continue
                self.count += not packet.is_corrupt
                self.corrupt |= packet.is_corrupt
                if packet.is_keyframe:
                    self._tail, tail_bytes = [], 0
                if (tail_bytes := tail_bytes + packet.size) < LONGEST_TAIL_BYTES:
                    self._tail.append(packet)
                if not packet.is_discard:
                    self._times.append(np.nan if stamp is None else stamp * tick)
                    self._sizes.append(packet.size)
                    self.end = max(self.end, end)
                yield packet
        except av.InvalidDataError:
            self.corrupt = True
        yield None
