"""Which stretches may be probed. It is settled before the decode, so that their frames can be kept as they pass."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from ladder.media.source import Source
from ladder.search.keyframes import GopRule
from ladder.search.spool import BUDGET_BYTES, frame_bytes

MOST_GOPS = 75
MOST_WHOLE_GOPS = 20
FEW_GOPS = 6
LEAN_GOPS, NEVER = 2, 10**9


@dataclass(frozen=True)
class Pool:
    """The heads of one GOP in `every`, and the whole of one in `every * whole_every`."""

    gop_frames: int
    head_frames: int
    every: int
    whole_every: int
    tail_frames: int
    """Of the GOP after a whole one, for the encoder to look at."""
    spools_all: bool | None = None
    """Set if GOPs are uneven. Where they start is then known too late, so the decode keeps all frames or none."""

    @classmethod
    def of(cls, source: Source, rule: GopRule, with_tails: bool) -> Self:
        room = BUDGET_BYTES // frame_bytes(source)
        if rule.shortest is None:
            return cls._within(source, rule.longest, room, with_tails)
        if source.frames <= room:
            return replace(cls._within(source, rule.longest, room, with_tails), spools_all=True)
        # Several short GOPs may start where one long one would.
        return replace(cls._within(source, rule.longest, room // 2, with_tails), spools_all=False)

    @classmethod
    def _within(cls, source: Source, gop_frames: int, room: int, with_tails: bool) -> Self:
        # A key frame and whole groups of B-frames, about a third of the GOP.
        head_frames = 16 * max(1, round(gop_frames / 56)) + 1
        gops, tail = -(-source.frames // gop_frames), min(head_frames, gop_frames) * with_tails
        if head_frames > 0.7 * gop_frames:
            return cls(gop_frames, 0, _stride(gops, min(MOST_GOPS // 2, room // (gop_frames + tail))), 1, tail)
        if gops <= FEW_GOPS and source.frames <= room:
            return cls(gop_frames, head_frames, 1, 1, tail)
        every = _stride(gops, min(MOST_GOPS, room // 2 // head_frames))
        kept = -(-gops // every)
        wanted = min(MOST_WHOLE_GOPS, max(FEW_GOPS, gops // 3))  # keeping a frame costs about as much as decoding it
        wholes = min(wanted, (room - kept * head_frames) // (gop_frames - head_frames + tail * (every > 1)))
        return cls(gop_frames, head_frames, every, _stride(kept, wholes), tail)

    def lean(self, frames: int) -> Self:
        """A few heads only. Keeping and scanning the rest would cost more than a hurried search's probes."""
        if not self.head_frames or self.spools_all is not None:
            return self
        gops = -(-frames // self.gop_frames)
        every = max(self.every, _stride(gops, round(LEAN_GOPS * gops**0.3)))
        return replace(self, every=every, whole_every=NEVER)

    def frames_kept(self, gop_start: int) -> int:
        """How many frames of the GOP that starts here are kept, at most."""
        place, remainder = divmod(gop_start // self.gop_frames - self.every // 2, self.every)
        if remainder:
            return 0
        return self.gop_frames if place % self.whole_every == self.whole_every // 2 else self.head_frames

    def is_spooled(self, index: int) -> bool:
        """Whether the one decode keeps this frame."""
        if self.spools_all is not None:
            return self.spools_all
        into_gop = index % self.gop_frames
        start = index - into_gop
        follows_whole = start > 0 and self.frames_kept(start - self.gop_frames) == self.gop_frames
        return into_gop < max(self.frames_kept(start), self.tail_frames * follows_whole)

    def head(self, gop: range) -> range | None:
        is_kept = self.head_frames and self.frames_kept(gop.start) and len(gop) > self.head_frames
        return gop[: self.head_frames] if is_kept else None

    def has_whole(self, gop: range) -> bool:
        return len(gop) <= self.frames_kept(gop.start)

    def stretches(self, gops: Sequence[range]) -> list[range]:
        return [*filter(self.has_whole, gops), *filter(None, map(self.head, gops))]


def _stride(count: int, most: int) -> int:
    return -(-count // max(most, 1))
