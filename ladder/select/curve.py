"""A size's predicted figures for every GOP and CRF. All that a plan says of a rung is read from here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ladder.config.values import Size
from ladder.quality.ssim import Floats
from ladder.select.peak import held_to_cap

SLOPE_SPAN = 3.0  # of CRF


class Timeline(NamedTuple):
    """The title's GOPs."""

    seconds: Floats
    active: Floats
    """Like `seconds`, but 0 where the picture is black or frozen, unless all of it is."""

    def mean(self, by_gop: Floats) -> Floats:
        means: Floats = self.seconds @ by_gop / self.seconds.sum()
        return means

    def active_mean(self, by_gop: Floats) -> Floats:
        means: Floats = self.active @ by_gop / self.active.sum()
        return means


class Figures(NamedTuple):
    """Each has a row for each GOP, and a column for each encode."""

    crf: Floats
    kbps: Floats
    ssim: Floats
    mse: Floats


@dataclass(frozen=True)
class Curve:
    """The tables have a row for each GOP and a column for each of `crfs`, and run straight between columns."""

    size: Size
    frame_step: int
    timeline: Timeline
    crfs: Floats
    """Rising."""
    log_kbps: Floats
    log_coding_loss: Floats
    log_mse: Floats
    scaling_loss: Floats
    """For each GOP."""
    scores: Mapping[str, Floats] = field(default_factory=dict)
    """A table for each metric plugin that the plan uses."""
    offsets: Floats | None = None
    """If set, a table of what each GOP adds to the rung's CRF."""

    def gop_crfs(self, crf: ArrayLike) -> ArrayLike:
        """What rungs at these CRFs are encoded with, for `at` and `capped`."""
        if self.offsets is None:
            return crf
        crfs, offsets = self._read(crf, self.offsets)
        return crfs + offsets

    def at(self, crf: ArrayLike) -> Figures:
        """With no peak cap. `crf` has a column for each encode, and one row or a row for each GOP."""
        crfs, *logs = self._read(crf, self.log_kbps, self.log_coding_loss, self.log_mse)
        kbps, coding_loss, mse = map(np.exp, logs)
        return Figures(crfs, kbps, np.maximum(1 - self.scaling_loss[:, None] - coding_loss, 0), mse)

    def score(self, metric: str, crf: ArrayLike) -> Floats:
        """Like `at`. Under a peak cap, pass the `crf` of the capped figures."""
        return self._read(crf, self.scores[metric])[1]

    def _read(self, crf: ArrayLike, *tables: Floats) -> list[Floats]:
        """The CRFs for each GOP, then each table's values there."""
        gops = len(self.scaling_loss)
        crfs = np.clip(np.atleast_2d(crf) + np.zeros((gops, 1)), self.crfs[0], self.crfs[-1])
        left = np.minimum(np.searchsorted(self.crfs, crfs, "right") - 1, len(self.crfs) - 2)
        share, rows = (crfs - self.crfs[left]) / np.diff(self.crfs)[left], np.arange(gops)[:, None]
        return [crfs, *(table[rows, left] * (1 - share) + table[rows, left + 1] * share for table in tables)]

    def capped(self, crf: ArrayLike, peak_ratio: float) -> tuple[Figures, Floats]:
        """Like `at`, under the peak cap that each encode's own average gives it; and those caps."""
        free = self.at(crf)
        kbps, caps = held_to_cap(free.kbps, self.timeline.seconds, self.timeline.active, peak_ratio)
        if (kbps == free.kbps).all():
            return free, caps
        slope = np.log(free.kbps / self.at(free.crf + SLOPE_SPAN).kbps) / SLOPE_SPAN
        coarser = self.at(free.crf + np.log(free.kbps / kbps) / np.maximum(slope, 0.02))
        return coarser._replace(kbps=kbps), caps
