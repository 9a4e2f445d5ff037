"""What a metric plugin provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import av


class Sample(NamedTuple):
    """One frame to be scored. All four have the reference's size and pixel format, and must not be altered."""

    distorted: av.VideoFrame
    reference: av.VideoFrame
    before: av.VideoFrame
    after: av.VideoFrame
    """The reference's neighbours, for a metric that looks at motion."""


class Metric(ABC):
    """Register a subclass under the entry point group `ladder.metrics`. All threads share one instance."""

    worst: float
    best: float
    """The ends of its scale. Higher is better, and a title's score is the mean of its frames'."""

    @abstractmethod
    def score(self, samples: Sequence[Sample]) -> list[float]:
        """A score for each sample."""

    def version(self) -> str:
        """Changes whenever the scores might, for cache keys. PyAV's and FFmpeg's versions are in every key."""
        return ""
