"""A plan as Shaka Streamer's bitrate config, which holds sizes and average bitrates but no CRF."""

import json

import av
import yaml

from ladder.errors import InputError
from ladder.exporter import Exporter
from ladder.media.opening import LARGEST_SIDE
from ladder.schema import Plan

CODECS = ("h264", "hevc", "av1", "vp9")
ANY_INPUT = "_any_input"  # Streamer refuses an input that fits none of the entries


class ShakaConfig(Exporter):
    signature = "# Written by `ladder export`, for shaka-streamer --bitrate-config."

    def render(self, plan: Plan) -> str:
        source = plan.source
        encoders = {plan.recipe(rung).encoder.codec for rung in plan.rungs}
        codec, *others = {av.Codec(encoder, "w").canonical_name for encoder in encoders}
        if others or codec not in CODECS:
            raise InputError(f"a Shaka Streamer config takes rungs of one codec, which is one of {', '.join(CODECS)}")
        resolutions = {
            rung.name: _resolution(*rung.size, codec, rung.two_pass_kbps or rung.bitrate_kbps)
            | ({"max_frame_rate": float(rung.fps)} if rung.fps < source.fps else {})
            for rung in plan.rungs
        }
        audio = {"aac": f"{plan.config.audio_bitrate:g}k"}
        config = {
            "video_resolutions": resolutions | {ANY_INPUT: _resolution(LARGEST_SIDE, LARGEST_SIDE, codec, 1)},
            "audio_channel_layouts": {
                "stereo": {"max_channels": 2, "bitrates": audio},
                ANY_INPUT: {"max_channels": 64, "bitrates": dict(audio)},
            },
        }
        return (
            f"{self.signature} The pipeline config needs:\n"
            f"#   resolutions: {json.dumps(list(resolutions))}\n"
            f"#   video_codecs: [{codec}]\n"
            "#   audio_codecs: [aac]\n"
            "#   channel_layouts: [stereo]\n"
        ) + yaml.safe_dump(config, sort_keys=False)


def _resolution(width: int, height: int, codec: str, kbps: float) -> dict[str, object]:
    return {"max_width": width, "max_height": height, "bitrates": {codec: f"{max(round(kbps), 1)}k"}}
