"""Decodes a source's audio, in step with its reference frames."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, groupby

import av

from ladder.errors import InputError
from ladder.media.graph import Filter, add_filters, new_graph
from ladder.media.opening import open_local
from ladder.media.source import SAMPLE_RATE, TO_STEREO, Source

AAC_FRAME_SAMPLES = 1024


def audio_frames(source: Source, index: int) -> Generator[av.AudioFrame, None, None]:
    """Stream `index` as 48 kHz stereo fltp, exactly as long as the reference. A pts counts samples from 0.

    Every frame but the last has 1,024 samples. Silence stands in for what is missing or cannot be decoded.
    """
    with open_local(source.path) as container:
        stream = container.streams[index] if index < len(container.streams) else None
        if not isinstance(stream, av.AudioStream) or not stream.codec_context:
            raise InputError(f"{source.path}: stream {index} is not audio that can be decoded")
        try:
            # A broadcast changes between stereo and surround midway, and a graph takes one kind of frame.
            stretches = groupby(_decoded(container.demux(stream)), key=_kind)
            stereo = chain.from_iterable(_filtered(frames, TO_STEREO) for _, frames in stretches)
            framing = Filter("asetnsamples", {"n": AAC_FRAME_SAMPLES, "p": 0})
            first = next(stereo, None) or _silent_sample(source.start_s)
            yield from _filtered(chain([first], stereo), [*source.audio_timing(), framing])
        except av.FFmpegError as error:
            raise InputError(f"{source.path}: audio stream {index} cannot be read: {error.strerror}") from error


def _decoded(packets: Iterable["av.Packet[av.AudioStream]"]) -> Iterator[av.AudioFrame]:
    for packet in packets:
        with suppress(av.InvalidDataError):
            yield from packet.decode()


def _kind(frame: av.AudioFrame) -> dict[str, str]:
    return {
        "sample_rate": str(frame.sample_rate),
        "sample_fmt": frame.format.name,
        "channel_layout": frame.layout.name,
    }


def _filtered(frames: Iterator[av.AudioFrame], filters: list[Filter]) -> Iterator[av.AudioFrame]:
    first, graph = next(frames), new_graph()
    entry = graph.add("abuffer", None, time_base=str(first.time_base), **_kind(first))
    sink = graph.add("abuffersink")
    add_filters(graph, entry, filters).link_to(sink)
    graph.configure()
    for frame in chain([first], frames, [None]):
        with suppress(av.EOFError):  # the filters have had all that they want
            entry.push(frame)
        try:
            while isinstance(ready := sink.pull(), av.AudioFrame):
                yield ready
        except av.BlockingIOError:
            continue
        except av.EOFError:
            return


def _silent_sample(time_s: float) -> av.AudioFrame:
    frame = av.AudioFrame("fltp", "stereo", 1)
    for plane in frame.planes:
        plane.update(bytes(plane.buffer_size))
    frame.sample_rate, frame.time_base, frame.pts = SAMPLE_RATE, Fraction(1, SAMPLE_RATE), round(time_s * SAMPLE_RATE)
    return frame
