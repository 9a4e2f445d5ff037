"""H.264 through x264."""

from types import MappingProxyType

import av
from av.codec.context import Flags

from ladder.media.codecs import params
from ladder.media.error_meters import ErrorMeter, SideDataMeter
from ladder.recipe import Recipe

from .h26x import H26x


class _ExactMeter(SideDataMeter):
    def prepare(self, context: av.VideoCodecContext) -> None:
        super().prepare(context)
        context.flags |= Flags.recon_frame  # or B-frames are measured before deblocking, up to 2% too high overall


class X264(H26x):
    codec = "libx264"
    without_aq = frozenset({"ultrafast", "psnr"})
    # A key frame is finer by ipratio than the mean of the frames before it, but a stream's first is not. So a probe
    # sends an I and a P-frame ahead, and the zone brings that I-frame into line with later ones.
    warm_up_frames = 2
    mid_title_options = MappingProxyType({"x264-params": "zones=0,0,b=1.4"})
    sees_next_gop = True  # its macroblock tree looks past a key frame, and spends more on the frames before it

    def options(self, recipe: Recipe) -> dict[str, str]:
        options = self.shared_options(recipe)
        options["sc_threshold"] = "0"  # key frames must fall at the same times in every rung
        if recipe.current_pass and recipe.current_pass.number == 1:
            options["flags"] = "+pass1"  # only this makes the first pass a fast one
        # Or a second pass fits its headers to the frames at hand, and chunks could not be joined.
        if own := self.shared_params(recipe) | ({"stitchable": 1} if recipe.current_pass else {}):
            options["x264-params"] = params(own)
        return options

    def quick_options(self, recipe: Recipe) -> dict[str, str]:
        """A narrower motion search saves over a quarter of the time, and moves bitrate and loss by about 1%."""
        is_measured = recipe.preset == "medium" and not recipe.settings.encoder_options
        return {"x264-params": "ref=1:chroma-me=0:partitions=i8x8,i4x4,p8x8"} if is_measured else {}

    def single_thread_options(self) -> dict[str, str]:
        return {"x264-params": "cpu-independent=1"}  # or AVX-512 code makes two runs differ slightly

    def error_meter(self, recipe: Recipe) -> ErrorMeter:
        return _ExactMeter()
