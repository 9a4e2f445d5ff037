"""The sizes and frame rates that a title's rungs may have."""

import math
from fractions import Fraction

from ladder.config.limits import Limits
from ladder.config.values import Size
from ladder.errors import InputError

USUAL_BOXES = ("234p", "360p", "432p", "540p", "720p", "1080p", "1440p", "2160p")
CLEARLY_SMALLER = Fraction(9, 10)  # a size nearer than this to the largest would only repeat it
SHAPE_TOLERANCE = 0.0075  # of the 1% allowed, the rest goes to making the source's own sides even
SMALLEST_SIDE = 16
HIGHEST_FPS = Fraction(60)
HALVED_ABOVE_FPS, HALVED_BELOW_BOX = 30, "540p"


def fit(source: Size, box: str) -> Size:
    """The largest even size of the source's shape inside a box such as 720p or 1280x720, which turns with it."""
    size = _fit(source, box)
    if size is None:
        raise InputError(f"{box} is too small to hold the shape of a {source} picture")
    return size


def box_sides(box: str) -> list[int]:
    """The short one and the long one."""
    if box.endswith("p"):
        return [int(box[:-1]), 2 * math.ceil(int(box[:-1]) * 8 / 9)]
    return sorted(map(int, box.split("x")))


def _fit(source: Size, box: str) -> Size | None:
    box_short, box_long = box_sides(box)
    short, long = sorted(source)
    factor = min(box_short / short, box_long / long)
    if factor >= 1:
        return source
    nearest = _even(short * factor), _even(long * factor)
    narrower = ((side, _even(side * long / short)) for side in range(nearest[0], 0, -2))
    for new_short, new_long in (nearest, *narrower):
        is_inside = SMALLEST_SIDE <= new_short <= box_short and new_long <= box_long
        if is_inside and abs(math.log(new_long / new_short * short / long)) <= math.log(1 + SHAPE_TOLERANCE):
            return Size(new_long, new_short) if source.width >= source.height else Size(new_short, new_long)
    return None


def _even(length: float) -> int:
    return 2 * round(length / 2)


def usual_sizes(source: Size, largest: Size | None = None) -> list[Size]:
    """From the smallest up to `largest`, which by default is the source's own."""
    largest = largest or source
    fits = {size for box in USUAL_BOXES if (size := _fit(source, box))}
    return [*sorted(size for size in fits if size.pixels < CLEARLY_SMALLER**2 * largest.pixels), largest]


def allowed_sizes(source: Size, limits: Limits) -> list[Size]:
    """From the smallest up."""
    largest = fit(source, limits.max_size) if limits.max_size else source
    for box in limits.force_sizes:
        if fit(source, box).pixels > largest.pixels:
            raise InputError(f"force_sizes ({box}) is above max_size ({limits.max_size})")
    if limits.sizes is None:
        return sorted({*usual_sizes(source, largest), *forced_sizes(source, limits)})
    sizes = {size for box in limits.sizes if (size := fit(source, box)).pixels <= largest.pixels}
    if not sizes:
        raise InputError(f"every one of sizes ({', '.join(limits.sizes)}) is above max_size ({limits.max_size})")
    for box in limits.force_sizes:
        if fit(source, box) not in sizes:
            raise InputError(f"force_sizes ({box}) is not among sizes ({', '.join(limits.sizes)})")
    return sorted(sizes)


def forced_sizes(source: Size, limits: Limits) -> set[Size]:
    return {fit(source, box) for box in limits.force_sizes}


def frame_steps(source: Size, fps: Fraction, limits: Limits) -> dict[Size, int]:
    """Each allowed size, from the smallest up, and how many source frames make one of its frames."""
    sizes = allowed_sizes(source, limits)
    step = math.ceil(fps / (limits.max_fps or HIGHEST_FPS))
    halved_below = min(_fit(source, HALVED_BELOW_BOX) or source, sizes[-1]) if fps / step > HALVED_ABOVE_FPS else None
    return {size: 2 * step if halved_below and size < halved_below else step for size in sizes}
