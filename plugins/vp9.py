"""VP9 through libvpx.

It gets no peak cap. libvpx has one only in its constrained mode, where even a distant cap changes what a CRF gives.
"""

from ladder.encoder import Encoder
from ladder.media.error_meters import ErrorMeter, SideDataMeter
from ladder.recipe import Recipe

NEVER = 10**8


class Vp9(Encoder):
    codec = "libvpx-vp9"
    presets = tuple(map(str, range(6)))
    default_preset = "3"
    default_crf = 32
    crf_range = (17, 63)
    equivalent_crfs = ((16, 15.5), (28, 20.5), (40, 26.8), (51, 33.1), (60, 38.1), (62, 39.4), (63, 40.5))
    crf_limits = (1, 63)
    rung_suffix = "-vp9"
    reserved_options = frozenset({"cpu-used", "speed"})

    def options(self, recipe: Recipe) -> dict[str, str]:
        keyint = str(NEVER if recipe.keyframes else recipe.keyint)  # a forced key frame does not restart its count
        return {
            "deadline": "good",
            "cpu-used": recipe.preset,
            "crf": str(round(recipe.crf)),
            "b": "0",  # constant quality
            "g": keyint,
            "keyint_min": keyint,  # when the two are equal, it adds none at cuts
        }

    def error_meter(self, recipe: Recipe) -> ErrorMeter:
        return SideDataMeter()
