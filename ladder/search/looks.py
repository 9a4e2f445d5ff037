"""How each GOP of the scan looks by VMAF. SSIM alone would starve blurred, low-contrast motion."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import av
import numpy as np

from ladder import registry
from ladder.errors import InputError
from ladder.metric import Metric
from ladder.recipe import Recipe
from ladder.search.scoring import score_trial
from ladder.search.trial import Trial


def looks(recipe: Recipe, trial: Trial, frames: Sequence[av.VideoFrame]) -> float:
    """From 0 to 1: the lower quartile of a few frames' scores, against the small frames that were encoded."""
    metric = registry.load("metric", "vmaf", Metric)
    at_own_size = replace(recipe, source=recipe.source.model_copy(update=recipe.size._asdict()))
    with suppress(InputError):  # too small a picture to score, so every GOP counts as the worst
        _, scores = score_trial([metric], at_own_size, trial, frames.__getitem__, most=10)
        return float(metric.share(np.percentile(scores, 25)))
    return 0
