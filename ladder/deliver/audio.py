"""Encodes each audio track once, for all rungs."""

import hashlib
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import closing
from fractions import Fraction
from functools import partial
from pathlib import Path

import av

from ladder.deliver.audio_choice import chosen_tracks, language_tag
from ladder.deliver.folder import STREAM, OutputFolder
from ladder.deliver.package import AudioRendition
from ladder.deliver.segments import cut
from ladder.files import written_aside
from ladder.media.audio import audio_frames
from ladder.media.source import SAMPLE_RATE, AudioTrack
from ladder.schema import Plan
from ladder.workers import Workers


class Soundtrack:
    """The chosen tracks, at each of the bitrates that rungs need."""

    def __init__(self, plan: Plan, bitrates: Iterable[int], folder: OutputFolder, packaged: bool) -> None:
        self._plan, self._folder, self._packaged = plan, folder, packaged
        self.chosen = chosen_tracks(plan.source, plan.config)
        self._wanted = [(track, kbps) for kbps in sorted(set(bitrates), reverse=True) for track in self.chosen]
        self._tasks: list[Future[AudioRendition | None]] = []

    def track_folders(self) -> list[str]:
        return [self._track_folder(track, kbps) for track, kbps in self._wanted]

    def start(self, workers: Workers) -> None:
        self._tasks = [workers.submit(partial(self._produce, track, kbps, workers)) for track, kbps in self._wanted]

    def wait(self) -> None:
        for task in self._tasks:
            task.result()

    def files(self, kbps: int) -> list[tuple[AudioTrack, Path]]:
        return [(track, self._file(track, kbps)) for track in self.chosen]

    def tracks(self) -> list[AudioRendition]:
        return [rendition for task in self._tasks if (rendition := task.result())]

    def _track_folder(self, track: AudioTrack, kbps: int) -> str:
        return f"{STREAM}/audio/{track.index}-{kbps}k"

    def _file(self, track: AudioTrack, kbps: int) -> Path:
        key = self._plan.source.identity(), track.index, kbps, av.library_versions
        return self._folder.work / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:40]}.audio"

    def _produce(self, track: AudioTrack, kbps: int, workers: Workers) -> AudioRendition | None:
        file = self._file(track, kbps)
        if not file.exists():  # an interrupted run may have finished it
            with written_aside(file) as aside, closing(audio_frames(self._plan.source, track.index)) as frames:
                _encode(workers.until_stopped(frames), kbps, aside)
        if not self._packaged:
            return None
        segments = cut(file, self._plan, self._folder.staging, self._track_folder(track, kbps), workers)
        return AudioRendition(segments, self.chosen.index(track) + 1, kbps, language_tag(track.language))


def _encode(frames: Iterable[av.AudioFrame], kbps: int, path: Path) -> None:
    with av.open(str(path), "w", "mp4", container_options={"movie_timescale": str(SAMPLE_RATE)}) as container:
        stream = container.add_stream("aac", SAMPLE_RATE, bit_rate=kbps * 1000, time_base=Fraction(1, SAMPLE_RATE))
        for frame in frames:
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
