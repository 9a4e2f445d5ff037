"""From the stored picture to an upright one with square pixels and even sides."""

import struct
from fractions import Fraction
from typing import Annotated, Literal

import av
from pydantic import Field

from ladder.config.source import SourceOptions
from ladder.config.values import Record, Size
from ladder.errors import InputError
from ladder.media.graph import Filter
from ladder.media.opening import LARGEST_SIDE

SMALLEST_SIDE = 16
NEARLY_SQUARE = 0.005
SAME_SHAPE = 0.0025

Side = Annotated[int, Field(ge=2, le=LARGEST_SIDE)]
EvenSide = Annotated[int, Field(ge=2, le=LARGEST_SIDE, multiple_of=2)]
Turn = Literal[0, 90, 180, 270]


class Crop(Record):
    """The part that is kept starts at `x`, `y` in an upright picture of `of_width` by `of_height`."""

    x: int = Field(ge=0, multiple_of=2)
    y: int = Field(ge=0, multiple_of=2)
    of_width: EvenSide
    of_height: EvenSide


class Shape(Record):
    """The stored picture, and how it is set upright."""

    stored_width: Side
    stored_height: Side
    rotate: Turn = 0
    """Clockwise."""
    mirror: bool = False
    """Left and right are swapped after the turn."""
    crop: Crop | None = None

    def before_turning(self, shown: Size) -> Size:
        """The size that the stored picture is scaled to."""
        width, height = (self.crop.of_width, self.crop.of_height) if self.crop else shown
        return Size(height, width) if self.rotate % 180 else Size(width, height)

    def filters(self, shown: Size) -> list[Filter]:
        """From a picture of the size `before_turning`."""
        filters = {
            0: [],
            90: [Filter("transpose", {"dir": "clock"})],
            180: [Filter("hflip"), Filter("vflip"), Filter("copy")],  # vflip alone leaves the rows running backwards
            270: [Filter("transpose", {"dir": "cclock"})],
        }[self.rotate]
        if self.mirror:
            filters.append(Filter("hflip"))
        if self.crop:
            box = {"w": shown.width, "h": shown.height, "x": self.crop.x, "y": self.crop.y}
            filters += [Filter("crop", box), Filter("copy")]  # so that each plane starts and ends with its own buffer
        return filters


def check_size(size: Size, what: str = "the picture is") -> None:
    if max(size) > LARGEST_SIDE:
        raise InputError(f"{what} {size}, and the limit is {LARGEST_SIDE}x{LARGEST_SIDE}")
    if min(size) < SMALLEST_SIDE:
        raise InputError(f"{what} {size}, and the least is {SMALLEST_SIDE}x{SMALLEST_SIDE}")


def decide_shape(
    first: av.VideoFrame, aspect: Fraction, options: SourceOptions, notes: list[str]
) -> tuple[Shape, Size]:
    """How to show a stream whose pixels are `aspect` times as wide as high, and the size that results."""
    stored = Size(first.width, first.height)
    check_size(stored)
    aspect = options.pixel_aspect or aspect
    is_square = abs(aspect - 1) <= NEARLY_SQUARE
    size = _even_size(stored, Fraction(1) if is_square else aspect)
    if not is_square:
        check_size(size, "with square pixels the picture is")
        notes.append(f"pixels of shape {aspect.numerator}:{aspect.denominator} made square: {stored} to {size}")
    elif size != stored:
        notes.append(f"scaled to even sides: {stored} to {size}")

    rotate, mirror = _orientation(first) if options.rotate is None else (options.rotate, False)
    mirror = mirror if options.mirror is None else options.mirror
    if rotate:
        notes.append(f"turned {rotate}° clockwise")
    if mirror:
        notes.append("mirrored")
    if rotate % 180:
        size = Size(size.height, size.width)
    crop = None
    if options.crop:
        crop, size = _crop(options.crop, size)
        notes.append(f"cropped to {size} at {crop.x},{crop.y}")
    return Shape(stored_width=stored.width, stored_height=stored.height, rotate=rotate, mirror=mirror, crop=crop), size


def _even_size(stored: Size, aspect: Fraction) -> Size:
    """With square pixels. The height is kept, unless a side is so short that making it even would change the shape."""
    shape = stored.width * aspect / stored.height
    height = stored.height // 2 * 2
    width = stored.width // 2 * 2 if aspect == 1 else 2 * round(height * shape / 2)
    if abs(width / shape / height - 1) <= SAME_SHAPE:
        return Size(width, height)
    if shape >= 1:
        return Size(min(width, 2 * round(height * shape / 2)), height)
    width = stored.width * aspect // 2 * 2
    return Size(width, min(height, 2 * round(width / shape / 2)))


def _orientation(frame: av.VideoFrame) -> tuple[Turn, bool]:
    """The display matrix takes (x, y) to (a·x + c·y, b·x + d·y). PyAV's `rotation` ignores its mirroring."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 0, False
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    mirror = a * d - b * c < 0
    if min(abs(a), abs(b)) > 0.02 * max(abs(a), abs(b)):
        raise InputError(f"the file asks for a turn of {-frame.rotation % 360}°; choose a quarter turn with --rotate")
    if abs(b) > abs(a):
        return (90 if b > 0 else 270), mirror
    return (180 if d < 0 else 0), mirror


def _crop(box: str, whole: Size) -> tuple[Crop, Size]:
    width, height, *corner = map(int, box.split(":"))
    x, y = corner or ((whole.width - width) // 2, (whole.height - height) // 2)
    width, height, x, y = (number // 2 * 2 for number in (width, height, x, y))  # chroma has half the samples
    if min(x, y) < 0 or x + width > whole.width or y + height > whole.height:
        raise InputError(f"crop {box} reaches outside the picture, which is shown as {whole}")
    check_size(Size(width, height), "the crop is")
    return Crop(x=x, y=y, of_width=whole.width, of_height=whole.height), Size(width, height)
