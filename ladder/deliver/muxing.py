"""Joins a rung's chunks and its audio into one MP4 file."""

import heapq
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
from av.container import OutputContainer
from av.stream import Disposition, Stream

from ladder.caching import Arrays
from ladder.deliver.audio_choice import language_code
from ladder.deliver.chunks import stored_packets
from ladder.errors import LadderError
from ladder.media.codecs import Packet
from ladder.media.source import AudioTrack
from ladder.recipe import Recipe
from ladder.workers import Workers


def write_mp4(
    path: Path, recipe: Recipe, chunks: Iterator[Arrays], audio: Sequence[tuple[AudioTrack, Path]], workers: Workers
) -> None:
    """Nothing of the source's file is copied, so none of its tags can be."""
    first = next(chunks)
    with ExitStack() as files:
        output = files.enter_context(av.open(str(path), "w", "mp4", container_options={"movflags": "+faststart"}))
        tracks = [_onto(_add_video(output, recipe, first), _joined(recipe, first, chunks))]
        for number, (track, file) in enumerate(audio):
            template = files.enter_context(av.open(str(file), "r", "mp4")).streams[0]
            stream = copy_stream(output, template)
            stream.metadata["language"] = language_code(track.language)
            stream.disposition = Disposition(0) if number else Disposition.default
            tracks.append(_onto(stream, demuxed(template)))
        for packet in workers.until_stopped(heapq.merge(*tracks, key=_decoding_time)):
            output.mux(packet)


def copy_stream(output: OutputContainer, template: Stream) -> Stream:
    """A stream for the template's packets as they are."""
    stream = output.add_stream_from_template(template, opaque=True)
    assert stream.codec_context and template.codec_context
    stream.codec_context.codec_tag = template.codec_context.codec_tag
    return stream


def demuxed(stream: Stream) -> Iterator[Packet]:
    """Without the empty packet that PyAV ends with."""
    assert isinstance(stream.container, av.container.InputContainer)
    return (packet for packet in stream.container.demux(stream) if packet.size)


def _add_video(output: OutputContainer, recipe: Recipe, first: Arrays) -> Stream:
    """PyAV lets a stream be described in full only if it has a template, so a file of one frame is made for that."""
    header, sample = first["header"].tobytes(), io.BytesIO()
    with av.open(sample, "w", "nut") as container:
        bare = container.add_mux_stream(recipe.encoder.codec, recipe.fps, width=recipe.size[0], height=recipe.size[1])
        packet: Packet = av.Packet(header + bytes(next(stored_packets(first))))
        packet.stream, packet.time_base, packet.is_keyframe = bare, 1 / recipe.fps, True
        packet.pts = packet.dts = 0
        container.mux(packet)
    sample.seek(0)
    with av.open(sample, "r", "nut") as container:
        stream = output.add_stream_from_template(container.streams.video[0], opaque=True)
    context = stream.codec_context
    context.extradata, context.framerate, context.sample_aspect_ratio = header or None, recipe.fps, Fraction(1)
    if recipe.encoder.codec_tag:
        context.codec_tag = recipe.encoder.codec_tag
    for name, code in recipe.source.colour.codes().items():
        setattr(context, name, code)
    stream.time_base = Fraction(1, recipe.source.fps.numerator)  # one clock for rungs of every rate
    return stream


def _joined(recipe: Recipe, first: Arrays, rest: Iterable[Arrays]) -> Iterator[Packet]:
    time_base = 1 / recipe.fps
    for chunk in chain([first], rest):
        if chunk["header"].tobytes() != first["header"].tobytes():
            raise LadderError(f"{recipe.encoder.codec} wrote chunks with different headers, which cannot be joined")
        for packet in stored_packets(chunk):
            packet.time_base = time_base
            yield packet


def _onto(stream: Stream, packets: Iterable[Packet]) -> Iterator[Packet]:
    for packet in packets:
        packet.stream = stream
        yield packet


def _decoding_time(packet: Packet) -> float:
    return (packet.dts or 0) * float(packet.time_base)
