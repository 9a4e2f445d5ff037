"""Takes one plan's rungs through encoding, checks and corrections."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from ladder.caching import Cache
from ladder.deliver import cellular
from ladder.deliver.audio import Soundtrack
from ladder.deliver.checks import Bound, bounds, stream_checks
from ladder.deliver.chunks import RungEncoder
from ladder.deliver.corrections import corrected, describe_correction
from ladder.deliver.encoding import encode_rungs
from ladder.deliver.figures import Quality, StoredVideo, real_rung, write_frame_table
from ladder.deliver.folder import STREAM, OutputFolder
from ladder.deliver.muxing import write_mp4
from ladder.deliver.package import Package, VideoTrack
from ladder.deliver.record import Check, DeliveredRung, Planned
from ladder.deliver.segments import cut
from ladder.schema import Plan, Rung
from ladder.search.analysis import Analysis
from ladder.search.work import Work

MOST_ATTEMPTS = 5


@dataclass
class Rendition:
    """A rung on its way out."""

    plan: Plan
    planned: Rung
    upcoming: Rung | None
    """What is still to be encoded."""
    is_cellular: bool = False
    attempts: list[Rung] = field(default_factory=list)
    """With their real figures."""
    corrections: list[str] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    track: VideoTrack | None = None

    @property
    def name(self) -> str:
        return self.planned.name

    @property
    def track_folder(self) -> str:
        return f"{STREAM}/video/{self.name}"

    @property
    def audio_kbps(self) -> int:
        kbps = round(self.plan.config.audio_bitrate)
        return min(kbps, cellular.AUDIO_KBPS) if self.is_cellular else kbps

    def record(self, package: Package) -> DeliveredRung:
        predicted = self.planned.model_dump(include=set(Planned.model_fields))
        return DeliveredRung(
            name=self.name,
            planned=Planned(**predicted) if self.planned in self.plan.rungs else None,
            corrections=tuple(self.corrections),
            checks=tuple(self.checks),
            variant=self.track and package.variant(self.track),
        )

    def judge(self, checks: Sequence[Check], limits: Sequence[Bound]) -> None:
        """Record the last attempt's results, and decide on another."""
        self.checks = [*checks, *(bound.check() for bound in limits if bound.holds or bound.binding)]
        self.notes = [f"{self.name}: {bound.detail}" for bound in limits if not bound.holds and not bound.binding]
        self.upcoming = None
        if len(self.attempts) < MOST_ATTEMPTS and all(check.ok for check in checks):
            for breach in (bound for bound in limits if not bound.holds):
                if better := corrected(self.plan, self.attempts, breach):
                    self.corrections.append(describe_correction(self.attempts[-1], better, breach))
                    self.upcoming = better
                    return


def renditions_of(plan: Plan, with_cellular: bool) -> list[Rendition]:
    """From the lowest up."""
    rungs = list(plan.rungs)
    if with_cellular and all(rung.name != cellular.NAME for rung in rungs):  # a delivered plan has it already
        rungs.insert(0, cellular.cellular_rung(plan))
    return [Rendition(plan, rung, rung, is_cellular=with_cellular and rung.name == cellular.NAME) for rung in rungs]


@dataclass(frozen=True)
class Producer:
    """Leaves the files of renditions in the staging folder."""

    folder: OutputFolder
    soundtrack: Soundtrack
    packaged: bool
    work: Work

    def produce(self, renditions: Sequence[Rendition]) -> None:
        """They are of one plan, and share a decode."""
        work, stage = self.work, "encoding"
        while pending := [rendition for rendition in renditions if rendition.upcoming]:
            rungs = [rendition.upcoming for rendition in pending if rendition.upcoming]
            encoders, analysis = encode_rungs(pending[0].plan, rungs, Cache(self.folder.work), work, stage)
            self.soundtrack.wait()
            tasks = [work.workers.submit(partial(self._finish, r, encoders[r.name], analysis)) for r in pending[::-1]]
            for done, task in enumerate(tasks, 1):
                task.result()
                work.progress("checking", done, len(tasks))
            stage = "correcting"

    def _finish(self, rendition: Rendition, encoder: RungEncoder, analysis: Analysis) -> None:
        plan, rung, staging, workers = rendition.plan, rendition.upcoming, self.folder.staging, self.work.workers
        assert rung
        file = staging / f"{rung.name}.mp4"
        write_mp4(file, encoder.recipe, encoder.entries(), self.soundtrack.files(rendition.audio_kbps), workers)
        video = StoredVideo.read(file, workers)
        quality = Quality.of(encoder.recipe, encoder.entries(), analysis)
        real = real_rung(plan, rung, video, quality)
        rendition.attempts.append(real)
        write_frame_table(staging, real, video, quality)
        variant = None
        if self.packaged:
            source, track = plan.source, cut(file, plan, staging, rendition.track_folder, workers)
            rendition.track = VideoTrack(track, real, source.bit_depth, source.colour.video_range, rendition.audio_kbps)
            if rendition.is_cellular:
                variant = Package([rendition.track], self.soundtrack.tracks()).variant(rendition.track)
        checks = list(stream_checks(plan, real, video))
        rendition.judge(checks, list(bounds(plan, rendition.planned, real, video, variant)))
