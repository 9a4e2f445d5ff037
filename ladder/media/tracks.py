"""The streams of a file: which video is the source, and what else is there."""

import re
from typing import Annotated

import av
from av.container import InputContainer
from av.stream import Disposition, Stream
from pydantic import Field

from ladder.config.values import Record, Size
from ladder.errors import InputError

LANGUAGE = r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8}){0,4}$"
NOT_THE_PROGRAMME = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image


class Track(Record):
    index: int = Field(ge=0)
    """Of the stream, among all in the file."""
    codec: str
    language: Annotated[str, Field(pattern=LANGUAGE)] | None = None


class AudioTrack(Track):
    channels: int = Field(ge=0)
    decodable: bool = True
    default: bool = False
    """Whether the file marks it as the one to play."""


def video_stream(container: InputContainer, index: int | None) -> av.VideoStream:
    """The stream at `index`, or else the main one: never cover art, then the file's default, then the largest."""
    videos = [stream for stream in container.streams.video if not stream.disposition & NOT_THE_PROGRAMME]
    if not videos:
        raise InputError("the file has no video" + (", only audio" if container.streams.audio else ""))
    wanted = [stream for stream in videos if index in (None, stream.index)]
    if not wanted:
        raise InputError(f"stream {index} is not a video; choose from {', '.join(str(s.index) for s in videos)}")
    decodable = [stream for stream in wanted if stream.codec_context]
    if not decodable:
        raise InputError("there is no decoder for the video's codec")
    return max(decodable, key=lambda s: (bool(s.disposition & Disposition.default), stated_size(s).pixels))


def stated_size(stream: av.VideoStream) -> Size:
    """0x0 if the headers do not say."""
    return Size(stream.codec_context.width, stream.codec_context.height)


def audio_tracks(container: InputContainer) -> tuple[AudioTrack, ...]:
    return tuple(
        AudioTrack(
            index=stream.index,
            codec=codec_name(stream),
            language=_language(stream),
            channels=context.channels if (context := stream.codec_context) else 0,
            decodable=bool(context and context.channels and context.sample_rate and context.format),
            default=bool(stream.disposition & Disposition.default),
        )
        for stream in container.streams.audio
    )


def subtitle_tracks(container: InputContainer) -> tuple[Track, ...]:
    return tuple(Track(index=s.index, codec=codec_name(s), language=_language(s)) for s in container.streams.subtitles)


def codec_name(stream: Stream) -> str:
    return stream.codec_context.codec.canonical_name if stream.codec_context else "unknown"


def _language(stream: Stream) -> str | None:
    language = stream.language or ""
    return language if language != "und" and re.fullmatch(LANGUAGE, language) else None
