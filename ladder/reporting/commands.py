"""The commands that make a plan again and use it. They name files without their folders, which are private."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from ladder.config import Config
from ladder.config.settings import FILE_SETTINGS
from ladder.schema import Plan


def commands(plan: Plan, plan_name: str) -> dict[str, str]:
    """By what they do."""
    video, file = _argument(plan.source.name), _argument(plan_name)
    manifests = plan.delivery.manifests if plan.delivery else (".m3u8", ".mpd")
    packaging = ["--hls" if name.endswith(".m3u8") else "--dash" for name in manifests]
    lines = {
        "Plan this ladder": ["plan", video, *flags(plan.config), "-o", file],
        "Encode it": ["encode", file, "-o", "encoded", *packaging],
        "Or write an ffmpeg script for it": ["export", file, "--format", "ffmpeg", "-o", "encode.sh"],
    }
    return {purpose: shlex.join(["ladder", *words]) for purpose, words in lines.items()}


def flags(config: Config) -> Iterator[str]:
    for name, value in config.model_dump(mode="json", exclude_defaults=True).items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        elif isinstance(getattr(config, name), dict):
            yield from (f"--{flag}={key}={inner}" for key, inner in value.items())
        else:
            yield f"--{flag}={Path(value).name if name in FILE_SETTINGS else _text(value)}"


def _text(value: object) -> str:
    if isinstance(value, dict):
        return json.dumps(value)
    if isinstance(value, list):
        return ",".join(map(_text, value))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _argument(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name
