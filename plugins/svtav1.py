"""AV1 through SVT-AV1, which reports no error through FFmpeg."""

import os

from ladder.encoder import Encoder
from ladder.recipe import Recipe

os.environ.setdefault("SVT_LOG", "0")  # it writes straight to stderr, and no option quiets it


class SvtAv1(Encoder):
    codec = "libsvtav1"
    presets = tuple(map(str, range(14)))
    default_preset = "8"
    default_crf = 30
    crf_range = (16, 63)
    crf_limits = (1, 63)
    rung_suffix = "-av1"
    reserved_options = frozenset({"irefresh-type", "keyint", "mbr", "rc", "scd", "tbr"})
    supports_hdr = True

    def options(self, recipe: Recipe) -> dict[str, str]:
        options = {"preset": recipe.preset, "crf": str(round(recipe.crf)), "g": str(recipe.keyint)}
        return options | recipe.peak_options() | {"svtav1-params": "irefresh-type=2"}

    def single_thread_options(self) -> dict[str, str]:
        return {"svtav1-params": "lp=1"}
