"""The model's two kinds of input: stretches of the title, and cells of the grid of sizes and CRFs."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ladder.quality.detail import BUSYNESS_FLOOR
from ladder.quality.ssim import Floats
from ladder.search.analysis import Analysis
from ladder.search.scan import Scan

LOSS_FLOOR = 3e-4  # added before a logarithm: differences among smaller losses matter to no one
BITS_FLOOR = 2e-3  # per pixel, likewise
PRODUCT_WEIGHT = 0.15  # products of two features are many, so each is expected to matter less
FEATURE_LIMIT = 3.0  # in standard deviations; past the titles that were learnt from, a trend is not followed


@dataclass(frozen=True)
class Rows:
    """Arrays of one length, which are indexed together."""

    def __getitem__(self, index: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[index] for field in fields(self)))

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))


@dataclass(frozen=True)
class Stretches(Rows):
    """Whole GOPs, or their heads."""

    start: Floats
    length: Floats
    shortness: Floats
    """0 for a GOP of full length, and about 1 for a head."""
    probed: Floats
    """1 where it stands for a probe's result, and 0 for the stretch as part of the title."""
    features: Floats
    scan_bytes: Floats
    """Per frame."""
    scan_loss: Floats
    context: Floats
    """1 if it matters to the encoder what comes before the stretch, as it does to x264."""

    def basis(self) -> Floats:
        opens_title, probed = self.context * (self.start == 0) * (self.shortness < 0.2), self.context * self.probed
        inter_bits, _, intra_share, *_ = self.features.T
        crossed = self.shortness * inter_bits, self.shortness * intra_share, probed * intra_share
        one, other = np.triu_indices(self.features.shape[1])
        products = PRODUCT_WEIGHT * self.features[:, one] * self.features[:, other]
        plain = np.ones(len(self)), self.features, products, *crossed
        return np.column_stack([*plain, self.shortness, probed, opens_title])

    def is_ordinary(self) -> NDArray[np.bool_]:
        """Neither blank nor much shorter than a head."""
        return (self.scan_loss > 2 * LOSS_FLOOR) & (self.shortness < 1.45)


def describe_stretches(
    stretches: Sequence[range], scan: Scan, analysis: Analysis, gop_frames: int, scan_pixels: int, probed: bool
) -> Stretches:
    """With raw features."""
    start, stop = np.array([(frames.start, frames.stop) for frames in stretches], int).reshape(-1, 2).T
    is_whole, length = np.append(scan.key, True)[stop], stop - start

    def mean(values: Floats) -> Floats:
        sums = np.append(0, np.cumsum(values, dtype=np.float64))
        means: Floats = (sums[stop] - sums[start]) / length
        return means

    scan_bytes = np.where(is_whole, mean(scan.in_title[0]), mean(scan.heads[0]))
    scan_loss = np.where(is_whole, mean(analysis.k * scan.in_title[1]), mean(analysis.k * scan.heads[1])) + LOSS_FLOOR
    intra = np.where(is_whole, scan.in_title[0, start], scan.heads[0, start])
    inter = (scan_bytes * length - intra) / np.maximum(length - 1, 1)
    features = [
        np.log(8 * inter / scan_pixels + BITS_FLOOR),
        np.log(8 * intra / scan_pixels + 10 * BITS_FLOOR),
        intra / (scan_bytes * length),
        np.log(scan_loss),
        np.log(mean(analysis.k)),
        np.log(mean(analysis.detail[:, 0]) + LOSS_FLOOR),
        np.log(mean(analysis.detail[:, -1]) + LOSS_FLOOR),
        *(np.log(mean(column) + BUSYNESS_FLOOR) for column in analysis.busyness.T),
    ]
    shortness = np.minimum(np.log(gop_frames / length), 1.5)
    flags = np.full(len(start), float(probed))
    return Stretches(
        start * 1.0,
        length * 1.0,
        shortness,
        flags,
        np.column_stack(features),
        scan_bytes,
        scan_loss,
        np.ones(len(start)),
    )


def standardised(features: Floats, centres: Sequence[float], scales: Sequence[float]) -> Floats:
    clipped: Floats = np.clip((features - centres) / scales, -FEATURE_LIMIT, FEATURE_LIMIT)
    return clipped


@dataclass(frozen=True)
class Cells(Rows):
    scale: Floats
    """The logarithm of the size's side over the scan's."""
    coarseness: Floats
    """x264's CRF, as about −1 to 2."""
    native: Floats
    """1 at the source's own size, where the encoder can copy the source's own blocks."""
    halved: Floats
    """The logarithm to base 2 of the frame step."""

    @classmethod
    def of(cls, rows: Sequence[tuple[float, float, bool, int]]) -> Self:
        """From rows of pixels over the scan's pixels, x264 CRF, whether the size is the source's, and frame step."""
        pixels, crf, native, step = np.array(rows, float).reshape(-1, 4).T
        return cls(np.log(pixels) / 2, (crf - 28) / 8, native, np.log2(step))

    def basis(self) -> Floats:
        s, c, native = self.scale, self.coarseness, self.native
        # Past the grids that were learnt from, curves run straight on.
        s_in, c_in = np.clip(s, -0.4, 1.2), np.clip(c, -1.25, 1.75)
        s2, c2, c3 = s_in * (2 * s - s_in), c_in * (2 * c - c_in), c_in**2 * (3 * c - 2 * c_in)
        return np.column_stack([np.ones(len(s)), s, c, native, s * c, c2, s2, native * c_in, c3 / 3, native * c_in**2])
