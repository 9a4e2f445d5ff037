"""Decodes a source into its reference frames."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain, islice

import av

from ladder.errors import InputError
from ladder.media.codecs import Packet
from ladder.media.graph import Chain
from ladder.media.opening import open_local
from ladder.media.source import Source
from ladder.media.stored_frames import DamageError, StoredFrames
from ladder.media.survey import incomplete

WORTH_A_SEEK_S = 2
H264_IDR, HEVC_RANDOM_ACCESS = 5, range(16, 22)

Frames = Generator[av.VideoFrame, None, None]


def reference_frames(source: Source, threads: int = 1, start: int = 0) -> Frames:
    """The frames from `start` up to `source.frames`, of `source.size` and `source.pix_fmt`. A pts is a frame's index.

    They are the same for any `threads` and `start`. If the file cannot give them all, that is an `InputError`.
    """
    wanted, time_base = range(start, source.frames), 1 / source.fps
    if not wanted:
        return
    reached = start
    with closing(_stored_frames(source, threads, start)) as stored, suppress(DamageError, StopIteration):
        resumed_s, first = next(stored)
        frames = Chain(source.filters(wanted, resumed_s)).run(chain([first], (frame for _, frame in stored)))
        del first
        for frame in islice(frames, len(wanted)):
            frame.pts, frame.time_base = reached, time_base
            reached += 1
            yield frame
    if reached < source.frames:
        raise InputError(f"{source.path}: {incomplete(source.frames, reached)}")


def frames_at(
    source: Source,
    indices: Iterable[int],
    threads: int = 1,
    decode: Callable[[Source, int, int], Frames] = reference_frames,
) -> Frames:
    """The reference frames with these indices, in rising order. Long stretches between them are sought past."""
    frames: Frames | None = None
    position = 0
    try:
        for index in sorted(set(indices)):
            if frames is None or (source.access == "seekable" and index - position > 5 * WORTH_A_SEEK_S * source.fps):
                if frames:
                    frames.close()
                frames, position = decode(source, threads, index), index
            yield from islice(frames, index - position, index - position + 1)
            position = index + 1
    finally:
        if frames:
            frames.close()


def _stored_frames(source: Source, threads: int, start: int) -> Generator[tuple[float, av.VideoFrame], None, None]:
    """Stored frames that reach back to reference frame `start`, each with the time at which the decode resumed."""
    timing = source.timing
    target_s = float((timing.skipped + start) / source.fps)
    may_seek = source.access == "seekable" and (timing.stored_fps or not timing.deinterlacing)
    for seek in (True, False) if may_seek and target_s >= WORTH_A_SEEK_S else (False,):
        with open_local(source.path) as container:
            stream = container.streams[source.stream] if source.stream < len(container.streams) else None
            if not isinstance(stream, av.VideoStream):
                raise InputError(f"{source.path}: stream {source.stream} is not a video")
            decoder = StoredFrames(stream, threads, lenient=source.access == "damaged")
            try:
                resumed = _seek(container, stream, source, target_s) if seek else (0.0, container.demux(stream))
                if resumed:
                    yield from ((resumed[0], frame) for frame in decoder.decode(resumed[1]))
                    return
            except av.FFmpegError as error:
                raise InputError(f"{source.path}: cannot be read: {error.strerror}") from error


def _seek(
    container: av.container.InputContainer, stream: av.VideoStream, source: Source, target_s: float
) -> tuple[float, Iterator[Packet]] | None:
    """The packets from a key frame before `target_s` on, and its time. None unless they are sure to decode exactly."""
    timing = source.timing
    # The deinterlacer looks one frame back, and a frame may be up to half a frame off its place.
    latest_s = target_s - (
        float((2.5 if timing.deinterlacing else 0.5) / timing.stored_fps) if timing.stored_fps else 0
    )
    assert stream.time_base
    with suppress(av.FFmpegError, StopIteration):
        if source.codec == "h264":  # the first packet names the x264 version, whose bugs the decoder has to copy
            stream.codec_context.decode(next(container.demux(stream)))
        for earlier_s in (0, 1):  # an MP4's index goes by decoding time, so a seek may land a little late
            container.seek(int((timing.first_s + latest_s - earlier_s) / stream.time_base), stream=stream)
            packets = container.demux(stream)
            key = next(packets)
            if (
                key.pts is None
                or key.is_discard
                or not _stands_alone(key, source.codec, stream.codec_context.extradata)
            ):
                return None
            if 0 <= (key_s := float(key.pts * stream.time_base) - timing.first_s) <= latest_s:
                return key_s, chain([key], (p for p in packets if p.pts is None or p.pts > key.pts))
    return None


def _stands_alone(packet: Packet, codec: str, extradata: bytes | None) -> bool:
    """An H.264 or HEVC "key frame" may be only a point from which the picture slowly recovers."""
    if not packet.is_keyframe or codec not in ("h264", "hevc"):
        return packet.is_keyframe
    length_at = 4 if codec == "h264" else 21
    if not extradata or len(extradata) <= length_at or extradata[0] != 1:
        return False
    data, at, length_bytes = bytes(packet), 0, (extradata[length_at] & 3) + 1
    while at + length_bytes < len(data):
        header = data[at + length_bytes]
        if header & 31 == H264_IDR if codec == "h264" else header >> 1 & 63 in HEVC_RANDOM_ACCESS:
            return True
        at += length_bytes + int.from_bytes(data[at : at + length_bytes])
    return False
