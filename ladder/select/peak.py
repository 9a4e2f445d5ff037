"""What a peak cap takes from the hardest GOPs."""

import numpy as np

from ladder.quality.ssim import Floats

BUFFER_SECONDS = 2
# x264's buffer starts 90% full, and it starts to save bits once its lookahead sees the buffer fall to half.
FIRST_FILL, LEAST_FILL = 0.9, 0.5
ROUNDS = 3


def held_to_cap(kbps: Floats, seconds: Floats, active: Floats, peak_ratio: float) -> tuple[Floats, Floats]:
    """Rates by GOP and encode once they are capped, and the caps. A cap lowers the average that it is set from."""
    held = kbps
    for _ in range(ROUNDS):
        caps = peak_ratio * np.maximum(seconds @ held / seconds.sum(), active @ held / active.sum())
        before, held = held, _through_buffer(kbps, seconds, caps)
        if (held == before).all():
            break
    return held, caps


def _through_buffer(kbps: Floats, seconds: Floats, caps: Floats) -> Floats:
    excess = (kbps / caps - 1) * seconds[:, None] / BUFFER_SECONDS  # in buffers
    held, fill, is_full = kbps.copy(), np.full(len(caps), FIRST_FILL), False
    for gop, is_over in enumerate(excess.max(1) > 0):
        if is_full and not is_over:
            continue
        fill = np.minimum(fill - excess[gop], 1)
        held[gop] -= np.maximum(LEAST_FILL - fill, 0) * caps * BUFFER_SECONDS / seconds[gop]
        fill = np.maximum(fill, LEAST_FILL)
        is_full = fill.min() == 1
    return held
