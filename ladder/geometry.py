"""Whether a change of resolution kept the picture's geometry."""

from collections.abc import Sequence

import av

from ladder.config.values import Record


class Geometry(Record):
    msiq_rmse: float
    msiq_w: float
    ok: bool


def compare_geometry(pairs: Sequence[tuple[av.VideoFrame, av.VideoFrame]]) -> Geometry:
    """Judge (reference, encoded) pairs of square-pixel, limited-range frames of one title."""
    raise NotImplementedError
