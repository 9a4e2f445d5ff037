"""The scan: a small, fast encode of every frame, which says how hard each GOP is beside the others."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ladder.config.encoding import EncodingOptions
from ladder.config.values import Size
from ladder.encoder import Encoder
from ladder.media.codecs import Packet
from ladder.media.encoding import FrameEncoder
from ladder.media.error_meters import ErrorMeter, SideDataMeter
from ladder.media.graph import Chain, Filter, scale
from ladder.media.source import Source
from ladder.quality.ssim import Floats
from ladder.recipe import Recipe
from ladder.search.analysis import Analyser
from ladder.search.keyframes import Gop, GopRule, into_gops
from ladder.search.looks import looks
from ladder.search.pool import Pool
from ladder.search.prior import ScanSettings
from ladder.search.shots import Watched, watch
from ladder.search.spool import Spool
from ladder.search.trial import encode_stretch
from ladder.search.work import Work
from ladder.workers import PerThread


@dataclass(frozen=True)
class Scan:
    """Each array has a column for every frame."""

    in_title: Floats
    """Bytes and MSE, as two rows."""
    heads: Floats
    """The same for the pool's heads, encoded on their own as a probe is."""
    looks: Floats
    """If key frames follow the pictures, how good its GOP looks, from 0 to 1."""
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
        self.mid_title_options = settings.mid_title_options

    def error_meter(self, recipe: Recipe) -> ErrorMeter:
        return SideDataMeter()

    def options(self, recipe: Recipe) -> dict[str, str]:
        return dict(self._options)


class Scanning(NamedTuple):
    """All that a scan depends on."""

    rule: GopRule
    settings: ScanSettings
    pool: Pool
    as_one_stream: bool
    """For an encoder that `sees_next_gop`. Otherwise each GOP is encoded alone."""


def scan(source: Source, how: Scanning, analyser: Analyser, spool: Spool, work: Work) -> Scan:
    """From the cache, or else from the one decode, which also feeds the analysis and fills the spool."""
    key = "scan", source.identity(), how, [field.name for field in fields(Scan)]
    entry: dict[str, Any] | None = work.cache.get(key)
    if entry is None:
        result = _scan(source, how, analyser, spool, work)
        entry = {field.name: getattr(result, field.name) for field in fields(result)}
        work.cache.put(key, entry)
    return Scan(**entry)


def _scan(source: Source, how: Scanning, analyser: Analyser, spool: Spool, work: Work) -> Scan:
    size, eight_bit = scan_size(source), source.model_copy(update={"bit_depth": 8})
    recipe = Recipe(eight_bit, _ScanEncoder(how.settings), EncodingOptions(), size, 1, 0, how.rule.longest)
    shrinking = [scale(*size, "area"), Filter("format", {"pix_fmts": eight_bit.pix_fmt})]
    chains: PerThread[None, Chain] = PerThread(lambda _: Chain(shrinking))
    in_title, heads = np.zeros((2, 2, source.frames), np.float32)
    result = Scan(in_title, heads, np.zeros(source.frames, np.float32), *np.zeros((3, source.frames), np.bool_))
    stream = _Stream(recipe, result.in_title) if how.as_one_stream else None

    def noted() -> Iterator[Watched]:
        for index, seen in enumerate(watch(analyser.read(lambda full: chains[None](full)[0]))):
            result.cut[index], result.idle[index] = seen.cut, seen.idle
            if how.pool.is_spooled(index):
                spool.add(index, seen.frame)
            yield seen

    def encode(gop: Gop) -> int:
        start, frames = gop
        result.key[start], whole = True, range(start, start + len(frames))
        if stream:
            stream.add(gop)
        is_judged, encoded = how.rule.shortest is not None, len(frames) * bool(stream)
        if is_judged or not stream:
            trial = encode_stretch(recipe, work.workers.until_stopped(frames))
            encoded += len(frames)
            if not stream:
                result.in_title[:, start : whole.stop] = trial.frame_bytes, trial.frame_mse
            if is_judged:
                result.looks[start : whole.stop] = looks(recipe, trial, frames)
        if head := how.pool.head(whole):
            trial = encode_stretch(recipe, work.workers.until_stopped(frames[: len(head)]))
            encoded += len(head)
            result.heads[:, start : head.stop] = trial.frame_bytes, trial.frame_mse
        return encoded

    gops = into_gops(noted(), how.rule)
    work.frames_encoded += sum(work.workers.map(encode, gops, ahead=min(work.workers.jobs, 6) + 1))
    if stream:
        stream.finish()
    return result


class _Stream:
    """One encoder for the whole title, which the workers feed in turn."""

    def __init__(self, recipe: Recipe, table: Floats) -> None:
        self._encoder, self._table = FrameEncoder(recipe), table
        self._turn, self._next_start = threading.Condition(), 0

    def add(self, gop: Gop) -> None:
        with self._turn:
            self._turn.wait_for(lambda: self._next_start == gop.start)
            try:
                for place, frame in enumerate(gop.frames):
                    self._note(self._encoder.encode(frame, key=place == 0))
            finally:
                self._next_start += len(gop.frames)
                self._turn.notify_all()

    def finish(self) -> None:
        packets, self._table[1] = self._encoder.finish()
        self._note(packets)

    def _note(self, packets: list[Packet]) -> None:
        for packet in packets:
            self._table[0, packet.pts] += packet.size
