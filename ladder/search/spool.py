"""Holds decoded frames for the probes in a nameless scratch file, so that memory stays flat."""

import shutil
import tempfile
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

import av
import numpy as np

from ladder.errors import LadderError
from ladder.media.pictures import planes
from ladder.media.source import Source

BUDGET_BYTES = 6 * 2**30


def frame_bytes(source: Source) -> int:
    return source.size.pixels * 3 // 2 * (1 if source.bit_depth == 8 else 2)


class Spool:
    """Reference frames by index. It only saves decoding: a frame that does not fit is left out."""

    def __init__(self, source: Source, folder: Path) -> None:
        self._source, self._folder = source, folder
        self._file: IO[bytes] | None = None
        self._capacity = 0
        self._places: dict[int, tuple[int, list[int]]] = {}
        self._end = 0
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()

    @property
    def capacity(self) -> int:
        """In frames."""
        self._open()
        return self._capacity

    def holds(self, frames: Iterable[int]) -> bool:
        return all(index in self._places for index in frames)

    def add(self, index: int, frame: av.VideoFrame) -> None:
        if index in self._places or len(self._places) >= self.capacity:
            return
        file = self._open()
        with self._lock:
            file.seek(self._end)
            with suppress(OSError):
                if all(file.write(plane) == plane.buffer_size for plane in frame.planes):
                    self._places[index] = self._end, [plane.line_size for plane in frame.planes]
                    self._end = file.tell()

    def make_room(self, wanted: set[int]) -> None:
        if len(wanted | self._places.keys()) > self.capacity:
            self._places.clear()
            self._end = 0

    def __getitem__(self, index: int) -> av.VideoFrame:
        source, file = self._source, self._open()
        frame = av.VideoFrame(source.width, source.height, source.pix_fmt)
        frame.pts, frame.time_base = index, 1 / source.fps
        offset, line_sizes = self._places[index]
        shapes = [(plane.height, size) for plane, size in zip(frame.planes, line_sizes, strict=True)]
        ends = np.cumsum([rows * size for rows, size in shapes])
        with self._lock:  # mapped, since the page faults of a fresh buffer would cost several times the copy
            stored = np.asarray(np.memmap(file, mode="r", offset=offset, shape=int(ends[-1])))
        for samples, plane, shape in zip(planes(frame), np.split(stored, ends[:-1]), shapes, strict=True):
            samples[:] = plane.reshape(shape).view(samples.dtype)[:, : samples.shape[1]]
        return frame

    def _open(self) -> IO[bytes]:
        """Beside the cache, since a system's temporary folder may live in memory, unless that one has more room."""
        if self._file is None:
            wanted = min(self._source.frames, BUDGET_BYTES // frame_bytes(self._source))
            for folder in (self._folder, Path(tempfile.gettempdir())):
                with suppress(OSError):
                    folder.mkdir(parents=True, exist_ok=True)
                    capacity = min(wanted, shutil.disk_usage(folder).free // 2 // frame_bytes(self._source))
                    if capacity > self._capacity:
                        file = tempfile.TemporaryFile(buffering=0, dir=folder)  # noqa: SIM115
                        self.__exit__()
                        self._file, self._capacity = file, capacity
        if self._file is None:
            raise self.no_room()
        return self._file

    def no_room(self) -> LadderError:
        return LadderError(f"no room for scratch frames in {self._folder} or {tempfile.gettempdir()}")
