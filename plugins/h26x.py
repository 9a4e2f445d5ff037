"""What x264 and x265 share."""

import re

from ladder.encoder import Encoder
from ladder.errors import InputError
from ladder.recipe import Recipe

AQ_OFF = re.compile(r"aq[-_](mode|strength)=(none|0(\.0*)?)(:|$)")


class H26x(Encoder):
    presets = ("ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow")
    default_preset = "medium"
    default_crf = 23  # at equal CRFs the two give nearly equal SSIM
    crf_range = (16, 45)
    crf_limits = (1, 51)
    crf_step = 0.1
    reserved_options = frozenset(
        {"bitrate", "keyint", "min-keyint", "open-gop", "pass", "scenecut", "vbv-bufsize", "vbv-maxrate", "zones"}
    )
    caps_peak = supports_two_pass = supports_zones = True
    without_aq: frozenset[str]
    """The presets and tunes that turn adaptive quantisation off."""

    def shared_options(self, recipe: Recipe) -> dict[str, str]:
        rate = {"b": f"{recipe.two_pass_kbps}k"} if recipe.two_pass_kbps else {"crf": f"{recipe.crf:g}"}
        gop = {"g": str(recipe.keyint), "keyint_min": str(recipe.keyint), "forced-idr": "1"}
        return {"preset": recipe.preset} | rate | gop | recipe.peak_options()

    def shared_params(self, recipe: Recipe) -> dict[str, object]:
        if recipe.current_pass:
            return {"pass": recipe.current_pass.number, "stats": recipe.current_pass.stats}
        if not recipe.zones:
            return {}
        # FFmpeg drops the offsets that make zones unless adaptive quantisation is on.
        users = recipe.settings.encoder_options
        if any(AQ_OFF.search(f"{name}={text}") for name, text in users.items()):
            raise InputError("encoder_options: a CRF per shot needs adaptive quantisation; aq-strength=0.01 is enough")
        is_off = self.without_aq & {recipe.preset, *users.get("tune", "").split(",")}
        return {"aq-mode": 1, "aq-strength": 0.01} if is_off else {}
