"""Turns what `encode` was given into plans that can share one folder."""

import json
from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path

import av

from ladder.caching import Cache
from ladder.config import Config, load_config
from ladder.config.delivery import DeliveryOptions
from ladder.config.shots import ShotOptions
from ladder.config.source import SourceOptions
from ladder.errors import InputError
from ladder.files import StrPath
from ladder.media.fingerprint import locate
from ladder.media.opening import local_file
from ladder.schema import Plan

Planner = Callable[[StrPath, Config], Plan]

STREAMING_CODECS = ("h264", "hevc", "av1", "vp9")
# The settings that mean the same for any encoder.
SHARED_WITH_SDR = {
    "effort",
    "gop_seconds",
    "peak_ratio",
    "max_bitrate",
    "sizes",
    "max_size",
    "max_fps",
    *ShotOptions.model_fields,
}


def gather_plans(
    given: Sequence[Plan | StrPath], config: Config, source: StrPath | None, cache: Cache, planner: Planner
) -> list[Plan]:
    """Videos are planned. Plans get their source proved, and all get the first one's delivery settings."""
    if not given:
        raise InputError("name a plan or a video")
    plans = []
    for item in given:
        if isinstance(item, Plan) or _looks_like_json(item):
            plan = Plan.load(item)
            _refuse_planning_settings(config, plan)
            plans.append(plan.model_copy(update={"source": locate(plan.source, source, cache)}))
        elif source is not None:
            raise InputError(f"{item}: --source is for a plan whose video has moved, and this is not a plan")
        else:
            plans.append(planner(item, config))
    asked = config.model_dump(include=set(DeliveryOptions.model_fields), exclude_unset=True)
    shared = plans[0].config.model_dump(include=set(DeliveryOptions.model_fields)) | asked
    return [plan.model_copy(update={"config": plan.config.model_copy(update=shared)}) for plan in plans]


def with_sdr_ladder(plans: list[Plan], planner: Planner) -> list[Plan]:
    """HLS must offer an SDR stream, so HDR alone gets an H.264 ladder beside it."""
    if any(plan.source.colour.video_range == "SDR" for plan in plans):
        return plans
    first = plans[0]
    kept = {*SourceOptions.model_fields, *DeliveryOptions.model_fields, *SHARED_WITH_SDR} - {"keep_hdr", "bit_depth"}
    sdr = planner(first.source.path, load_config(None, **first.config.model_dump(include=kept, exclude_defaults=True)))
    note = "this SDR ladder was added because HLS players without HDR need one; pass an SDR plan to choose your own"
    return [*plans, sdr.model_copy(update={"notes": (*sdr.notes, note)})]


def check_together(plans: Sequence[Plan], packaged: bool) -> None:
    for plan in plans if packaged else ():
        if (codec := _codec(plan)) not in STREAMING_CODECS:
            raise InputError(f"HLS and DASH take H.264, HEVC, AV1 or VP9, and not {codec}; leave out --hls and --dash")
    for (first, one), (second, other) in combinations(enumerate(plans, 1), 2):
        pair = f"plans {first} and {second}"
        if _title(one) != _title(other):
            raise InputError(f"{pair} are of different videos, or of different parts of one; use a folder for each")
        if _kind(one) == _kind(other):
            raise InputError(f"{pair} are both {_kind(one)}; a folder holds one ladder of each kind")
        if names := {rung.name.lower() for rung in one.rungs} & {rung.name.lower() for rung in other.rungs}:
            raise InputError(f"{pair} both have a rung named {min(names)}; rename one of them")


def _title(plan: Plan) -> object:
    source = plan.source
    return source.sha256, source.stream, source.start_s, source.duration_s


def _kind(plan: Plan) -> str:
    return f"{plan.source.bit_depth}-bit {plan.source.colour.video_range} {_codec(plan)}"


def _codec(plan: Plan) -> str:
    codecs = {av.Codec(plan.recipe(rung).encoder.codec, "w").canonical_name for rung in plan.rungs}
    return " and ".join(sorted(codecs)) + (" in one plan" if len(codecs) > 1 else "")


def _looks_like_json(name: StrPath) -> bool:
    with local_file(name).open("rb") as file:
        head = file.read(256)
    return (
        Path(name).suffix.lower() == ".json" or head.decode(json.detect_encoding(head), "replace").lstrip()[:1] == "{"
    )


def _refuse_planning_settings(config: Config, plan: Plan) -> None:
    for name in sorted(config.model_fields_set - set(DeliveryOptions.model_fields)):
        if getattr(config, name) != getattr(plan.config, name):
            raise InputError(f"{name}: the plan was made with another value; plan again, or give the video instead")
