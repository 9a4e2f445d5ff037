"""Measure the error of `ladder estimate` against ffmpeg's ssim filter, and print it as Markdown."""

import argparse
import re
import subprocess
import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

import ladder
from ladder.caching import Cache
from ladder.config.values import Size
from ladder.media.inspection import inspect
from ladder.select.sizes import fit

ENCODERS = {
    "x264": ("libx264 -preset medium", (22, 28, 34)),
    "x265": ("libx265 -preset veryfast -x265-params log-level=error", (23, 29, 35)),
    "svtav1": ("libsvtav1 -preset 10", (30, 42, 54)),
    "vp9": ("libvpx-vp9 -b:v 0 -cpu-used 5", (30, 40, 50)),
}
KINDS = ("One PSNR", "Per frame", "One PSNR, calibrated", "Per frame, calibrated")


def measured(ffmpeg: str, video: Path, frames: int, size: Size, full: Size, codec: str, stem: Path) -> list[float]:
    """PSNR and SSIM. The encode, scaled as ffmpeg does by default, and its log are left at `stem`."""
    encode, report = stem.with_suffix(".mp4"), stem.with_suffix(".txt")
    if not report.exists():
        start, down = [ffmpeg, "-nostdin", "-y", "-i", str(video)], f"scale={size.width}:{size.height}"
        first = f"trim=end_frame={frames}"
        encoding = ["-an", "-vf", f"{first},{down}", "-c:v", *codec.split(), encode.name]
        subprocess.run([*start, *encoding], cwd=stem.parent, check=True, capture_output=True)
        graph = (
            f"[0:v]{first},settb=1,setpts=N,split[a][full];[a]{down}[small];[1:v]settb=1,setpts=N[b];"
            f"[b][small]psnr=stats_file={stem.name}.log,scale={full.width}:{full.height}:flags=bicubic[up];"
            "[up][full]ssim"
        )
        scoring = [*start, "-i", encode.name, "-lavfi", graph, "-an", "-f", "null", "-"]
        report.write_bytes(subprocess.run(scoring, cwd=stem.parent, check=True, capture_output=True).stderr)
    log = report.read_text(errors="replace")
    return [float(re.findall(pattern, log)[0]) for pattern in (r"PSNR y:(\S+)", r"SSIM Y:(\S+)")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="+", type=Path, help="upright, progressive, 8-bit 4:2:0, at a constant rate")
    parser.add_argument("--seconds", type=float, help="use only the start of each")
    parser.add_argument("--encoders", nargs="+", choices=ENCODERS, default=list(ENCODERS))
    parser.add_argument("--sizes", nargs="+", default=["native", "360p"])
    parser.add_argument("--ffmpeg", default="ffmpeg")
    parser.add_argument("--keep", type=Path, help="a folder in which encodes are kept for the next run")
    args = parser.parse_args()
    errors = defaultdict(list)
    held = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        config = ladder.load_config(end=args.seconds)
        for turn, video in enumerate(args.videos):
            source = inspect(video, config, Cache(folder))
            for encoder, (place, box) in product(args.encoders, enumerate(args.sizes)):
                size = source.size if box == "native" else fit(source.size, box)
                codec, crfs = ENCODERS[encoder]
                crf = crfs[(turn + place) % len(crfs)]  # each size meets each CRF, on another video
                stem = folder / f"{source.sha256[:8]}-{source.frames}-{encoder}-{size}-{crf}"
                codec = f"{codec} -crf {crf}"
                psnr, truth = measured(args.ffmpeg, video.resolve(), source.frames, size, source.size, codec, stem)
                found = [
                    ladder.estimate(video, config, psnr=figure, log=log, size=size, encoded=encode, cache_dir=folder)
                    for encode in (None, stem.with_suffix(".mp4"))
                    for figure, log in ((psnr, None), (None, stem.with_suffix(".log")))
                ]
                errors[encoder, "native" if box == "native" else "reduced"].append([abs(e.ssim - truth) for e in found])
                held.append([each.ssim_interval[0] <= truth <= each.ssim_interval[1] for each in found])
    print("| Encoder | Size | Encodes |", " | ".join(KINDS), "|\n" + "| --- " * 7 + "|")
    for (encoder, box), rows in errors.items():
        cells = (f"{np.mean(column):.4f} / {np.max(column):.4f}" for column in np.transpose(rows))
        print(f"| {encoder} | {box} | {len(rows)} |", " | ".join(cells), "|")
    print(f"\nRanges that held the real SSIM, of {len(held)}:", np.sum(held, axis=0))


if __name__ == "__main__":
    main()
