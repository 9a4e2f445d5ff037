"""Writes HLS playlists, after Apple's authoring specification."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import m3u8

from ladder.deliver.folder import HLS_MANIFEST
from ladder.deliver.package import AudioRendition, Package, VideoTrack
from ladder.deliver.segments import INIT_NAME, SEGMENT_NAME, Track
from ladder.deliver.timeline import average_bps, peak_bps, target_duration
from ladder.files import write_text

MEDIA_PLAYLIST, IFRAME_PLAYLIST = "media.m3u8", "iframes.m3u8"
FIRST_VARIANT_KBPS = 2000  # players start with the first variant

Entry = tuple[int, Fraction, str | None]
"""A segment's number, the seconds played, and the byte range if it is not the whole file."""


def write_hls(package: Package, root: Path) -> None:
    master = _playlist()
    for audio in package.audios:
        master.add_media(_rendition(audio, package, _write_media(audio.track, package.target_duration, root)))
    main_ladder = [video for video in package.videos if video.family == package.videos[0].family]
    first = min(main_ladder, key=lambda video: abs(package.variant(video).average_kbps - FIRST_VARIANT_KBPS))
    for video in sorted(package.videos, key=lambda video: video is not first):
        variant = package.variant(video)
        attributes = _picture(video) | {
            "bandwidth": round(variant.peak_kbps * 1000),
            "average_bandwidth": round(variant.average_kbps * 1000),
            "codecs": variant.codecs,
            "frame_rate": float(video.rung.fps),
            "audio": next(map(_group, package.audio_of(video)), None),
        }
        uri = _write_media(video.track, package.target_duration, root)
        master.add_playlist(m3u8.Playlist(uri, attributes, master.media, None))
        master.add_iframe_playlist(_write_iframes(video, root))
    write_text(root / HLS_MANIFEST, master.dumps())


def _playlist() -> m3u8.M3U8:
    playlist = m3u8.M3U8()
    playlist.version, playlist.is_independent_segments = 6, True
    return playlist


def _picture(video: VideoTrack) -> dict[str, object]:
    return {"resolution": str(video.rung.size), "video_range": video.video_range}


def _group(audio: AudioRendition) -> str:
    return f"aac-{audio.kbps}k"


def _rendition(audio: AudioRendition, package: Package, uri: str) -> m3u8.Media:
    # A player can pick only one track of a language by itself.
    first_of_language = next(other for other in package.audios if other.language == audio.language)
    return m3u8.Media(
        uri=uri,
        type="AUDIO",
        group_id=_group(audio),
        language=audio.language,
        name=f"Audio {audio.number}" + (f" ({audio.language})" if audio.language != "und" else ""),
        default="YES" if audio.number == 1 else "NO",
        autoselect="YES" if audio.number == first_of_language.number else "NO",
        channels="2",
    )


def _write_media(track: Track, target: int, root: Path) -> str:
    entries = [(number, seconds, None) for number, (seconds, _) in enumerate(track.spans(), 1)]
    uri = f"{track.folder}/{MEDIA_PLAYLIST}"
    write_text(root / uri, _media_playlist(entries, target, iframes_only=False))
    return uri


def _write_iframes(video: VideoTrack, root: Path) -> m3u8.IFramePlaylist:
    """Each entry is the start of a GOP's fragment, up to the end of its key frame."""
    gops = [(number, gop) for number, segment in enumerate(video.track.segments, 1) for gop in segment]
    spans = [(gop.seconds, gop.first_frame_end) for _, gop in gops]
    target = target_duration(gop.seconds for _, gop in gops)
    entries = [(number, gop.seconds, f"{gop.first_frame_end}@{gop.offset}") for number, gop in gops]
    uri = f"{video.track.folder}/{IFRAME_PLAYLIST}"
    write_text(root / uri, _media_playlist(entries, target, iframes_only=True))
    attributes = _picture(video) | {
        "bandwidth": round(peak_bps(spans, target)),
        "average_bandwidth": round(average_bps(spans)),
        "codecs": video.track.codec,
    }
    return m3u8.IFramePlaylist(None, uri, attributes)


def _media_playlist(entries: Sequence[Entry], target: int, iframes_only: bool) -> str:
    playlist = _playlist()
    playlist.target_duration, playlist.playlist_type, playlist.is_endlist = target, "vod", True
    playlist.is_i_frames_only = iframes_only
    for number, seconds, byterange in entries:
        name, init = SEGMENT_NAME.format(number), {"uri": INIT_NAME}
        playlist.add_segment(m3u8.Segment(name, duration=float(seconds), byterange=byterange, init_section=init))
    return str(playlist.dumps(infspec="microseconds"))
