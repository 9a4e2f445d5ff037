"""Divides frames into GOPs while they stream past: evenly, or where key frames cost least."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Self

import av
import numpy as np
from av.video.frame import PictureType

from ladder.config import Config
from ladder.media.codecs import new_encoder
from ladder.quality.ssim import Floats
from ladder.search.shots import Watched
from ladder.search.work import batched

LONGER_WITH_SHOTS = 1.25
SHORTEST_SHARE = 0.1  # of the longest GOP
# Six GOPs come within 0.1% of the cost that seeing the whole title gives. Very long ones would take too much memory.
MOST_GOPS_HELD, FEWEST_GOPS_HELD, MOST_FRAMES_HELD = 6, 2, 900
# Added to a key frame's cost, as shares of its bytes. It breaks a run of B-frames, but gives a new shot its own CRF.
WITHIN_SHOT, ON_CUT = 0.05, -0.2
# One quantiser for all frames, and no delay.
METER_OPTIONS = {"preset": "ultrafast", "qp": "28", "x264-params": "ipratio=1:subme=1:weightp=1:force-cfr=1:scenecut=0"}


@dataclass(frozen=True)
class GopRule:
    """Where GOPs start. All of it is in source frames."""

    longest: int
    multiple: int = 1
    """Key frames fall on multiples of this, so that rungs which skip frames have them too."""
    shortest: int | None = None
    """If set, key frames follow the pictures, at least this far apart."""

    @classmethod
    def of(cls, config: Config, fps: Fraction, multiple: int) -> Self:
        if not config.per_shot:
            return cls(multiple * max(1, round(config.gop_seconds * fps / multiple)), multiple)
        usual = min(LONGER_WITH_SHOTS * config.gop_seconds, max(config.segment_seconds, config.gop_seconds))
        steps = max(1, math.floor((config.max_gop_seconds or usual) * fps / multiple + 1e-9))
        return cls(multiple * steps, multiple, multiple * math.ceil(SHORTEST_SHARE * steps))


class Gop(NamedTuple):
    start: int
    frames: list[av.VideoFrame]


def into_gops(watched: Iterable[Watched], rule: GopRule) -> Iterator[Gop]:
    """Of the small frames, a few GOPs of which are held."""
    start, even = 0, batched((seen.small for seen in watched), rule.longest)
    for group in even if rule.shortest is None else _at_cheap_frames(watched, rule):
        yield Gop(start, group)
        start += len(group)


def _at_cheap_frames(watched: Iterable[Watched], rule: GopRule) -> Iterator[list[av.VideoFrame]]:
    held: list[av.VideoFrame] = []
    costs: list[float] = []
    lookahead = max(FEWEST_GOPS_HELD * rule.longest, min(MOST_GOPS_HELD * rule.longest, MOST_FRAMES_HELD))
    for frame, cost in _with_key_costs(watched):
        held.append(frame)
        costs.append(cost)
        if len(held) > lookahead:
            length = cheapest_starts(np.array(costs), rule, is_end=False)[1]
            yield held[:length]
            del held[:length], costs[:length]
    starts = cheapest_starts(np.array(costs), rule, is_end=True)
    yield from (held[start:stop] for start, stop in zip(starts, [*starts[1:], None], strict=True))


def _with_key_costs(watched: Iterable[Watched]) -> Iterator[tuple[av.VideoFrame, float]]:
    """A key frame costs the bytes that prediction from the frame before would have saved.

    That is next to nothing at a cut, in black and in fast motion, and most in a still, detailed shot.
    """
    meters: list[av.VideoCodecContext] = []
    for index, (_, frame, cut, _) in enumerate(watched):
        meters = meters or [_meter(frame, keyint) for keyint in (1, 2**30)]
        frame.pts, frame.time_base, frame.pict_type = index, meters[0].time_base, PictureType.NONE
        alone, predicted = (sum(packet.size for packet in meter.encode(frame)) for meter in meters)
        yield frame, max(alone - predicted, 0) + (ON_CUT if cut else WITHIN_SHOT) * alone


def _meter(like: av.VideoFrame, keyint: int) -> av.VideoCodecContext:
    context = new_encoder("libx264", like.width, like.height, like.format.name, Fraction(25))
    context.options = {**METER_OPTIONS, "g": str(keyint)}
    return context


def cheapest_starts(costs: Floats, rule: GopRule, is_end: bool) -> list[int]:
    """The key frames, from frame 0 on, of least total cost. Unless `is_end`, more frames follow those in `costs`."""
    shortest, longest = (rule.shortest or rule.longest) // rule.multiple, rule.longest // rule.multiple
    usable = costs[:: rule.multiple]
    totals, parents = np.full(len(usable), np.inf), np.zeros(len(usable), int)
    totals[0] = 0
    for place in range(shortest, len(usable)):
        first = max(place - longest, 0)
        parents[place] = first + totals[first : place - shortest + 1].argmin()
        totals[place] = totals[parents[place]] + usable[place]
    first = max(len(usable) - longest, 0)
    # The older the last key frame is, the sooner the next one must be paid for.
    owed = 0 if is_end else usable[first:].mean() * np.arange(len(usable) - first, 0, -1) / longest
    starts = [first + int((totals[first:] + owed).argmin())]
    while starts[-1]:
        starts.append(int(parents[starts[-1]]))
    return [start * rule.multiple for start in reversed(starts)]
