"""HDR to SDR, from filters that every FFmpeg has.

The scaler's own tone-mapping takes seconds to set up and needs FFmpeg 8, and zscale is in few builds.
"""

import math

from ladder.media.graph import Filter

REFERENCE_WHITE_NITS = 203  # ITU-R BT.2408
KNEE = 0.5
"""Light up to this share of reference white is kept as it is. Above, it is rolled off to end at the peak."""
CEILING_NITS = 1000
"""Linear light is held in 16 bits, and a higher ceiling would leave too few steps for the shadows."""
GAMMA = 2.4  # ITU-R BT.1886
# Linear light in these primaries to BT.709, by rows.
TO_BT709 = {
    "bt2020": (1.6605, -0.5876, -0.0728, -0.1246, 1.1329, -0.0083, -0.0182, -0.1006, 1.1187),
    "smpte432": (1.2249, -0.2249, 0, -0.0421, 1.0421, 0, -0.0196, -0.0786, 1.0983),
}
_SIGNAL = "clipval/maxval"
_HLG_UPPER_HALF = "(exp((ld(0)-0.55991073)/0.17883277)+0.28466892)/12"
# A display's light for a signal, by ITU-R BT.2100. HLG's system gamma is that of a 1,000 nit display.
_NITS = {
    "PQ": f"10000*pow(max(st(0,pow({_SIGNAL},1/78.84375))-0.8359375,0)/(18.8515625-18.6875*ld(0)),1/0.1593017578125)",
    "HLG": f"1000*pow(if(lt(st(0,{_SIGNAL}),0.5),ld(0)*ld(0)/3,{_HLG_UPPER_HALF}),1.2)",
}


def to_bt709(video_range: str, primaries: str, peak_nits: float) -> list[Filter]:
    """Follows a scale filter, and gives R'G'B' for a BT.1886 display."""
    peak = max(peak_nits, 1.25 * REFERENCE_WHITE_NITS)
    ceiling = min(peak, CEILING_NITS)
    light = _rolled_off(f"{_NITS[video_range]}/{ceiling:g}", peak / ceiling)
    filters = [Filter("format", {"pix_fmts": "gbrp16le"}), _look_up(f"min({light},1)")]
    if matrix := TO_BT709.get(primaries):
        names = [row + column for row in "rgb" for column in "rgb"]
        filters.append(Filter("colorchannelmixer", dict(zip(names, matrix, strict=True))))
    top = (ceiling / REFERENCE_WHITE_NITS) ** (1 / GAMMA)
    # tonemap scales a pixel's three values alike, which keeps its hue with or without gamma. A curve for each would
    # turn a bright blue sky cyan. Applying gamma first saves converting from floating point and back once more.
    curve = {"tonemap": "mobius", "param": f"{KNEE ** (1 / GAMMA):.6f}", "peak": f"{top:.6f}", "desat": "0"}
    return [
        *filters,
        _look_up(f"pow({_SIGNAL},1/{GAMMA})"),
        Filter("scale", {"flags": "neighbor+accurate_rnd"}),
        Filter("format", {"pix_fmts": "gbrpf32le"}),
        Filter("exposure", {"exposure": f"{math.log2(top):.6f}"}),
        Filter("setparams", {"color_trc": "linear"}),  # or tonemap warns on every frame
        Filter("tonemap", curve),
    ]


def _rolled_off(light: str, peak: float) -> str:
    """An expression that keeps `light` up to the knee, and from there bends to take `peak` to 1."""
    bend = 1 / (1 - KNEE) - 1 / (peak - KNEE)
    return f"st(2,max(st(1,{light})-{KNEE},0))/(1+{bend:.6f}*ld(2))+min(ld(1),{KNEE})"


def _look_up(curve: str) -> Filter:
    return Filter("lutrgb", dict.fromkeys("rgb", f"maxval*{curve}+0.5"))
