"""A CRF per stretch, as filters for the ffmpeg program.

`addroi` cannot be switched on and off, but `sidedata`, which removes its marks, can. So each frame passes one `addroi`
for each CRF, and loses the marks of those before its own. The first mark that is left is the one that counts.
Meanwhile the frame's timestamp says which CRF is its own, so the list of stretches is written only once.
"""

from collections.abc import Sequence

from ladder.media.graph import Filter
from ladder.recipe import Recipe


def zone_filters(recipe: Recipe) -> list[Filter]:
    if not recipe.zones:
        return []
    changes = recipe.crf_changes()
    crfs = sorted(set(changes.values()))
    own = _look_up([(frame, crfs.index(crf)) for frame, crf in changes.items()])
    filters = [Filter("settb", {"expr": 1}), Filter("setpts", {"expr": f"N*{len(crfs)}+{own}"})]
    for index, crf in enumerate(crfs):
        unmark = {"mode": "delete", "type": "REGIONS_OF_INTEREST", "enable": f"gt(mod(t,{len(crfs)}),{index})"}
        filters += [recipe.crf_filter(crf), Filter("sidedata", unmark)]
    return [
        *filters,
        Filter("settb", {"expr": str(1 / recipe.fps)}),
        Filter("setpts", {"expr": "N"}),
        Filter("fps", {"fps": str(recipe.fps), "eof_action": "pass"}),  # setpts forgets the rate
    ]


def _look_up(steps: Sequence[tuple[int, int]]) -> str:
    """An expression for the value of the last step that starts at or before frame N. FFmpeg limits its depth."""
    if len(steps) == 1:
        return str(steps[0][1])
    half = len(steps) // 2
    return f"if(lt(N,{steps[half][0]}),{_look_up(steps[:half])},{_look_up(steps[half:])})"
