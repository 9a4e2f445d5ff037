"""An example wrapper: find the highest x265 CRF that keeps a target SSIM, from the encoder's own log."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import ladder


def ssim_at(video: Path, height: int, crf: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        picture = ["-vf", f"scale=-2:{height}:flags=lanczos", "-pix_fmt", "yuv420p"]
        coding = ["-c:v", "libx265", "-preset", "veryfast", "-crf", str(crf)]
        logging = ["-x265-params", "psnr=1:log-level=info:csv=frames.csv:csv-log-level=1"]
        command = ["ffmpeg", "-nostdin", "-i", str(video.resolve()), "-an", *picture, *coding, *logging, "rung.mp4"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode:
            raise ladder.InputError(done.stderr.splitlines()[-1])
        return ladder.estimate(video, log=Path(folder, "frames.csv"), encoded=Path(folder, "rung.mp4")).ssim


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--height", type=int, default=360)
    parser.add_argument("--ssim", type=float, default=0.95)
    args = parser.parse_args()
    for crf in range(36, 15, -4):
        try:
            ssim = ssim_at(args.video, args.height, crf)
        except ladder.LadderError as error:
            parser.error(str(error))
        print(f"CRF {crf}: SSIM {ssim:.5f}")
        if ssim >= args.ssim:
            return
    sys.exit(f"no CRF reaches SSIM {args.ssim} at this height")


if __name__ == "__main__":
    main()
