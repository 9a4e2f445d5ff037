"""Run `ladder check` on honest and on faulty encodes of an excerpt of each video, and print a Markdown table."""

import argparse
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import ladder
from ladder.caching import Cache
from ladder.config.values import Size
from ladder.media.inspection import inspect
from ladder.select.sizes import fit, usual_sizes

EXCERPT_CRF = 10
DARK = "lutyuv=y=16+(val-16)*0.15"
FAULTS = {
    "Stretched 2%": "scale=2*round(iw*0.51):ih",
    "Cropped 4%": "crop=2*round(iw*0.48):ih",
    "Padded 4%": "pad=iw:2*round(ih*0.52):0:ih/50",
    "A quarter turn": "transpose=clock",
    "Mirrored": "hflip",
    "Flipped top to bottom": "vflip",
    "Tilted 5°": "rotate=5*PI/180",
    "Sheared 15%": "shear=shx=0.15",
    "Squeezed 5% between bars": "scale=2*round(iw*0.475):ih,pad={width}:ih:(ow-iw)/2:0",
}


def cases(source: Size) -> Iterator[tuple[str, str, int]]:
    """A name, filters and a CRF."""
    for size in usual_sizes(source):
        for crf in (23, 40):
            yield f"Honest, CRF {crf}", f"scale={size.width}:{size.height}:flags=lanczos,setsar=1", crf
    width, height = fit(source, "360p")
    yield "Honest, anamorphic", f"scale={width // 8 * 6}:{height},setdar={width}/{height}", 28
    for name, filters in FAULTS.items():
        yield name, f"scale={width}:{height},{filters.format(width=width)},setsar=1", 28


def encode(source: Path, filters: str, crf: int, output: Path, start: float = 0, seconds: float = 3600) -> Path:
    preset = "veryfast" if crf > EXCERPT_CRF else "ultrafast"
    reading = ["-ss", str(start), "-t", str(seconds), "-i", str(source.resolve())]
    coding = ["-vf", filters, "-an", "-preset", preset, "-crf", str(crf), "-threads", "1"]
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *reading, *coding, str(output)], check=True)
    return output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="+", type=Path)
    parser.add_argument("--seconds", type=float, default=2, help="the length of the excerpt, from the middle")
    parser.add_argument("--dark", action="store_true", help="dim each video to 15%% first")
    args = parser.parse_args()
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        excerpt, rung = Path(scratch, "excerpt.mp4"), Path(scratch, "rung.mp4")
        for video in args.videos:
            source = inspect(video, ladder.load_config(), Cache(scratch))
            start = max(source.duration_s - args.seconds, 0) / 2
            encode(video, DARK if args.dark else "null", EXCERPT_CRF, excerpt, start, args.seconds)
            for name, filters, crf in cases(source.size):
                found = ladder.check(excerpt, encode(excerpt, filters, crf, rung), cache_dir=scratch, jobs=1)
                results[name].append(found)
                if found.ok != name.startswith("Honest"):
                    print(f"Wrong: {video.name}, {name}, {found.encode_size}: {found.cause or 'passed'}", flush=True)
    print("| Encode | Passed | Failed | Normalised MSIQ |\n| --- | --- | --- | --- |")
    for name, checks in results.items():
        passed, values = sum(each.ok for each in checks), [each.msiq_normalised for each in checks]
        print(f"| {name} | {passed} | {len(checks) - passed} | {min(values):.1e} to {max(values):.1e} |")


if __name__ == "__main__":
    main()
