"""What is known of a source before any encoder runs: k for every frame, and the scaling loss of each size."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from ladder.config.values import Size
from ladder.media.compare import ScalingLossMeter
from ladder.media.pictures import luma
from ladder.media.source import Source
from ladder.quality.detail import BUSYNESS_FLOOR, FLOOR, busyness, detail_lost, fine_detail
from ladder.quality.ssim import Floats, k_from_variances, sample_windows, window_variances
from ladder.recipe import downscale
from ladder.search.work import Work, batched
from ladder.workers import PerThread

BATCH_FRAMES = 4
SECONDS_PER_SAMPLE = 2
FEWEST_SAMPLES = 12
NEIGHBOURS = 4  # samples on each side
GOLDEN_RATIO = (5**0.5 - 1) / 2

Shrink = Callable[[av.VideoFrame], av.VideoFrame]


@dataclass(frozen=True)
class Analysis:
    source: Source
    k: Floats
    """For each frame."""
    detail: Floats
    """For each frame, its `fine_detail`."""
    busyness: Floats
    """For each frame, the `busyness` of its picture and of its change. The scan is too small to see grain."""
    sampled_losses: dict[Size, Floats]
    """The exact scaling loss of the frames that `sample_frames` names."""

    def scaling_loss(self, size: Size) -> Floats:
        """For each frame. Its fine detail carries the exact samples to the frames between them."""
        if size == self.source.size:
            return np.zeros(self.source.frames)
        lost = detail_lost(self.detail, (size.pixels / self.source.size.pixels) ** 0.5)
        log_ratios = np.log((self.sampled_losses[size] + FLOOR) / lost[sample_frames(self.source)])
        neighbours, weights = self._neighbours
        loss: Floats = np.clip(lost * np.exp((weights * log_ratios[neighbours]).sum(0)) - FLOOR, 0, 1)
        return loss

    @cached_property
    def _neighbours(self) -> tuple[NDArray[np.int32], Floats]:
        """The samples around each frame, and their weights. Those that look like it count most, as in its own shot."""
        samples, frames = np.array(sample_frames(self.source)), np.arange(self.source.frames)
        looks = np.column_stack([np.log(self.detail + FLOOR), 2 * np.log(self.busyness[:, 0] + BUSYNESS_FLOOR)])
        around = np.arange(-NEIGHBOURS, NEIGHBOURS)[:, None]
        neighbours = np.clip(np.searchsorted(samples, frames) + around, 0, len(samples) - 1).astype(np.int32)
        weights = np.empty(neighbours.shape, np.float32)
        for row, places in zip(weights, neighbours, strict=True):
            apart = np.abs(frames - samples[places]) * len(samples) / len(frames)
            row[:] = (0.02 + apart + 8 * np.linalg.norm(looks - looks[samples[places]], axis=1)) ** -3
        return neighbours, weights / weights.sum(0)


def sample_frames(source: Source, fewest: int = FEWEST_SAMPLES) -> list[int]:
    """Spread evenly, but out of step with the source's own pattern of frame types."""
    count = min(source.frames, max(fewest, round(source.duration_s / SECONDS_PER_SAMPLE)))
    places = np.arange(count) + (0.5 + np.arange(count) * GOLDEN_RATIO) % 1
    return sorted({int(place) for place in places * source.frames / count})


def analyse(source: Source, sizes: Iterable[Size], work: Work) -> Analysis:
    """From the cache if it is all there, and from one decode if not."""
    return Analyser(source, sizes, work).result()


class _Measured(NamedTuple):
    frame: av.VideoFrame
    small: av.VideoFrame
    figures: list[float]
    losses: list[float]


class Analyser:
    """Measures what the cache lacks. The scan reads its frames from here, so one decode serves both."""

    def __init__(self, source: Source, sizes: Iterable[Size], work: Work) -> None:
        self._source, self._work = source, work
        self._samples = set(sample_frames(source))
        self._frame_table = self._cached("by frame")
        self._losses = {size: self._cached(size) for size in sizes if size != source.size}
        self._missing = [size for size, losses in self._losses.items() if losses is None]
        self._meters: PerThread[Size, ScalingLossMeter] = PerThread(lambda size: ScalingLossMeter(downscale(size)))

    def read(self, shrink: Shrink = lambda frame: frame) -> Iterator[tuple[av.VideoFrame, av.VideoFrame]]:
        """Each reference frame with its shrunk copy, in order."""
        source, work = self._source, self._work
        batches = batched(enumerate(work.decode(source)), BATCH_FRAMES)
        results = work.workers.map(
            lambda batch: list(self._measure(batch, shrink)),
            batches,
            ahead=min(work.workers.jobs, 6) + 2,
        )
        rows, losses = [], []
        for batch in results:
            for measured in batch:
                rows.append(np.array(measured.figures, np.float32).tobytes())
                if measured.losses:
                    losses.append(measured.losses)
                yield measured.frame, measured.small
            work.progress("reading", len(rows), source.frames)
        self._frame_table = self._stored("by frame", np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), -1))
        for size, column in zip(self._missing, np.array(losses).T, strict=True):
            self._losses[size] = self._stored(size, column)
        self._missing = []

    @property
    def is_complete(self) -> bool:
        return self._frame_table is not None and not self._missing

    def result(self) -> Analysis:
        if not self.is_complete:
            for _ in self.read():
                pass
        assert self._frame_table is not None
        table = self._frame_table.astype(np.float64)
        losses = {size: losses for size, losses in self._losses.items() if losses is not None}
        return Analysis(self._source, table[:, 0], table[:, 1:-2], table[:, -2:], losses)

    def _measure(self, batch: list[tuple[int, av.VideoFrame]], shrink: Shrink) -> Iterator[_Measured]:
        windows = [sample_windows(luma(frame), self._source.bit_depth) for _, frame in batch]
        # Batches do not wait for each other, so the first frame borrows the second's change.
        changes = [window_variances(now - before) for before, now in pairwise(windows)] or [np.zeros(1)]
        for (index, frame), own, change in zip(batch, windows, [changes[0], *changes], strict=False):
            variances = window_variances(own)
            figures = [k_from_variances(variances, 255), *fine_detail(own, variances)]
            figures += [busyness(variances), busyness(np.minimum(change, variances))]
            losses = [self._meters[size](frame) for size in self._missing] if index in self._samples else []
            yield _Measured(frame, shrink(frame), figures, losses)

    def _cached(self, name: object) -> Floats | None:
        entry = self._work.cache.get(("analysis", self._source.identity(), len(self._samples), name))
        return entry["values"] if entry else None

    def _stored(self, name: object, values: Floats) -> Floats:
        self._work.cache.put(("analysis", self._source.identity(), len(self._samples), name), {"values": values})
        return values
