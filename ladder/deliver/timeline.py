"""Where a title is cut into chunks and segments, and the rates of what results. Pure functions."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise

# An encoder's first GOP is a little worse than later ones, so joins are kept rare.
CHUNK_SECONDS = 30
# Apple lets a segment run 0.5 s over the target, and audio is cut up to a packet away from video.
OVERRUN_SECONDS = Fraction(45, 100)

Span = tuple[Fraction, int]
"""The seconds and bytes of a segment."""


def chunks(keyframes: Sequence[int], frames: int, fps: Fraction) -> list[range]:
    """Runs of whole GOPs, of about equal length. A title under twice `CHUNK_SECONDS` is one chunk."""
    count = max(1, math.floor(frames / fps / CHUNK_SECONDS))
    edges = (*keyframes, frames)
    joins = {edges[bisect_left(edges, frames * part // count)] for part in range(count + 1)}
    return [range(start, stop) for start, stop in pairwise(sorted(joins))]


def segment_starts(keyframes: Sequence[int], frames: int, fps: Fraction, seconds: float) -> list[int]:
    """The key frames that start a segment. A segment is too long only if it is a single GOP."""
    wanted = Fraction(seconds) * fps
    longest = wanted + min(OVERRUN_SECONDS, Fraction(seconds) / 10) * fps
    starts = [0]
    while frames - starts[-1] > longest:
        following = bisect_left(keyframes, starts[-1] + 1)
        fitting = keyframes[following : max(following + 1, bisect_left(keyframes, starts[-1] + longest))]
        if not fitting:
            break
        starts.append(min(fitting, key=lambda frame: abs(frame - starts[-1] - wanted)))
    return starts


def target_duration(durations: Iterable[Fraction]) -> int:
    """HLS's bound on segment durations, each rounded to the nearest second."""
    return max(1, math.floor(max(durations) + Fraction(1, 2)))


def average_bps(spans: Sequence[Span]) -> float:
    return 8 * sum(size for _, size in spans) / float(sum(seconds for seconds, _ in spans))


def peak_bps(spans: Sequence[Span], target: int) -> float:
    """As HLS defines it: the highest rate over any run of segments that lasts 0.5 to 1.5 target durations."""
    times = list(accumulate((seconds for seconds, _ in spans), initial=Fraction()))
    sizes = list(accumulate((size for _, size in spans), initial=0))
    peak = average_bps(spans)  # a title may be too short to hold such a run
    for first, start in enumerate(times):
        for last in range(bisect_left(times, start + Fraction(target, 2)), len(times)):
            if times[last] - start > Fraction(3 * target, 2):
                break
            peak = max(peak, 8 * (sizes[last] - sizes[first]) / float(times[last] - start))
    return peak


def backlog_bits(frame_bytes: Iterable[int], kbps: float, fps: Fraction, owed: float = 0) -> list[float]:
    """How far each frame, in coding order, runs ahead of a link of this rate. The peak cap bounds it by the buffer."""
    drain, backlog = kbps * 1000 / float(fps), []
    for size in frame_bytes:
        backlog.append(owed + 8 * size)
        owed = max(0.0, backlog[-1] - drain)
    return backlog
