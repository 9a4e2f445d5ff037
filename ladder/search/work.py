"""What the stages of one run share."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from ladder.caching import Cache
from ladder.media.decoding import Frames, frames_at, reference_frames
from ladder.media.source import Source
from ladder.progress import Progress, silent
from ladder.workers import Workers

Item = TypeVar("Item")

MOST_DECODER_THREADS = 8  # each holds frames of its own


@dataclass
class Work:
    cache: Cache
    workers: Workers
    progress: Progress = silent
    frames_decoded: int = 0
    frames_encoded: int = 0

    def decode(self, source: Source) -> Frames:
        return self._counted(source, min(self.workers.jobs, MOST_DECODER_THREADS), 0)

    def decode_only(self, source: Source, indices: Iterable[int]) -> Frames:
        return frames_at(source, indices, min(self.workers.jobs, MOST_DECODER_THREADS), self._counted)

    def _counted(self, source: Source, threads: int, start: int) -> Frames:
        with closing(reference_frames(source, threads, start)) as frames:
            for frame in frames:
                self.frames_decoded += 1
                yield frame


def batched(items: Iterable[Item], count: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, count)):
        yield batch
