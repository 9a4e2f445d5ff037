"""The exhaustive search: every GOP of every size, at a row of CRFs."""

from collections.abc import Sequence

import numpy as np

from ladder.config.values import Size
from ladder.search.model import Spread, crf_knots
from ladder.search.probe import Outcome, Probe
from ladder.search.title import Title
from ladder.select.curve import Curve

X264_CRFS = (18, 22, 26, 30, 34, 38, 42)
SPREAD = Spread(log_kbps=0.01, ssim=0.0005)  # from encoding GOP by GOP, and from the CRFs between


def grid_crfs(title: Title) -> list[float]:
    encoder = title.encoder
    crfs = (round(encoder.own_crf(crf) / encoder.crf_step) * encoder.crf_step for crf in X264_CRFS)
    return sorted({round(float(np.clip(crf, *encoder.crf_limits)), 4) for crf in crfs})


def grid_probes(title: Title) -> list[Probe]:
    crfs = grid_crfs(title)
    return [Probe(size, crf, gop) for size in title.frame_steps for gop in title.scan.gops for crf in crfs]


class Grid:
    """Like `Model`, with nothing left to guess."""

    def __init__(self, title: Title, outcomes: Sequence[Outcome]) -> None:
        self.title, self.outcomes, self._crfs = title, outcomes, grid_crfs(title)
        results = [(outcome.bytes_per_frame, outcome.coding_loss, outcome.mse) for outcome in outcomes]
        tables = np.log(np.maximum(results, 1e-9)).reshape(len(title.frame_steps), -1, len(self._crfs), 3)
        self._tables = dict(zip(title.frame_steps, tables, strict=True))

    def curve(self, size: Size) -> Curve:
        from scipy.interpolate import PchipInterpolator

        known, table = self._crfs, self._tables[size]
        crfs = np.union1d(crf_knots(self.title.encoder), known)
        like_x264 = np.vectorize(self.title.encoder.x264_crf, [float])  # the figures run nearly straight in this
        inside = np.clip(crfs, known[0], known[-1])
        slopes = np.diff(table, axis=1) / np.diff(known)[:, None]
        beyond = (crfs - inside)[:, None] * np.where((crfs < inside)[:, None], slopes[:, :1], slopes[:, -1:])
        values = np.exp(PchipInterpolator(like_x264(known), table, axis=1)(like_x264(inside)) + beyond)
        return self.title.curve(size, crfs, *np.moveaxis(values, 2, 0))

    def size_doubts(self) -> None:
        return None

    def spreads(self, rungs: Sequence[tuple[Size, float]]) -> list[Spread]:
        return [SPREAD] * len(rungs)
