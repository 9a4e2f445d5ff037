"""Finds when each stored frame is shown: from the packets where they can be trusted, else by decoding."""

from array import array
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from ladder.errors import InputError
from ladder.media.opening import open_local
from ladder.media.packets import Packets
from ladder.media.stored_frames import DamageError, StoredFrames
from ladder.media.tracks import codec_name
from ladder.workers import usable_cores

ONE_FRAME_A_PACKET = ("h264", "hevc", "vp9", "av1", "ffv1", "png", "qtrle")
INDEXED = ("mov", "matroska")
# Recordings of a broadcast start and stop anywhere and have drop-outs, so damage is no sign of a bad copy.
RECORDINGS = ("mpegts", "mpeg", "wtv", "mpegvideo")
STATE_THEIR_END = ("matroska", "flv", "mxf")


@dataclass(frozen=True)
class Survey:
    times: NDArray[np.float64]
    """Of the frames that are shown, in seconds on the file's clock. NaN where there is none."""
    end: float
    packet_times: NDArray[np.float64]
    packet_bytes: NDArray[np.float64]
    interlaced: bool
    """Whether any frame that was decoded is marked so."""
    seekable: bool = False
    damaged: bool = False
    starts_mid_gop: bool = False


def survey(path: Path, packets: Packets, first: av.VideoFrame, salvage: bool) -> Survey:
    stream, kind = packets.stream, packets.container_name
    lenient = salvage or kind in RECORDINGS
    if not lenient and (expected := _frames_if_incomplete(packets)):
        raise incomplete(expected, packets.count)
    end = packets.end
    if kind == "mov" and stream.duration and stream.time_base and not salvage:  # an edit list may cut it short
        end = float(((stream.start_time or 0) + stream.duration) * stream.time_base)
    if not salvage and _packets_are_frames(packets, first):
        times = np.sort(packets.times)
        return Survey(times, end, packets.times, packets.bytes, first.interlaced_frame, seekable=kind in INDEXED)
    try:
        return _by_decoding(path, packets, end, lenient=False)
    except DamageError:
        found = _by_decoding(path, packets, end, lenient=True)
    if not lenient:
        raise InputError(f"the file is damaged: some of its {packets.count} frames cannot be decoded; {SALVAGE}")
    return found


SALVAGE = "--salvage uses what is there"


def incomplete(expected: int, found: int) -> InputError:
    return InputError(f"the file is incomplete or damaged: {expected} frames expected, {found} found; {SALVAGE}")


def _frames_if_incomplete(packets: Packets) -> int:
    """How many frames the file's header promises, if the packets fall short of that. Otherwise 0."""
    container, stream, kind = packets.container, packets.stream, packets.container_name
    if packets.count < packets.indexed:
        return max(packets.indexed, stream.frames)
    if kind == "avi" and stream.time_base:  # its count includes frames that only repeat the one before
        stated = float(stream.frames * stream.time_base)
        reached = packets.end
    elif kind in STATE_THEIR_END and container.duration:
        stated = container.duration / av.time_base
        reached = packets.file_end
    else:
        return 0
    slack = max(0.25, 2 * np.diff(np.sort(packets.times)).max(initial=0))  # the last frame's length is often unknown
    if stated - reached > slack:
        return max(round(packets.count * stated / reached), packets.count + 1) if reached else 1
    return 0


def _packets_are_frames(packets: Packets, first: av.VideoFrame) -> bool:
    """Whether each packet gives one frame, with the packet's time."""
    stream, kind = packets.stream, packets.container_name
    codec = codec_name(stream)
    if codec not in ONE_FRAME_A_PACKET and not stream.codec_context.codec.intra_only:
        return False
    if codec == "h264" and first.interlaced_frame:  # each field may be a packet
        return False
    times = np.sort(packets.times)
    if packets.corrupt or first.pts is None or not np.all(np.diff(times) > 0):
        return False
    if kind != "avi" and abs(first.time - times[0]) > 1e-6:  # it starts in the middle of a GOP
        return False
    if kind in RECORDINGS:
        return np.diff(packets.times).min(initial=0) > -1 and packets.tail_is_whole()
    return True


def _by_decoding(path: Path, packets: Packets, end: float, lenient: bool) -> Survey:
    times, interlaced = array("d"), False
    with open_local(path) as container:
        stream = container.streams[packets.stream.index]
        assert isinstance(stream, av.VideoStream)
        tick = float(stream.time_base or 0)
        for frame in StoredFrames(stream, usable_cores(), lenient).decode(container.demux(stream)):
            times.append(np.nan if frame.pts is None else frame.pts * tick)
            interlaced |= frame.interlaced_frame
    late = packets.container_name != "avi" and bool(np.any(packets.times < times[0] - 1e-6))  # AVI has no such times
    return Survey(np.array(times), end, packets.times, packets.bytes, interlaced, damaged=lenient, starts_mid_gop=late)


def stated_rates(stream: av.VideoStream) -> list[Fraction]:
    """What the headers claim, the most trustworthy first."""
    rates = [stream.guessed_rate, stream.average_rate, stream.codec_context.framerate]
    if stream.start_time is None:  # a bare stream: the demuxer's rates are made up
        rates.reverse()
    return [Fraction(rate.numerator, rate.denominator) for rate in rates if rate]
