"""The scan: a small, fast encode of every frame, which says how hard each GOP is beside the others."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ladder.config.encoding import EncodingOptions
from ladder.config.values import Size
from ladder.encoder import Encoder
from ladder.media.error_meters import ErrorMeter, SideDataMeter
from ladder.media.graph import Chain, Filter, scale
from ladder.media.source import Source
from ladder.quality.ssim import Floats
from ladder.recipe import Recipe
from ladder.search.analysis import Analyser
from ladder.search.keyframes import Gop, GopRule, into_gops
from ladder.search.pool import Pool
from ladder.search.prior import ScanSettings
from ladder.search.shots import Watched, watch
from ladder.search.spool import Spool
from ladder.search.trial import encode_stretch
from ladder.search.work import Work
from ladder.workers import PerThread


@dataclass(frozen=True)
class Scan:
    """Each array has an entry for every frame."""

    bytes: Floats
    mse: Floats
    head_bytes: Floats
    """For the heads of GOPs in the pool, encoded on their own. Elsewhere 0."""
    head_mse: Floats
    key: NDArray[np.bool_]
    cut: NDArray[np.bool_]
    idle: NDArray[np.bool_]

    @cached_property
    def gops(self) -> list[range]:
        return [range(*ends) for ends in pairwise([*np.flatnonzero(self.key).tolist(), len(self.key)])]


def scan_size(source: Source) -> Size:
    """About 416×234 for a 720p source. It grows with the source, but ever more slowly."""
    pixels = source.size.pixels
    factor = (min(pixels / 6, 100 * pixels**0.5) / pixels) ** 0.5
    return Size(*(max(16, 2 * round(side * factor / 2)) for side in source.size))


class _ScanEncoder(Encoder):
    """The encoder and options that the prior was fitted with, whichever encoder the ladder is for."""

    def __init__(self, settings: ScanSettings) -> None:
        self.codec, self.warm_up_frames, self._options = settings.codec, settings.warm_up_frames, settings.options

    def error_meter(self, recipe: Recipe) -> ErrorMeter:
        return SideDataMeter()

    def options(self, recipe: Recipe) -> dict[str, str]:
        return dict(self._options)


def scan(
    source: Source, rule: GopRule, settings: ScanSettings, pool: Pool, analyser: Analyser, spool: Spool, work: Work
) -> Scan:
    """From the cache, or else from the one decode, which also feeds the analysis and fills the spool."""
    key = "scan", source.identity(), rule, settings, pool
    entry: dict[str, Any] | None = work.cache.get(key)
    if entry is None:
        result = _scan(source, rule, settings, pool, analyser, spool, work)
        entry = {field.name: getattr(result, field.name) for field in fields(result)}
        work.cache.put(key, entry)
    return Scan(**entry)


def _scan(
    source: Source, rule: GopRule, settings: ScanSettings, pool: Pool, analyser: Analyser, spool: Spool, work: Work
) -> Scan:
    size, eight_bit = scan_size(source), source.model_copy(update={"bit_depth": 8})
    recipe = Recipe(eight_bit, _ScanEncoder(settings), EncodingOptions(), size, 1, 0, rule.longest)
    shrinking = [scale(*size, "area"), Filter("format", {"pix_fmts": eight_bit.pix_fmt})]
    chains: PerThread[None, Chain] = PerThread(lambda _: Chain(shrinking))
    result = Scan(*np.zeros((4, source.frames), np.float32), *np.zeros((3, source.frames), np.bool_))

    def noted() -> Iterator[Watched]:
        for index, seen in enumerate(watch(analyser.read(lambda full: chains[None](full)[0]))):
            result.cut[index], result.idle[index] = seen.cut, seen.idle
            if pool.is_spooled(index):
                spool.add(index, seen.frame)
            yield seen

    def encode(gop: Gop) -> int:
        start, frames = gop
        whole = encode_stretch(recipe, work.workers.until_stopped(frames))
        result.key[start] = True
        result.bytes[start : start + len(frames)] = whole.frame_bytes
        result.mse[start : start + len(frames)] = whole.frame_mse
        if not (head := pool.head(range(start, start + len(frames)))):
            return len(frames)
        short = encode_stretch(recipe, frames[: len(head)])
        result.head_bytes[start : head.stop], result.head_mse[start : head.stop] = short.frame_bytes, short.frame_mse
        return len(frames) + len(head)

    gops = into_gops(noted(), rule)
    work.frames_encoded += sum(work.workers.map(encode, gops, ahead=min(work.workers.jobs, 6) + 1))
    return result
