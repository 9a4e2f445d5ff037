"""CPU time of inspecting and normalising each video, beside a bare decode of the same frames."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from ladder.caching import Cache
from ladder.config import Config
from ladder.media.decoding import reference_frames
from ladder.media.inspection import inspect
from ladder.media.opening import open_local

FRAMES, REPEATS = 100, 3


def cpu_ms(work: Callable[[], object]) -> float:
    """The least of a few runs."""

    def once() -> float:
        began = time.process_time()
        work()
        return (time.process_time() - began) * 1000

    return min(once() for _ in range(REPEATS))


def take(frames: Iterable[object], count: int) -> None:
    for _ in islice(frames, count):
        pass


def row(video: Path, scratch: str) -> str:
    cache = Cache(scratch)
    source = inspect(video, Config(), cache)
    count = min(source.frames, FRAMES)

    def bare_decode() -> None:
        with open_local(video) as container:
            container.streams.video[0].codec_context.thread_count = 1
            take(container.decode(video=0), count)

    figures = (
        cpu_ms(lambda: inspect(video, Config(), Cache(tempfile.mkdtemp(dir=scratch)))),
        cpu_ms(lambda: inspect(video, Config(), cache)),
        cpu_ms(lambda: take(reference_frames(source), 1)),
        cpu_ms(lambda: take(reference_frames(source), count)) / count,
        cpu_ms(bare_decode) / count,
    )
    return f"| {video.name} | " + " | ".join(f"{figure:.1f}" for figure in figures) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="+", type=Path)
    videos = parser.parse_args().videos
    print("| CPU ms | Inspect | Inspect again | First frame | A frame | A frame, bare decode |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for video in videos:
            print(row(video, scratch))


if __name__ == "__main__":
    main()
