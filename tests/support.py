"""Test videos, the command, and the ffmpeg program as an oracle."""

import json
import platform
import re
import shutil
import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg program")


def landscape(width, height, seed):
    """A picture with detail at every scale, brighter towards one corner, as limited-range luma."""
    random = np.random.default_rng(seed)
    layers = (gaussian_filter(random.normal(size=(height, width)), blur) * blur**1.2 for blur in (1, 3, 9, 27))
    picture = sum(layers) + np.add.outer(np.linspace(0, 2, height), np.linspace(0, 3, width))
    return np.interp(picture, (picture.min(), picture.max()), (16, 235)).astype(np.uint8)


def make_clip(path, width=640, height=360, frames=120, fps=24, shots=2, seed=0):
    """An H.264 file in which each shot pans across its own landscape, faster than the one before."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", Fraction(fps), {"preset": "ultrafast", "crf": "12"})
        stream.codec_context.width, stream.codec_context.height, stream.codec_context.thread_count = width, height, 1
        for shot, indices in enumerate(np.array_split(range(frames), shots)):
            scene = landscape(width + len(indices) * (shot + 1), height, seed + shot)
            for offset in range(len(indices)):
                luma = scene[:, offset * (shot + 1) :][:, :width]
                chroma = (luma[::2, ::2] // 4 + 96).ravel()
                samples = np.concatenate([luma.ravel(), chroma, chroma[::-1]]).reshape(-1, width)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(samples, format="yuv420p")))
        container.mux(stream.encode())
    return path


def run_ladder(*words, **options):
    """The command, in a process of its own."""
    argv = [sys.executable, "-m", "ladder", *map(str, words)]
    return subprocess.run(argv, capture_output=True, text=True, check=False, **options)


def ffmpeg(*words):
    """Run the ffmpeg program, and return what it logged."""
    argv = ["ffmpeg", "-nostdin", "-hide_banner", "-y", *map(str, words)]
    return subprocess.run(argv, capture_output=True, text=True, errors="replace", check=True).stderr


def ffprobe(path, entries, streams="v:0"):
    argv = ["ffprobe", "-v", "error", "-select_streams", streams, "-show_entries", entries, "-of", "json", str(path)]
    return json.loads(subprocess.check_output(argv))


def ffmpeg_ssim(encoded, source):
    """The Y value of the ssim filter after a bicubic upscale, with frames paired by index."""
    (stream,) = ffprobe(source, "stream=width,height")["streams"]
    upscale, by_index = f"scale={stream['width']}:{stream['height']}:flags=bicubic", "settb=1,setpts=N"
    graph = f"[0:v]{upscale},{by_index}[a];[1:v]{by_index}[b];[a][b]ssim"
    # In ffmpeg 5.1 the SSE4 code scores too high at widths of 16n + 8 and 16n + 10, such as 360, 426 and 1080.
    plain = ["-cpuflags", "-sse4.1"] if platform.machine().lower() in ("x86_64", "amd64") else []
    inputs = *plain, "-i", encoded, "-i", source
    log = ffmpeg(*inputs, "-lavfi", graph, "-an", "-fps_mode", "passthrough", "-f", "null", "-")
    return float(re.search(r"SSIM Y:([\d.]+)", log)[1])


def ffprobe_kbps(path):
    found = ffprobe(path, "stream=r_frame_rate:packet=size")
    mean_size = np.mean([int(packet["size"]) for packet in found["packets"]])
    return float(mean_size * Fraction(found["streams"][0]["r_frame_rate"]) / 125)
