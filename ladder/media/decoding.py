"""Decodes a source into its reference frames."""

from collections.abc import Generator

import av

from ladder.media.graph import Chain
from ladder.media.source import Source


def reference_frames(source: Source, threads: int = 1) -> Generator[av.VideoFrame, None, None]:
    """Exactly `source.frames` frames of `source.size` and `source.pix_fmt`, whose pts count from 0 in 1 / fps."""
    chain = Chain(source.filters())
    with av.open(source.path) as container:
        stream = container.streams.video[0]
        stream.thread_type, stream.thread_count = "FRAME", threads
        for index, decoded in enumerate(container.decode(stream)):
            (frame,) = chain(decoded)
            frame.pts, frame.time_base = index, 1 / source.fps
            yield frame
