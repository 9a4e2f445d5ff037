"""A set of CMAF tracks, as both manifests see it."""

from dataclasses import dataclass
from functools import cached_property

from ladder.deliver.record import Variant
from ladder.deliver.segments import Track
from ladder.deliver.timeline import average_bps, peak_bps, target_duration
from ladder.schema import Rung

# Apple's limits. A level is as the codec string gives it: H.264's times 10, and HEVC's times 30.
MOST_FPS, HIGHEST_AVC_LEVEL, HIGHEST_HEVC_LEVEL = 60, 52, 153


@dataclass(frozen=True)
class VideoTrack:
    track: Track
    rung: Rung
    bit_depth: int
    video_range: str
    """SDR, PQ or HLG."""
    audio_kbps: int
    """The rate of the audio that goes with it."""

    @property
    def family(self) -> tuple[str, int, str]:
        """The same for the rungs of one ladder, which a player may switch among freely."""
        return self.track.codec.partition(".")[0], self.bit_depth, self.video_range


@dataclass(frozen=True)
class AudioRendition:
    track: Track
    number: int
    """Which of the chosen tracks it is, from 1."""
    kbps: int
    language: str
    """A BCP 47 tag, which may be und."""


@dataclass(frozen=True)
class Package:
    videos: list[VideoTrack]
    audios: list[AudioRendition]

    @cached_property
    def target_duration(self) -> int:
        tracks = [*(video.track for video in self.videos), *(audio.track for audio in self.audios)]
        return target_duration(seconds for track in tracks for seconds, _ in track.spans())

    def peak_bps(self, track: Track) -> float:
        return peak_bps(track.spans(), self.target_duration)

    def audio_of(self, video: VideoTrack) -> list[AudioRendition]:
        return [audio for audio in self.audios if audio.kbps == video.audio_kbps]

    def variant(self, video: VideoTrack) -> Variant:
        """The video with the heaviest audio that a viewer may choose."""
        audios = [audio.track for audio in self.audio_of(video)]
        peak = self.peak_bps(video.track) + max(map(self.peak_bps, audios), default=0)
        average = average_bps(video.track.spans()) + max((average_bps(audio.spans()) for audio in audios), default=0)
        return Variant(
            codecs=",".join(track.codec for track in (video.track, *audios[:1])),
            peak_kbps=round(peak / 1000, 3),
            average_kbps=round(average / 1000, 3),
        )

    def hls_notes(self) -> list[str]:
        """The rungs that the user's settings have put past what Apple's devices must play."""
        return [
            f"{video.rung.name} ({video.track.codec}, {float(video.rung.fps):.4g} frames a second) is past Apple's "
            "limits for HLS; see the settings max_size, max_fps and bit_depth"
            for video in self.videos
            if not _suits_apple(video)
        ]


def _suits_apple(video: VideoTrack) -> bool:
    match video.track.codec.split("."):
        case ["avc1", profile_and_level]:
            in_level = video.bit_depth == 8 and int(profile_and_level[4:], 16) <= HIGHEST_AVC_LEVEL
        case ["hvc1", _, _, tier_and_level, *_]:
            in_level = int(tier_and_level[1:]) <= HIGHEST_HEVC_LEVEL
        case _:
            in_level = True
    return in_level and video.rung.fps <= MOST_FPS
