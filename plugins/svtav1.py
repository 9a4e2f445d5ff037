"""AV1 through SVT-AV1, which reports no error through FFmpeg."""

from types import MappingProxyType

from ladder.encoder import Encoder
from ladder.media.codecs import params
from ladder.recipe import Recipe

from .hdr import display_text


class SvtAv1(Encoder):
    codec = "libsvtav1"
    presets = tuple(map(str, range(14)))
    default_preset = "8"
    default_crf = 35
    crf_range = (18, 63)
    equivalent_crfs = ((16, 15.2), (28, 19.8), (40, 24.9), (51, 29.3), (56, 31.8), (60, 34.6), (62, 37), (63, 38.9))
    crf_limits = (1, 63)
    rung_suffix = "-av1"
    reserved_options = frozenset({"irefresh-type", "keyint", "mbr", "rc", "scd", "tbr"})
    supports_hdr = True
    environment = MappingProxyType({"SVT_LOG": "0"})  # it writes straight to stderr, and no option quiets it

    def options(self, recipe: Recipe) -> dict[str, str]:
        options = {"preset": recipe.preset, "crf": str(round(recipe.crf)), "g": str(recipe.keyint)}
        own: dict[str, object] = {"irefresh-type": 2}  # closed GOPs
        if (hdr := recipe.source.hdr) and hdr.mastering:
            own["mastering-display"] = display_text(hdr.mastering)
        if hdr and (hdr.max_cll or hdr.max_fall):
            own["content-light"] = f"{hdr.max_cll},{hdr.max_fall}"
        return options | recipe.peak_options() | {"svtav1-params": params(own)}

    def single_thread_options(self) -> dict[str, str]:
        return {"svtav1-params": "lp=1"}
