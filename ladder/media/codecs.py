"""FFmpeg's codecs and their options, apart from any recipe."""

import hashlib
import os
import re
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from typing import Any, TypeAlias

import av
import numpy as np

from ladder.errors import InputError

Packet: TypeAlias = "av.Packet[Any]"

TRIAL_WIDTH, TRIAL_HEIGHT, TRIAL_FRAMES = 256, 144, 2  # hardware encoders refuse much smaller pictures


def new_encoder(codec: str, width: int, height: int, pix_fmt: str, fps: Fraction) -> av.VideoCodecContext:
    """An encoder that is not open yet."""
    try:
        context = av.CodecContext.create(codec, "w")
    except ValueError as error:
        raise InputError(f"PyAV's FFmpeg has no encoder {codec!r}") from error
    assert isinstance(context, av.VideoCodecContext)
    context.width, context.height, context.pix_fmt = width, height, pix_fmt
    context.time_base, context.framerate = 1 / fps, fps
    context.sample_aspect_ratio = Fraction(1)
    context.thread_count = 1  # the output must not depend on the machine
    return context


def open_encoder(context: av.VideoCodecContext) -> None:
    """Under root, SVT-AV1 makes the calling thread real-time. x265's threads would inherit that and spin for ever."""
    if not hasattr(os, "sched_getscheduler"):
        context.open()
        return
    policy, priority = os.sched_getscheduler(0), os.sched_getparam(0)
    try:
        context.open()
    finally:
        if os.sched_getscheduler(0) != policy:
            os.sched_setscheduler(0, policy, priority)


def new_decoder(encoder: str, extradata: bytes | None) -> av.VideoCodecContext:
    """A decoder for what that encoder writes."""
    name = av.Codec(encoder, "w").canonical_name
    context = av.CodecContext.create("libdav1d" if name == "av1" else name, "r")  # the one named av1 needs hardware
    assert isinstance(context, av.VideoCodecContext)
    context.thread_count, context.extradata = 1, extradata
    return context


@cache
def fingerprint(codec: str, *options: tuple[str, str]) -> str:
    """Stands for the encoder's version, which FFmpeg does not tell, by what it makes of a fixed picture."""
    context = new_encoder(codec, TRIAL_WIDTH, TRIAL_HEIGHT, "yuv420p", Fraction(25))
    context.options = dict(options)
    open_encoder(context)
    digest = hashlib.sha256()
    for pts in range(TRIAL_FRAMES):
        samples = np.outer(np.arange(TRIAL_HEIGHT * 3 // 2), np.arange(TRIAL_WIDTH) + pts) // 256
        frame = av.VideoFrame.from_ndarray(samples.astype(np.uint8), format="yuv420p")
        frame.pts = pts
        digest.update(b"".join(map(bytes, context.encode(frame))))
    digest.update(b"".join(map(bytes, context.encode(None))))
    return f"PyAV {av.__version__} FFmpeg {av.ffmpeg_version_info} {codec} {digest.hexdigest()[:12]}"


def is_params(name: str) -> bool:
    """Whether the option is a list of the encoder library's own, as key=value:key=value."""
    return name.endswith(("-params", "opts"))


def params(values: Mapping[str, object]) -> str:
    return ":".join(key + "=" + re.sub(r"([\\:=' ])", r"\\\1", str(value)) for key, value in values.items())


def option_names(options: Mapping[str, str]) -> set[str]:
    """The options' names, and those inside params strings."""
    inner = (pair.partition("=")[0] for name, text in options.items() if is_params(name) for pair in text.split(":"))
    return {*options, *(name.strip().replace("_", "-") for name in inner)}


def merge_options(*layers: Mapping[str, str]) -> dict[str, str]:
    """A later layer wins, but adds to params strings and flags."""
    merged: dict[str, str] = {}
    for layer in layers:
        for name, value in layer.items():
            if name in ("flags", "flags2"):  # without a sign, a flag would clear all others
                value = merged.get(name, "") + (value if value.startswith(("+", "-")) else f"+{value}")
            elif is_params(name) and name in merged:
                value = f"{merged[name]}:{value}"
            merged[name] = value
    return merged
