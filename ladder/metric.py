"""What a metric plugin provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import av

from ladder import registry
from ladder.config.limits import Limits
from ladder.errors import InputError, suggestion
from ladder.quality.ssim import Floats

Scores = TypeVar("Scores", float, Floats)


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

    def share(self, scores: Scores) -> Scores:
        """From 0 for the worst to 1 for the best."""
        return (scores - self.worst) / (self.best - self.worst)


def find_metrics(limits: Limits) -> dict[str, Metric]:
    """The plugins that the settings name. SSIM needs none."""
    measure, value = limits.target_parts() or ("crf", 0)
    metrics: dict[str, Metric] = {}
    for setting, name, built_in in ("target", measure, ("crf", "ssim")), ("metric", limits.metric, ("ssim",)):
        if name in built_in:
            continue
        if name not in (plugins := registry.names("metric")):
            raise InputError(f"{setting}: unknown measure {name!r}; {suggestion(name, [*built_in, *plugins])}")
        metrics[name] = registry.load("metric", name, Metric)
    if (metric := metrics.get(measure)) and not 0 < metric.share(value) <= 1:
        raise InputError(f"target: {measure} lies between {metric.worst:g} and {metric.best:g}, and {value:g} does not")
    return metrics
