"""A title after its one decode: all that is known of it before any probe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ladder.config import Config
from ladder.config.values import Size
from ladder.encoder import Encoder
from ladder.media.source import Source
from ladder.metric import Metric, find_metrics
from ladder.quality.ssim import Floats
from ladder.recipe import Recipe
from ladder.search.analysis import Analyser, Analysis
from ladder.search.features import Cells, Stretches, describe_stretches
from ladder.search.keyframes import GopRule
from ladder.search.pool import Pool
from ladder.search.prior import Prior, ScanSettings
from ladder.search.scan import Scan, Scanning, scan, scan_size
from ladder.search.spool import Spool
from ladder.search.work import Work
from ladder.select.curve import Curve, Timeline
from ladder.select.sizes import frame_steps, usual_sizes

IDLE_SHARE = 0.9  # of a GOP's frames


@dataclass(frozen=True)
class Title:
    source: Source
    config: Config
    encoder: Encoder
    frame_steps: Mapping[Size, int]
    """For each allowed size, from the smallest up."""
    rule: GopRule
    pool: Pool
    analysis: Analysis
    scan: Scan

    def recipe(self, size: Size, crf: float) -> Recipe:
        """For a probe."""
        step, quick = self.frame_steps[size], self.config.effort != "exhaustive"
        return Recipe(self.source, self.encoder, self.config, size, step, crf, self.rule.longest, quick=quick)

    def with_tail(self, frames: range) -> range:
        """The frames that a probe of these reads: after a whole GOP, some of the next."""
        tail = self.pool.tail_frames if self.scan.key[frames.stop : frames.stop + 1].any() else 0
        return range(frames.start, min(frames.stop + tail, self.source.frames))

    def is_like(self, prior: Prior) -> bool:
        """Whether the prior was fitted for encodes like these."""
        config, preset = self.config, self.config.preset or self.encoder.default_preset
        is_plain = not config.encoder_options and self.source.bit_depth == 8
        return is_plain and (config.encoder, preset) == (prior.encoder, prior.preset)

    def stretches(self, ranges: Sequence[range], probed: bool) -> Stretches:
        pixels = scan_size(self.source).pixels
        described = describe_stretches(ranges, self.scan, self.analysis, self.rule.longest, pixels, probed)
        return described if self.encoder.sees_next_gop else replace(described, context=0 * described.context)

    def cells(self, encodes: Sequence[tuple[Size, float]]) -> Cells:
        pixels, native = scan_size(self.source).pixels, self.source.size
        x264_crf, steps = self.encoder.x264_crf, self.frame_steps
        return Cells.of([(size.pixels / pixels, x264_crf(crf), size == native, steps[size]) for size, crf in encodes])

    def by_gop(self, by_frame: Floats) -> Floats:
        """Means."""
        starts = np.flatnonzero(self.scan.key)
        means: Floats = np.add.reduceat(by_frame, starts, dtype=np.float64) / np.diff(starts, append=len(by_frame))
        return means

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        return find_metrics(self.config)

    @cached_property
    def timeline(self) -> Timeline:
        seconds = np.array([len(gop) for gop in self.scan.gops]) / float(self.source.fps)
        active = seconds * (self.by_gop(self.scan.idle * 1.0) < IDLE_SHARE)
        return Timeline(seconds, active if active.any() else seconds)

    @cached_property
    def _scaling_losses(self) -> dict[Size, Floats]:
        return {size: self.by_gop(self.analysis.scaling_loss(size)) for size in self.frame_steps}

    def curve(self, size: Size, crfs: Floats, bytes_per_frame: Floats, coding_loss: Floats, mse: Floats) -> Curve:
        """From tables with a row for each GOP and a column for each of `crfs`."""
        kbps = bytes_per_frame * float(self.source.fps) / 125
        log_kbps, log_loss, log_mse = (np.log(np.maximum(table, 1e-9)) for table in (kbps, coding_loss, mse))
        step, scaling_loss = self.frame_steps[size], self._scaling_losses[size]
        return Curve(size, step, self.timeline, crfs, log_kbps, log_loss, log_mse, scaling_loss)


def read_title(
    source: Source, config: Config, encoder: Encoder, settings: ScanSettings, spool: Spool, work: Work
) -> Title:
    """Decodes the source, unless the cache holds it all."""
    steps = frame_steps(source.size, source.fps, config)
    rule = GopRule.of(config, source.fps, max(steps.values()))
    pool = Pool.of(source, rule, encoder.sees_next_gop)
    if config.effort == "fast":
        pool = pool.lean(source.frames)
    # The usual sizes are measured even if they are not allowed now, so that other limits need no second decode.
    analyser = Analyser(source, sorted({*usual_sizes(source.size), *steps}), work)
    scanned = scan(source, Scanning(rule, settings, pool, encoder.sees_next_gop), analyser, spool, work)
    return Title(source, config, encoder, steps, rule, pool, analyser.result(), scanned)
