"""Writes the DASH manifest."""

import math
from itertools import groupby
from pathlib import Path
from typing import Any

from mpegdash import nodes
from mpegdash.parser import MPEGDASHParser

from ladder.deliver.folder import DASH_MANIFEST
from ladder.deliver.package import AudioRendition, Package, VideoTrack
from ladder.deliver.segments import INIT_NAME, SEGMENT_NAME, Track
from ladder.files import write_text

CHANNELS_SCHEME = "urn:mpeg:dash:23003:3:audio_channel_configuration:2011"
ROLE_SCHEME = "urn:mpeg:dash:role:2011"
# ISO/IEC 23001-8 codes for BT.2020 with each HDR transfer.
HDR_TRANSFERS = {"PQ": 16, "HLG": 18}
BT2020 = 9


def write_dash(package: Package, root: Path) -> None:
    ladders = groupby(package.videos, lambda video: video.family)
    languages = groupby(sorted(package.audios, key=lambda audio: (audio.number, audio.kbps)), lambda a: a.number)
    sets = [
        *(_video_set(package, list(videos)) for _, videos in ladders),
        *(_audio_set(package, list(audios)) for _, audios in languages),
    ]
    for number, adaptation_set in enumerate(sets):
        adaptation_set.id, adaptation_set.segment_alignment, adaptation_set.start_with_sap = number, True, 1
    seconds = min(sum(seconds for seconds, _ in video.track.spans()) for video in package.videos)
    mpd = _node(
        nodes.MPEGDASH,
        xmlns="urn:mpeg:dash:schema:mpd:2011",
        type="static",
        profiles="urn:mpeg:dash:profile:isoff-live:2011",
        media_presentation_duration=f"PT{float(seconds):.6f}S",
        min_buffer_time=f"PT{package.target_duration}S",
        periods=[_node(nodes.Period, id="0", start="PT0S", adaptation_sets=sets)],
    )
    write_text(root / DASH_MANIFEST, MPEGDASHParser.get_as_doc(mpd).toprettyxml(indent=" "))


def _node(kind: type, **fields: object) -> Any:
    node = kind()
    for name, value in fields.items():
        setattr(node, name, value)
    return node


def _descriptor(scheme: str, value: object) -> Any:
    return _node(nodes.Descriptor, scheme_id_uri=scheme, value=value)


def _video_set(package: Package, videos: list[VideoTrack]) -> Any:
    transfer = HDR_TRANSFERS.get(videos[0].video_range)
    colour = {"ColourPrimaries": BT2020, "TransferCharacteristics": transfer, "MatrixCoefficients": BT2020}
    return _node(
        nodes.AdaptationSet,
        content_type="video",
        mime_type="video/mp4",
        supplemental_properties=[
            _descriptor(f"urn:mpeg:mpegB:cicp:{name}", code) for name, code in colour.items() if transfer
        ],
        representations=[
            _representation(
                package, v.track, width=v.rung.width, height=v.rung.height, sar="1:1", frame_rate=v.rung.fps
            )
            for v in videos
        ],
    )


def _audio_set(package: Package, audios: list[AudioRendition]) -> Any:
    return _node(
        nodes.AdaptationSet,
        content_type="audio",
        mime_type="audio/mp4",
        lang=audios[0].language,
        audio_channel_configurations=[_descriptor(CHANNELS_SCHEME, 2)],
        roles=[_descriptor(ROLE_SCHEME, "main" if audios[0].number == 1 else "alternate")],
        representations=[_representation(package, a.track, audio_sampling_rate=a.track.timescale) for a in audios],
    )


def _representation(package: Package, track: Track, **fields: object) -> Any:
    runs = groupby(int(seconds * track.timescale) for seconds, _ in track.spans())
    entries = [_node(nodes.S, d=ticks, r=len(list(run)) - 1 or None) for ticks, run in runs]
    entries[0].t = 0
    template = _node(
        nodes.SegmentTemplate,
        timescale=track.timescale,
        initialization=f"{track.folder}/{INIT_NAME}",
        media=f"{track.folder}/{SEGMENT_NAME.format('$Number$')}",
        start_number=1,
        segment_timelines=[_node(nodes.SegmentTimeline, Ss=entries)],
    )
    return _node(
        nodes.Representation,
        id="-".join(track.folder.split("/")[1:]),
        bandwidth=math.ceil(package.peak_bps(track)),
        codecs=track.codec,
        segment_templates=[template],
        **fields,
    )
