"""The most that a rung may spend."""

from typing import NamedTuple

from ladder.config.limits import Limits
from ladder.media.source import Source
from ladder.select.sizes import allowed_sizes

HD_PIXELS = 1920 * 1088
HD_KBPS, UHD_KBPS = 8000, 20_000
EFFICIENT_CODECS = frozenset({"hevc", "vp9", "av1", "vvc"})


class Ceiling(NamedTuple):
    kbps: float
    cause: str
    set_by_user: bool = False


def bitrate_ceiling(limits: Limits, source: Source) -> Ceiling:
    if limits.max_bitrate:
        return Ceiling(limits.max_bitrate, f"max_bitrate ({limits.max_bitrate:g} kbit/s)", set_by_user=True)
    by_size = HD_KBPS if allowed_sizes(source.size, limits)[-1].pixels <= HD_PIXELS else UHD_KBPS
    # More than this would mostly go to copying the source's own coding errors.
    times, word = (3, "three times") if source.codec in EFFICIENT_CODECS else (2, "twice")
    return min(
        Ceiling(by_size, f"the default max_bitrate ({by_size} kbit/s)"),
        Ceiling(times * source.bitrate_kbps, f"{word} the source's {source.bitrate_kbps:.0f} kbit/s"),
    )
