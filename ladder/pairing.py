"""Finds the same moments in a source and in an encode that anything may have made of it."""

import math
from contextlib import closing
from fractions import Fraction
from typing import NamedTuple

import av

from ladder import geometry
from ladder.caching import Cache
from ladder.config.source import SourceOptions
from ladder.files import StrPath
from ladder.media.decoding import frames_at
from ladder.media.inspection import inspect
from ladder.media.source import Source
from ladder.progress import Progress
from ladder.quality.calibration import spread_frames
from ladder.quality.projection import Floats
from ladder.workers import Workers

SLACK_FRAMES = 2  # at the lower of the two rates; tools differ by this much in which frames they drop
UNSEEKABLE_S = 60
MOST_THREADS = 4
CLEARLY = 1.5


class Shown(NamedTuple):
    number: int
    frame: av.VideoFrame
    descriptor: Floats


class Pair(NamedTuple):
    reference: Shown
    encoded: Shown


def inspect_both(video: StrPath, encoded: StrPath, options: SourceOptions, cache: Cache) -> tuple[Source, Source]:
    """The source as `options` have it, and the encode as it says itself. They stay HDR only if both are."""
    source = inspect(video, options.model_copy(update={"keep_hdr": False}), cache)
    encode = inspect(encoded, SourceOptions(bit_depth=source.bit_depth), cache)
    if not source.stored_colour.video_range == encode.stored_colour.video_range != "SDR":
        return source, encode
    kept = options.model_copy(update={"keep_hdr": True, "bit_depth": None})
    return inspect(video, kept, cache), inspect(encoded, SourceOptions(keep_hdr=True), cache)


def equally_long(source: Source, encode: Source) -> bool:
    return abs(source.frames / source.fps - encode.frames / encode.fps) <= SLACK_FRAMES / min(source.fps, encode.fps)


def paired_frames(
    source: Source, encode: Source, wanted: int, workers: Workers, progress: Progress, ends_together: bool = False
) -> list[Pair]:
    """Frames from all over the encode, each with the reference frame that it shows. The two files start together."""
    step = source.fps / encode.fps
    lead = source.frames - encode.frames * step if ends_together else Fraction(0)
    shared = range(encode.frames)[max(math.ceil(-lead / step), 0) : math.ceil((source.frames - lead) / step)]
    if not source.access == encode.access == "seekable":
        shared = shared[: round(UNSEEKABLE_S * encode.fps)]
    shared = shared or range(1)
    numbers = [shared[place] for place in spread_frames(len(shared), wanted)]
    due = [min(max(round(lead + number * step), 0), source.frames - 1) for number in numbers]
    slack = math.ceil(SLACK_FRAMES * max(step, Fraction(1)))
    near = sorted({number for at in due for number in range(source.frames)[max(at - slack, 0) : at + slack + 1]})

    threads = min(workers.jobs, MOST_THREADS)
    best: dict[int, tuple[float, Pair]] = {}
    with (
        closing(frames_at(source, near, threads)) as references,
        closing(frames_at(encode, numbers, threads)) as decoded,
    ):
        samples: list[Shown] = []
        for number, frame in zip(near, references, strict=True):
            reference = Shown(number, frame, geometry.describe(frame))
            for place, at in enumerate(due):
                if abs(number - at) > slack:
                    continue
                if place == len(samples):
                    progress("comparing", place, len(due))
                    sample = next(decoded)
                    samples.append(Shown(numbers[place], sample, geometry.describe(sample)))
                # Coding noise may favour a neighbour of the right frame, but not clearly.
                cost = geometry.difference(reference.descriptor, samples[place].descriptor) + geometry.LEAST_VISIBLE / 3
                cost *= 1 if number == at else CLEARLY
                if place not in best or cost < best[place][0]:
                    best[place] = cost, Pair(reference, samples[place])
    return [pair for _, pair in best.values()]


def judge_pairs(pairs: list[Pair]) -> geometry.Geometry:
    return geometry.judge([pair.reference.descriptor for pair in pairs], [pair.encoded.descriptor for pair in pairs])
