"""The usual way, with the ffmpeg program: encode each size and CRF whole, then measure it.

For progressive, square-pixel, constant-rate, 8-bit clips, and x264 medium.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ladder.config.values import Size

Point = dict[str, Any]

FFMPEG = ("ffmpeg", "-nostdin", "-loglevel", "error", "-filter_threads", "1", "-filter_complex_threads", "1")


class Clip(NamedTuple):
    path: Path
    size: Size
    fps: Fraction

    @classmethod
    def open(cls, path: Path) -> "Clip":
        (stream,) = _probe(path.resolve(), "stream=width,height,r_frame_rate")["streams"]
        return cls(path.resolve(), Size(stream["width"], stream["height"]), Fraction(stream["r_frame_rate"]))

    @property
    def gop_frames(self) -> int:
        return round(2 * self.fps)


def cpu_seconds(command: Sequence[object], folder: Path | None = None) -> float:
    """Runs a command."""
    with subprocess.Popen(list(map(str, command)), cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return usage.ru_utime + usage.ru_stime


def encode(clip: Clip, size: Size, crf: float, output: Path, cap: Sequence[str] = (), step: int = 1) -> float:
    """Returns the CPU seconds."""
    gop = clip.gop_frames // step
    filters = f"framestep={step},scale={size.width}:{size.height}:flags=lanczos,format=yuv420p"
    reading = ["-threads", 1, "-i", clip.path, "-map", "0:v:0", "-vf", filters, "-fps_mode", "passthrough"]
    coding = ["-c:v", "libx264", "-crf", crf, "-g", gop, "-keyint_min", gop, "-sc_threshold", 0, "-threads", 1, *cap]
    return cpu_seconds([*FFMPEG, *reading, *coding, output])


def measured(clip: Clip, size: Size, crf: float, cap: Sequence[str] = (), step: int = 1) -> Point:
    """One encode's bitrate and SSIM, for the whole and for each GOP, and what they cost."""
    with tempfile.TemporaryDirectory() as name:
        folder, output = Path(name), Path(name, "encode.mp4")
        encode_cpu = encode(clip, size, crf, output, cap, step)
        numbered = "format=yuv420p,settb=1,setpts=N"  # the ssim filter pairs frames by time
        graph = (
            f"[0:v:0]scale={clip.size.width}:{clip.size.height}:flags=bicubic,{numbered}[encode];"
            f"[1:v:0]framestep={step},{numbered}[source];[encode][source]ssim=stats_file=scores"
        )
        inputs = [word for path in (output, clip.path) for word in ("-threads", 1, "-i", path)]
        command = [*FFMPEG, *inputs, "-filter_complex", graph, "-an", "-fps_mode", "passthrough", "-f", "null", "-"]
        measure_cpu = cpu_seconds(command, folder)
        ssim = np.loadtxt(folder / "scores", usecols=1, converters=lambda word: word.removeprefix("Y:"), ndmin=1)
        packets = _probe(output, "packet=pts,size")["packets"]
    sizes = np.array([size for _, size in sorted((packet["pts"], int(packet["size"])) for packet in packets)])
    starts = np.arange(0, len(sizes), clip.gop_frames // step)
    return {
        **size._asdict(),
        "crf": crf,
        "bitrate_kbps": float(sizes.mean() * clip.fps / step / 125),
        "ssim": float(ssim.mean()),
        "gop_bytes": np.add.reduceat(sizes, starts).tolist(),
        "gop_ssim": [float(part.mean()) for part in np.split(ssim, starts[1:])],
        "encode_cpu_s": encode_cpu,
        "measure_cpu_s": measure_cpu,
    }


def _probe(path: Path, entries: str) -> Any:
    command = ["ffprobe", "-loglevel", "error", "-select_streams", "v:0", "-show_entries", entries, "-of", "json"]
    return json.loads(subprocess.check_output([*command, str(path)]))
