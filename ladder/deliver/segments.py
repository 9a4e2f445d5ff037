"""Cuts one track of an MP4 file into CMAF segments."""

import io
import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import av
from av.stream import Stream

from ladder.deliver import boxes
from ladder.deliver.muxing import copy_stream, demuxed
from ladder.deliver.timeline import Span, segment_starts
from ladder.media.codecs import Packet
from ladder.schema import Plan
from ladder.workers import Workers

INIT_NAME = "init.mp4"
SEGMENT_NAME = "{}.m4s"  # numbered from 1


class Fragment(NamedTuple):
    """A GOP, or all the audio of a segment."""

    seconds: Fraction
    offset: int
    size: int
    first_frame_end: int
    """Bytes from `offset` to the end of its first frame."""


@dataclass(frozen=True)
class Track:
    """A folder of segments."""

    folder: str
    """Relative to the manifests."""
    codec: str
    timescale: int
    segments: list[list[Fragment]]

    def spans(self) -> list[Span]:
        return [
            (sum((part.seconds for part in segment), Fraction()), sum(part.size for part in segment))
            for segment in self.segments
        ]


def cut(file: Path, plan: Plan, root: Path, folder: str, workers: Workers) -> Track:
    """Segment the file's first stream into `root / folder`."""
    source = plan.source
    starts = segment_starts(plan.keyframes, source.frames, source.fps, plan.config.segment_seconds)
    (root / folder).mkdir(parents=True, exist_ok=True)
    with av.open(str(file)) as container:
        stream = container.streams[0]
        assert stream.time_base
        muxer = _FragmentMuxer(stream)
        ticks = [math.ceil(start / source.fps * muxer.timescale) for start in starts[1:]]
        segments: list[list[Fragment]] = []
        for _, packets in groupby(demuxed(stream), lambda packet: bisect_right(ticks, _middle(packet))):
            fragments = []
            with (root / folder / SEGMENT_NAME.format(len(segments) + 1)).open("wb") as segment:
                for run in _fragment_runs(list(workers.until_stopped(packets)), stream.type == "video"):
                    seconds, data = muxer.fragment(run)
                    first_frame_end = boxes.find(data, "mdat").start + boxes.HEADER_BYTES + run[0].size
                    fragments.append(Fragment(seconds, segment.tell(), len(data), first_frame_end))
                    segment.write(data)
            segments.append(fragments)
    (root / folder / INIT_NAME).write_bytes(muxer.init)
    return Track(folder, boxes.codec_string(muxer.init), muxer.timescale, segments)


def _middle(packet: Packet) -> int:
    return (packet.pts or 0) + (packet.duration or 0) // 2


def _fragment_runs(packets: list[Packet], is_video: bool) -> Iterator[list[Packet]]:
    """Each GOP is a fragment of its own, so that an I-frame playlist can point at it."""
    starts = [index for index, packet in enumerate(packets) if not index or (is_video and packet.is_keyframe)]
    for start, stop in zip(starts, [*starts[1:], None], strict=True):
        yield packets[start:stop]


class _FragmentMuxer:
    """Runs FFmpeg's muxer once for each fragment, because PyAV cannot tell a running one where to cut."""

    def __init__(self, template: Stream) -> None:
        assert template.time_base
        self.timescale: int = template.time_base.denominator
        self.init = b""
        self._template = template
        self._fragments = 0
        self._priming = 0

    def fragment(self, packets: list[Packet]) -> tuple[Fraction, bytes]:
        """The time for which these packets are shown, and their moof and mdat boxes."""
        start = packets[0].pts or 0
        ticks = start + sum(packet.duration or 0 for packet in packets) - max(start, 0)
        self._fragments += 1
        # delay_moov writes the edit list that hides B-frame delay and AAC priming. FFmpeg 8's own cmaf flag would
        # force negative composition offsets instead, with which FFmpeg itself shows the picture late.
        flags = "default_base_moof+frag_custom+delay_moov+skip_trailer" + ("+frag_discont" if self.init else "")
        options = {
            "movflags": flags,
            "brand": "cmfc",
            "use_editlist": "1",
            "fragment_index": str(self._fragments),
            "video_track_timescale": str(self.timescale),
        }
        written = io.BytesIO()
        with av.open(written, "w", "mp4", container_options=options) as container:
            stream = copy_stream(container, self._template)
            for packet in packets:
                assert packet.pts is not None and packet.dts is not None
                packet.stream = stream
                packet.pts, packet.dts = packet.pts + self._priming, packet.dts + self._priming
                container.mux(packet)
        data = written.getvalue()
        header_end = boxes.find(data, "moof").start
        if not self.init:
            self.init, self._priming = data[:header_end], -start  # later fragments count from before the edit
        return Fraction(ticks, self.timescale), data[header_end:]
