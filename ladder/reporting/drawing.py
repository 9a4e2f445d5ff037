# mypy: disable-error-code="misc"
# leather has no types, so its classes cannot be checked as bases.
"""What the charts need beyond leather: scales that bend, and marks that carry their values. CSS gives the colours."""

import xml.etree.ElementTree as ET
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import leather
from markupsafe import Markup

DIAMOND = "m0 -6.5l6.5 6.5l-6.5 6.5l-6.5 -6.5z"
LEATHER_MARGIN = 0.05  # of the width, on every side


class Frame(NamedTuple):
    """Text in an SVG shrinks with it, so each chart is drawn once for a desk and once for a phone."""

    name: str
    width: int
    height: int
    ticks: int


class Scale(leather.Scale):
    """Places values evenly in `bend(value)`."""

    def __init__(self, low: float, high: float, bend: Callable[[float], float] = float) -> None:
        self.low, self.high, self._bend = low, high, bend
        self._start, self._span = bend(low), bend(high) - bend(low)

    def contains(self, value: float) -> bool:
        return True  # what lies outside is clipped

    def shows(self, value: float) -> bool:
        return self.low <= value <= self.high

    def project(self, value: float, start: float, end: float) -> float:
        return round(start + (end - start) * (self._bend(value) - self._start) / self._span, 1)

    def axis(self, choices: Iterable[Iterable[float]], most: int, label: Callable[[float], str]) -> leather.Axis:
        """With the first of the choices of ticks that has at most `most` in view."""
        in_view = ([tick for tick in ticks if self.shows(tick)] for ticks in choices)
        ticks = next((ticks for ticks in in_view if len(ticks) <= most), [])
        return leather.Axis(ticks or [self.low, self.high], lambda value, *_: label(value))


class Mark(NamedTuple):
    x: float
    y: float
    style: str
    """CSS classes."""
    tip: str = ""
    label: str = ""
    until: float = 0
    """Where a band ends."""


class Layer(leather.Shape):
    def validate_series(self, series: leather.Series) -> None:
        pass

    def legend_to_svg(self, *_: object) -> list[object]:
        return []  # the page has the legend, where it can wrap

    def to_svg(self, width: float, height: float, x: Scale, y: Scale, series: leather.Series, _: object) -> ET.Element:
        group = ET.Element("g")
        for mark in (datum.row for datum in series.data()):
            left, right = (x.project(value, 0, width) for value in (mark.x, mark.until or mark.x))
            element = self.draw(mark, left, right, y.project(mark.y, height, 0), height)
            element.set("class", mark.style)
            if mark.tip:
                ET.SubElement(element, "title").text = mark.tip
            group.append(element)
        return group

    def draw(self, mark: Mark, x: float, until: float, y: float, height: float) -> ET.Element:
        raise NotImplementedError


class Dots(Layer):
    def __init__(self, radius: float) -> None:
        self._radius = radius

    def draw(self, mark: Mark, x: float, until: float, y: float, height: float) -> ET.Element:
        return _element("circle", cx=x, cy=y, r=self._radius)


class Diamonds(Layer):
    def draw(self, mark: Mark, x: float, until: float, y: float, height: float) -> ET.Element:
        return _element("path", d=f"M{x} {y}{DIAMOND}")


class Labels(Layer):
    def __init__(self, dx: float, dy: float) -> None:
        self._dx, self._dy = dx, dy

    def draw(self, mark: Mark, x: float, until: float, y: float, height: float) -> ET.Element:
        text = _element("text", x=x + self._dx, y=y + self._dy)
        text.text = mark.label
        return text


class Bands(Layer):
    """From the foot of the chart up by `rise`, or to its top."""

    def __init__(self, rise: float | None = None, least_width: float = 1) -> None:
        self._rise, self._least_width = rise, least_width

    def draw(self, mark: Mark, x: float, until: float, y: float, height: float) -> ET.Element:
        rise = self._rise or height
        return _element("rect", x=x, y=height - rise, width=max(round(until - x, 1), self._least_width), height=rise)


class Line(leather.Line):
    def __init__(self, style: str) -> None:
        super().__init__("currentColor")
        self._style = style

    legend_to_svg = Layer.legend_to_svg

    def to_svg(self, width: float, height: float, *rest: Any) -> ET.Element:
        clipped = _element("svg", width=width, height=height)
        clipped.set("class", f"line {self._style}")
        clipped.extend(super().to_svg(width, height, *rest))
        return clipped


class Chart(leather.Chart):
    def __init__(self, x: Scale, y: Scale) -> None:
        super().__init__()
        self.x, self.y = x, y
        self.set_x_scale(x)
        self.set_y_scale(y)

    def add(self, shape: leather.Shape, points: Sequence[Mark] | Sequence[tuple[float, float]]) -> None:
        if points:
            self.add_series(leather.Series(points), shape)

    def svg(self, frame: Frame, description: str) -> Markup:
        """leather's margins are cut away: the page has its own."""
        margin = round(frame.width * LEATHER_MARGIN / (1 - 2 * LEATHER_MARGIN))
        root = _element("svg", viewBox=f"{margin - 8} {margin} {frame.width + 32} {frame.height + 4}", role="img")
        root.attrib |= {"class": f"chart {frame.name}", "aria-label": description}
        _background, drawn = self.to_svg_group(frame.width + 2 * margin, frame.height + 2 * margin)
        root.append(drawn)
        return Markup(ET.tostring(root, "unicode"))


def _element(tag: str, **attributes: float | str) -> ET.Element:
    return ET.Element(
        tag, {name: value if isinstance(value, str) else f"{value:g}" for name, value in attributes.items()}
    )
