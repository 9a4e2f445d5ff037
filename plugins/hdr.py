"""HDR metadata as x265 and SVT-AV1 take it."""

from ladder.media.colour import MasteringDisplay


def display_text(display: MasteringDisplay, units: tuple[int, int] | None = None) -> str:
    """G(x,y)B(x,y)R(x,y)WP(x,y)L(max,min). With `units`, in whole steps: so many to 1 in x and y, and to a nit."""

    def pair(values: tuple[float, float], kind: int) -> str:
        return ",".join(str(round(value * units[kind])) if units else f"{value:.5f}" for value in values)

    colours = {"G": display.green, "B": display.blue, "R": display.red, "WP": display.white}
    light = pair((display.max_nits, display.min_nits), 1)
    return "".join(f"{name}({pair(xy, 0)})" for name, xy in colours.items()) + f"L({light})"
