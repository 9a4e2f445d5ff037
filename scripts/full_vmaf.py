"""Measures every frame's VMAF with libvmaf, apart from ladder's own code. Few ffmpeg programs have that filter.

usage: python scripts/full_vmaf.py VIDEO ENCODE

For a progressive, constant-rate, limited-range 4:2:0 video. The encode is scaled to its size with the bicubic kernel.
"""

import json
import sys
import tempfile
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from statistics import fmean

import av
from av.filter import Graph

Pairs = Iterable[tuple[av.VideoFrame, av.VideoFrame]]


def frame_scores(pairs: Pairs) -> list[float]:
    """Of pairs of a distorted frame and its reference."""
    with tempfile.TemporaryDirectory() as folder:
        _write_log(pairs, f"{folder}/log.json")
        return [frame["metrics"]["vmaf"] for frame in json.loads(Path(folder, "log.json").read_bytes())["frames"]]


def file_scores(video: str, encode: str) -> list[float]:
    with av.open(encode) as distorted, av.open(video) as reference:
        return frame_scores(zip(distorted.decode(video=0), reference.decode(video=0), strict=True))


def _write_log(pairs: Pairs, log: str) -> None:
    graph = Graph()
    for index, (distorted, reference) in enumerate(pairs):
        frames = distorted.reformat(reference.width, reference.height, interpolation="BICUBIC"), reference
        if index == 0:
            size = reference.width, reference.height
            inputs = [graph.add_buffer(None, *size, reference.format, time_base=Fraction(1)) for _ in frames]
            vmaf, sink = graph.add("libvmaf", log_path=log, log_fmt="json"), graph.add("buffersink")
            inputs[0].link_to(vmaf, 0, 0)
            inputs[1].link_to(vmaf, 0, 1)
            vmaf.link_to(sink)
        for entry, frame in zip(inputs, frames, strict=True):
            frame.pts, frame.time_base = index, Fraction(1)
            entry.push(frame)
        sink.pull()


if __name__ == "__main__":
    print(f"{fmean(file_scores(*sys.argv[1:])):.2f}")
