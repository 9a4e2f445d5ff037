"""Probes: trial encodes of a stretch, scored from the encoder's own MSE and a few exactly measured frames."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import av
import numpy as np

from ladder import geometry
from ladder.caching import Arrays
from ladder.config.values import Size
from ladder.media.compare import SsimMeter
from ladder.media.encoding import decode_packets
from ladder.media.graph import Chain
from ladder.metric import Metric
from ladder.quality.calibration import calibrated_mean, spread_frames, standard_error
from ladder.quality.ssim import Floats
from ladder.search.analysis import GOLDEN_RATIO
from ladder.search.scoring import Scored, score_trial
from ladder.search.spool import Spool
from ladder.search.title import Title
from ladder.search.trial import encode_stretch
from ladder.search.work import Work
from ladder.workers import Allowance, PerThread, give_back_memory

FRAMES_PER_CHECK = 5
MOST_PIXELS_AT_ONCE = 5 * 1920 * 1080  # an encoder holds dozens of frames, so this is what bounds memory


class Probe(NamedTuple):
    size: Size
    crf: float
    frames: range
    """Of the source."""


@dataclass(frozen=True)
class Outcome:
    probe: Probe
    bytes_per_frame: float
    """Per source frame, so that sizes with different frame rates compare."""
    mse: float
    k: float
    """Weighted by the frames' MSE."""
    coding_loss: float
    """What the encoder adds to the scaling loss."""
    calibration_error: float
    """The standard error of `coding_loss`."""
    descriptors: Floats
    """MSIQ descriptors of a reference frame and of the decoded one."""
    scored: Scored | None = None


def check_count(frames: int, is_native: bool) -> int:
    """How many of a probe's frames are measured exactly. With no scaling to do, that costs little."""
    return min(frames, (5 if is_native else 3) + frames // FRAMES_PER_CHECK)


class Prober:
    """Runs probes on all workers. The cache remembers their results; it never changes which are asked for."""

    def __init__(self, title: Title, spool: Spool, work: Work) -> None:
        self._title, self._spool, self._work = title, spool, work
        self._recipe_for = recipe_for = title.recipe
        # Frames that a rung skips are never read, so only the scaling is left to do.
        self._scalers: PerThread[Size, Chain] = PerThread(
            lambda size: Chain(replace(recipe_for(size, 1), frame_step=1).filters())
        )
        self._meters: PerThread[Size, SsimMeter] = PerThread(lambda _: SsimMeter())
        self._encoders = Allowance(MOST_PIXELS_AT_ONCE)

    def run(self, probes: Sequence[Probe], stage: str, scored: bool = False) -> list[Outcome]:
        """If `scored`, the title's metric plugins score a few frames of each."""
        work, metrics = self._work, self._title.metrics if scored else {}
        found = {probe: entry for probe in probes if (entry := work.cache.get(self._key(probe, metrics)))}
        missing = [probe for probe in probes if probe not in found]
        done, total = 0, sum(map(_pixels, missing))
        for batch in self._spooled(missing):
            batch.sort(key=_pixels, reverse=True)  # no core is left alone with a long one at the end
            entries = work.workers.map(lambda probe: self._measure(probe, metrics), batch, ahead=len(batch))
            for probe, entry in zip(batch, entries, strict=True):
                found[probe] = entry
                work.frames_encoded += entry["frames"].shape[1]
                done += _pixels(probe)
                work.progress(stage, done, total)
        return [self._outcome(probe, found[probe]) for probe in probes]

    def _spooled(self, probes: list[Probe]) -> Iterator[list[Probe]]:
        """Batches of probes whose frames are in the spool. Those that were not kept take one more decode in all."""
        spool, read = self._spool, {probe: self._title.with_tail(probe.frames) for probe in probes}
        waiting = {probe: frames for probe, frames in read.items() if not spool.holds(frames)}
        yield [probe for probe in probes if probe not in waiting]
        if not waiting:
            return
        batches = list(_fitting(waiting, spool.capacity))
        wanted = [sorted(set(chain.from_iterable(map(read.__getitem__, batch)))) for batch in batches]
        if len(batches) == 1 and (wanted_later := self._worth_keeping(waiting.values())):
            wanted = [sorted({*wanted[0], *wanted_later})]
        with closing(self._work.decode_only(self._title.source, chain.from_iterable(wanted))) as frames:
            reached = -1
            for batch, indices in zip(batches, wanted, strict=True):
                last_tail = [spool[index] for index in indices if index <= reached]  # the decode has passed these
                spool.make_room(set(indices))
                for index, frame in zip(indices, chain(last_tail, frames), strict=False):
                    spool.add(index, frame)
                reached = max(reached, indices[-1])
                if not spool.holds(indices):
                    raise spool.no_room()
                yield batch

    def _worth_keeping(self, waiting: Collection[range]) -> set[int]:
        """The pool's frames, if the decode for these passes most of them anyway. Later rounds may need them."""
        title = self._title
        starts = {frames.start for frames in waiting}
        if title.source.access == "seekable" and len(starts) < len(title.scan.gops) / 8:
            return set()
        frames = set(chain(*map(title.with_tail, title.pool.stretches(title.scan.gops)), *waiting))
        return frames if len(frames) <= self._spool.capacity else set()

    def _measure(self, probe: Probe, metrics: Mapping[str, Metric]) -> Arrays:
        recipe = self._recipe_for(probe.size, probe.crf)
        indices = probe.frames[:: recipe.frame_step]
        # Probes of one stretch check different frames, so that their luck evens out.
        phase = 0.2 + 0.6 * ((probe.size.width + probe.crf) * GOLDEN_RATIO % 1)
        checks = spread_frames(len(indices), check_count(len(indices), probe.size == recipe.source.size), phase)
        ssim, before_coding = self._meters[probe.size], {}

        def scaled_frames() -> Iterator[av.VideoFrame]:
            for place, index in enumerate(self._work.workers.until_stopped(indices)):
                reference = self._spool[index]
                (scaled,) = self._scalers[probe.size](reference)
                if place in checks:
                    before_coding[place] = 1.0 if probe.size == recipe.source.size else ssim(scaled, reference)
                yield scaled

        watch, whole_first_gop = self._work.workers.until_stopped, probe.frames == self._title.scan.gops[0]
        tail = self._title.with_tail(probe.frames)[len(probe.frames) :: recipe.frame_step]
        following = (self._scalers[probe.size](self._spool[index])[0] for index in watch(tail))
        with self._encoders.holding(probe.size.pixels):
            if probe.size == recipe.source.size:  # these set the peak
                give_back_memory()
            trial = encode_stretch(recipe, scaled_frames(), following, whole_first_gop, watch)
        losses: list[float] = []
        descriptors: list[Floats] = []
        for decoded in decode_packets(recipe, trial.packets, wanted={trial.warm_up + place for place in checks}):
            place = (decoded.pts or 0) - trial.warm_up
            reference = self._spool[indices[place]]
            losses.append(before_coding[place] - ssim(decoded, reference))
            descriptors = descriptors or [geometry.describe(reference), geometry.describe(decoded)]
        entry = {
            "frames": np.array([trial.frame_bytes, trial.frame_mse]),
            "checked": np.array(checks),
            "losses": np.array(losses),
            "descriptors": np.array(descriptors),
        }
        if metrics:
            entry["scores"] = score_trial(metrics.values(), recipe, trial, lambda place: self._spool[indices[place]])
        self._work.cache.put(self._key(probe, metrics), entry)
        return entry

    def _outcome(self, probe: Probe, entry: Arrays) -> Outcome:
        frame_bytes, mse = entry["frames"]
        step = self._recipe_for(probe.size, probe.crf).frame_step
        estimates = self._title.analysis.k[probe.frames.start : probe.frames.stop : step] * mse
        coding_loss = calibrated_mean(estimates, estimates[entry["checked"]], entry["losses"])
        error = standard_error(len(estimates), estimates[entry["checked"]], entry["losses"])
        bytes_per_frame, k = frame_bytes.sum() / len(probe.frames), estimates.mean() / max(mse.mean(), 1e-9)
        scored = Scored.of(entry["scores"], self._title.metrics) if "scores" in entry else None
        return Outcome(probe, bytes_per_frame, mse.mean(), k, coding_loss, error, entry["descriptors"], scored)

    def _key(self, probe: Probe, metrics: Mapping[str, Metric]) -> object:
        recipe = self._recipe_for(probe.size, probe.crf)
        options = sorted(replace(recipe, mid_title=True).codec_options().items())
        named = [(name, metric.version()) for name, metric in metrics.items()]
        read = self._title.with_tail(probe.frames)
        return (
            "probe",
            recipe.source.identity(),
            recipe.encoder.version(),
            options,
            recipe.filters(),
            probe,
            read,
            *named,
        )


def _pixels(probe: Probe) -> int:
    return probe.size.pixels * len(probe.frames)


def _fitting(read: Mapping[Probe, range], capacity: int) -> Iterator[list[Probe]]:
    """Runs of probes, in order, each of which reads at most `capacity` frames."""
    batch: list[Probe] = []
    frames: set[int] = set()
    for probe in sorted(read, key=lambda probe: (read[probe].start, -read[probe].stop)):
        if batch and len(frames.union(read[probe])) > capacity:
            yield batch
            batch, frames = [], set()
        batch.append(probe)
        frames.update(read[probe])
    yield batch
