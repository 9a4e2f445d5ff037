"""Decides how a file is to be read."""

import hashlib
from fractions import Fraction
from pathlib import Path

import av

from ladder.caching import Cache
from ladder.config.source import SourceOptions
from ladder.errors import InputError
from ladder.files import StrPath
from ladder.media.source import Source


def inspect(video: StrPath, options: SourceOptions, cache: Cache) -> Source:
    """Describe a file from its packets."""
    path = Path(video).resolve()
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        with av.open(str(path)) as container:
            stream = container.streams.video[0]
            sizes = [packet.size for packet in container.demux(stream) if packet.size and not packet.is_discard]
            fps = Fraction(str(stream.guessed_rate))
            duration = float(len(sizes) / fps)
            return Source(
                path=str(path),
                sha256=digest,
                stream=stream.index,
                codec=stream.codec_context.codec.canonical_name,
                bitrate_kbps=sum(sizes) / 125 / duration,
                width=stream.width,
                height=stream.height,
                fps=fps,
                frames=len(sizes),
                duration_s=duration,
            )
    except (OSError, av.FFmpegError, IndexError) as error:
        raise InputError(f"{video}: {error}") from error
