"""HEVC through x265.

Its error is measured by decoding: x265 reports one only at a log level that also writes to the process's stderr.
"""

from types import MappingProxyType

from ladder.media.codecs import params
from ladder.recipe import Recipe

from .h26x import H26x
from .hdr import display_text

QUIET = {"log-level": "none"}
# Any cap, however far off, makes x265 spend 3 to 7% more. With this one, a probe is like the capped rung.
FAR_CAP = {"maxrate": "200000k", "bufsize": "200000k"}


class X265(H26x):
    codec = "libx265"
    rung_suffix = "-hevc"
    codec_tag = "hvc1"  # Apple's players refuse hev1
    supports_hdr = True
    without_aq = frozenset({"ultrafast", "superfast", "psnr", "grain"})
    # A stream's first key frame gets about a seventh fewer bits than later ones. Warm-up frames would act as a cut.
    # The x265 in PyAV 18 ignores a zone of one frame.
    mid_title_options = MappingProxyType({"x265-params": "zones=0,1,b=1.17"})

    def options(self, recipe: Recipe) -> dict[str, str]:
        own: dict[str, object] = {
            "scenecut": 0,
            "open-gop": 0,
            "info": 0,  # 2 kB of settings, which a probe would carry in every GOP
        }
        if (hdr := recipe.source.hdr) and hdr.mastering:
            own["master-display"] = display_text(hdr.mastering, units=(50_000, 10_000))
        if hdr and (hdr.max_cll or hdr.max_fall):
            own["max-cll"] = f"{hdr.max_cll},{hdr.max_fall}"
        return FAR_CAP | self.shared_options(recipe) | {"x265-params": params(QUIET | own | self.shared_params(recipe))}

    def single_thread_options(self) -> dict[str, str]:
        return {"x265-params": params(QUIET | {"pools": "none", "frame-threads": 1})}
