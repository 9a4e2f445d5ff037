"""Decides how a file is to be read."""

from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from ladder.caching import Cache
from ladder.config.source import SourceOptions
from ladder.errors import InputError
from ladder.files import StrPath
from ladder.media.colour import decide_colour
from ladder.media.fingerprint import file_sha256, remembered_sha256
from ladder.media.opening import LARGEST_SIDE, local_file, open_local
from ladder.media.packets import Packets
from ladder.media.shape import Shape, check_size, decide_shape
from ladder.media.source import Source
from ladder.media.survey import Survey, stated_rates, survey
from ladder.media.timing import decide_deinterlacing, decide_timing
from ladder.media.tracks import audio_tracks, codec_name, stated_size, subtitle_tracks, video_stream

REVISION = 3  # raise it when the same file and options would now be read another way
FIELD_ORDERS = {2: "tff", 3: "bff", 4: "tff", 5: "bff"}  # AVFieldOrder, as FFmpeg's own muxers write it


def inspect(video: StrPath, options: SourceOptions, cache: Cache) -> Source:
    """Describe a file. For an ordinary one that takes its packets and its first frame, and next time the cache."""
    path = local_file(video)
    if any("\ud800" <= letter <= "\udfff" for letter in str(path)):
        raise InputError(f"{video}: a plan cannot hold a path that is not valid UTF-8; rename the file or its folder")
    if (digest := remembered_sha256(path, cache)) and (source := _remembered(path, digest, options, cache)):
        return source
    with open_local(video) as container:
        try:
            stream = video_stream(container, options.stream)
            if stated_size(stream).pixels:
                check_size(stated_size(stream))
            digest = file_sha256(path, cache)
            source = _remembered(path, digest, options, cache) or _describe(path, digest, container, stream, options)
        except InputError as error:
            raise InputError(f"{video}: {error}") from error
        except (OSError, av.FFmpegError) as error:
            raise InputError(f"{video}: cannot be read: {error.strerror}") from error
    cache.put(_key(digest, options), {"json": np.frombuffer(source.model_dump_json().encode(), np.uint8)})
    return source


def _key(digest: str, options: SourceOptions) -> object:
    return "source", REVISION, digest, options.model_dump_json(include=set(SourceOptions.model_fields))


def _remembered(path: Path, digest: str, options: SourceOptions, cache: Cache) -> Source | None:
    if entry := cache.get(_key(digest, options)):
        with suppress(ValueError):
            return Source.model_validate_json(entry["json"].tobytes()).model_copy(update={"path": str(path)})
    return None


def _describe(
    path: Path, digest: str, container: InputContainer, stream: av.VideoStream, options: SourceOptions
) -> Source:
    aspect, field_order = stream.sample_aspect_ratio or Fraction(1), FIELD_ORDERS.get(stream.codec_context.field_order)
    rates = stated_rates(stream)
    packets = Packets(container, stream)
    if (first := packets.first_frame) is None:
        raise InputError(f"no picture can be decoded: the file is damaged, or past {LARGEST_SIDE}x{LARGEST_SIDE}")
    notes = [f"stream {stream.index} is the video"] if len(container.streams.video) > 1 else []
    shape, size = decide_shape(first, Fraction(aspect.numerator, aspect.denominator), options, notes)
    stored_colour, colour, bit_depth = decide_colour(first, options, notes)
    found = survey(path, packets, first, options.salvage)
    if found.damaged:
        notes.append("parts of the file are damaged, and are shown as the decoder mends them")
    fields = decide_deinterlacing(found.interlaced, field_order, options, notes)
    timing, fps, frames = decide_timing(found, rates, fields, options, notes)
    subtitles = subtitle_tracks(container)
    if subtitles:
        notes.append(
            "subtitles left out: " + ", ".join(f"stream {s.index} ({s.language or s.codec})" for s in subtitles)
        )
    duration = float(frames / fps)
    return Source(
        path=str(path),
        sha256=digest,
        stream=stream.index,
        codec=codec_name(stream),
        bitrate_kbps=_bitrate_kbps(found, timing.stored_fps, timing.first_s + float(timing.skipped / fps), duration),
        width=size.width,
        height=size.height,
        fps=fps,
        frames=frames,
        duration_s=duration,
        bit_depth=bit_depth,
        colour=colour,
        stored_colour=stored_colour,
        shape=None if shape == Shape(stored_width=size.width, stored_height=size.height) else shape,
        timing=timing,
        access="damaged" if found.damaged else "seekable" if found.seekable else "sequential",
        audio=audio_tracks(container),
        subtitles=subtitles,
        decisions=tuple(notes),
    )


def _bitrate_kbps(found: Survey, stored_fps: Fraction | None, start: float, duration: float) -> float:
    """The whole stream's, or that of the part that is kept if that is more."""
    whole = float(len(found.times) / stored_fps) if stored_fps else max(found.end - found.times[0], duration)
    rate = found.packet_bytes.sum() / whole
    if duration < 0.9 * whole:
        kept = (start <= found.packet_times) & (found.packet_times < start + duration)
        rate = max(rate, found.packet_bytes[kept].sum() / duration)
    return float(rate) / 125
