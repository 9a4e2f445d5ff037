"""H.264 through x264."""

from ladder.encoder import Encoder
from ladder.recipe import Recipe


class X264(Encoder):
    codec = "libx264"
    presets = ("ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow")
    default_preset = "medium"
    default_crf = 23
    crf_range = (16, 45)
    crf_limits = (1, 51)
    crf_step = 0.1

    def options(self, recipe: Recipe) -> dict[str, str]:
        options = {
            "preset": recipe.preset,
            "crf": f"{recipe.crf:g}",
            "g": str(recipe.keyint),
            "keyint_min": str(recipe.keyint),
            "sc_threshold": "0",  # key frames must fall at the same times in every rung
            "forced-idr": "1",
        }
        if recipe.maxrate_kbps:
            options |= {"maxrate": f"{recipe.maxrate_kbps}k", "bufsize": f"{recipe.bufsize_kbps}k"}
        return options
