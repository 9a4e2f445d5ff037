"""Settings that override what is decided about the source."""

from ladder.config.values import Record


class SourceOptions(Record):
    """How the source is read."""

    stream: int | None = None
    """Index of the video stream in the file. Default: the main one."""
