"""Make the demo's video: python scripts/demo_video.py OUT.mp4"""

import sys
from pathlib import Path

import av

from ladder.files import written_aside

SHOTS = (
    "mandelbrot=size=1280x720:rate=24:maxiter=200:start_scale=0.4:end_scale=0.05:end_pts=100,gblur=sigma=2",
    "gradients=size=1280x720:rate=24:speed=0.05:seed=1",
    "testsrc2=size=1280x720:rate=24",
)
SHOT_FRAMES = 72


def main(path: Path) -> None:
    with written_aside(path) as aside, av.open(str(aside), "w", "mp4") as output:
        stream = output.add_stream("libx264", 24, {"preset": "veryfast", "crf": "14"})
        stream.codec_context.width, stream.codec_context.height = 1280, 720
        for number, shot in enumerate(SHOTS):
            with av.open(f"{shot},format=yuv420p,trim=end_frame={SHOT_FRAMES}", format="lavfi") as generated:
                for pts, frame in enumerate(generated.decode(video=0), number * SHOT_FRAMES):
                    frame.pts, frame.pict_type = pts, av.video.frame.PictureType.NONE
                    output.mux(stream.encode(frame))
        output.mux(stream.encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
