"""Which rung each viewer plays: the highest that fits both bandwidth and screen, and the lowest on any screen."""

from collections.abc import Sequence

import numpy as np

from ladder.config.market import Audience
from ladder.config.values import Size
from ladder.quality.ssim import Floats
from ladder.select.sizes import box_sides


class Viewing:
    def __init__(self, audience: Audience, headroom: float) -> None:
        rows = audience.viewers
        weights = np.array([1.0 if row.share is None else row.share for row in rows])
        self._weights = weights / weights.sum()
        usable = np.array([(row.bandwidth, row.up_to or row.bandwidth) for row in rows]) * (1 - headroom)
        self._least, self._most = np.log(usable.T[:, :, None] * (1 + 1e-9))
        self._screens = np.array([box_sides(row.screen) if row.screen else (np.inf, np.inf) for row in rows])

    def able(self, sizes: Sequence[Size], kbps: Floats) -> tuple[Floats, Floats]:
        """For each encode, the share of viewers with the bandwidth for it, and of those with the screen too."""
        spread = np.maximum(self._most - self._least, 1e-12)
        afford = np.clip((self._most - np.log(kbps)) / spread, 0, 1)
        short, long = np.sort(np.array(sizes)).T
        fits = (short <= self._screens[:, :1]) & (long <= self._screens[:, 1:])
        return self._weights @ afford, self._weights @ (afford * fits)

    def shares(self, sizes: Sequence[Size], kbps: Floats) -> Floats:
        """Who plays each rung of a ladder, from the lowest up. The rest cannot afford any, and stall."""
        afford, able = self.able(sizes, kbps)
        at_least = np.maximum.accumulate(np.append(afford[0], able[1:])[::-1])[::-1]
        return -np.diff(at_least, append=0) + 0.0
