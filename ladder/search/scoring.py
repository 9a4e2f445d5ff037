"""Scores a few frames of a probe with metric plugins."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

import av
import numpy as np

from ladder.media.compare import SsimMeter
from ladder.media.encoding import decode_packets
from ladder.media.graph import Chain, scale
from ladder.metric import Metric, Sample
from ladder.quality.ssim import Floats
from ladder.recipe import Recipe
from ladder.search.analysis import GOLDEN_RATIO
from ladder.search.trial import Trial
from ladder.search.work import batched

FEWEST, MOST = 2, 30
FRAMES_AT_ONCE = 10  # each holds four pictures of the source's size
SHARE_AT_FULL_SIZE = 0.6  # of a probe's frames; a smaller size is cheaper to encode, but no cheaper to score


class Scored(NamedTuple):
    """Means over the same few frames."""

    ssim_loss: float
    scores: Mapping[str, float]

    @classmethod
    def of(cls, table: Floats, metrics: Iterable[str]) -> "Scored":
        loss, *scores = table.mean(axis=1).tolist()
        return cls(loss, dict(zip(metrics, scores, strict=True)))


def scored_count(frames: float, share_of_pixels: float, most: int = MOST) -> int:
    return int(min(max(SHARE_AT_FULL_SIZE * share_of_pixels**0.5 * frames, FEWEST), most))


def scored_frames(count: int, share_of_pixels: float, most: int = MOST) -> list[int]:
    """Spread out, out of step with any pattern of frame types, and with both neighbours in the probe if possible."""
    inner = range(1, count - 1) or range(count)
    wanted = min(scored_count(count, share_of_pixels, most), len(inner))
    places = np.arange(wanted) + (0.5 + np.arange(wanted) * GOLDEN_RATIO) % 1
    return sorted({inner[int(place * len(inner) / wanted)] for place in places})


def score_trial(
    metrics: Collection[Metric],
    recipe: Recipe,
    trial: Trial,
    reference: Callable[[int], av.VideoFrame],
    most: int = MOST,
) -> Floats:
    """A column for each scored frame: its 1 − SSIM, then its score by each metric. `reference` takes its place."""
    count, shown = len(trial.frame_mse), recipe.source.size
    places = scored_frames(count, recipe.size.pixels / shown.pixels, most)
    decoded = decode_packets(recipe, trial.packets, wanted={trial.warm_up + place for place in places})
    upscale, ssim = Chain([scale(*shown, "bicubic")]), SsimMeter()
    samples = (
        Sample(upscale(frame)[0], reference(place), reference(max(place - 1, 0)), reference(min(place + 1, count - 1)))
        for place, frame in zip(places, decoded, strict=True)
    )
    tables = [
        [[1 - ssim(each.distorted, each.reference) for each in batch], *(metric.score(batch) for metric in metrics)]
        for batch in batched(samples, FRAMES_AT_ONCE)
    ]
    return np.hstack(tables)
