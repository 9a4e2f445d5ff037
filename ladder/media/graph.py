"""FFmpeg filter graphs."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import av
from av.filter import Graph
from av.filter.context import FilterContext


class Filter(NamedTuple):
    """One FFmpeg filter, as PyAV and the ffmpeg program both take it."""

    name: str
    options: Mapping[str, str | int | float] = {}


def new_graph() -> Graph:
    graph = Graph()
    graph.threads = 1  # callers divide the work among threads themselves
    return graph


def add_input(graph: Graph, like: av.VideoFrame) -> FilterContext:
    """An input for frames like this one. `Graph.add_buffer` would drop their colour tags."""
    return graph.add(
        "buffer",
        video_size=f"{like.width}x{like.height}",
        pix_fmt=like.format.name,
        time_base=str(like.time_base),
        pixel_aspect="1/1",
        colorspace=str(int(like.colorspace)),
        range=str(int(like.color_range)),
    )


def add_filters(graph: Graph, after: FilterContext, filters: Iterable[Filter]) -> FilterContext:
    """Link filters in a row, and return the last."""
    for name, options in filters:
        node = graph.add(name, None, **{key: str(value) for key, value in options.items()})
        after.link_to(node)
        after = node
    return after


def drain(sink: FilterContext) -> Iterator[av.VideoFrame]:
    """The frames that a sink has ready."""
    while True:
        try:
            frame = sink.pull()
        except (av.BlockingIOError, av.EOFError):
            return
        assert isinstance(frame, av.VideoFrame)
        yield frame


class Chain:
    """Filters in a row. It leaves its input frames alone and gives new ones, so threads may share the inputs."""

    def __init__(self, filters: Iterable[Filter]) -> None:
        self._filters = list(filters)
        self._graph: Graph | None = None

    def __call__(self, frame: av.VideoFrame) -> list[av.VideoFrame]:
        return list(self._push(frame))

    def run(self, frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
        """Filter a whole sequence, to the last frame that a filter held back. Frames are made as they are taken."""
        for frame in frames:
            yield from self._push(frame)
        if self._graph is not None:
            self._input.push(None)
            yield from drain(self._sink)

    def _push(self, frame: av.VideoFrame) -> Iterator[av.VideoFrame]:
        if self._graph is None:
            self._graph = new_graph()
            self._input = add_input(self._graph, frame)
            self._sink = self._graph.add("buffersink")
            add_filters(self._graph, self._input, self._filters).link_to(self._sink)
            self._graph.configure()
        self._input.push(frame)
        return drain(self._sink)


def scale(width: int, height: int, kernel: str) -> Filter:
    return Filter("scale", {"w": width, "h": height, "flags": kernel})
