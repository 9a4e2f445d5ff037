"""The rungs that give an audience its best expected quality, or a given quality for the least traffic."""

import numpy as np

from ladder.config import Config
from ladder.config.values import Size
from ladder.quality.ssim import Floats
from ladder.select.paths import Costs, Graph, cheapest, cheapest_within
from ladder.select.rungs import Choice, Selection
from ladder.select.steps import path_rules
from ladder.select.viewing import Viewing

STORAGE_WEIGHT = 1e-13  # per kbit/s: it only settles ties, so that no rung is kept which nobody plays


def choose_for_audience(stepped: Selection, config: Config, forced: set[Size], viewing: Viewing) -> Selection:
    """From the candidates that the step rule chose among, under the same limits, so the result is never worse."""
    if config.goal == "steps":
        return stepped
    candidates, nodes = stepped.candidates, stepped.nodes
    sizes, ssim = [candidates.sizes[row] for row in nodes.row], candidates.ssim[nodes.row, nodes.column]
    may_start, may_follow, may_end = path_rules(nodes, config, [candidates.sizes.index(size) for size in forced])
    if config.target:
        may_start = np.arange(len(sizes)) == 0
    graph = Graph(
        may_start, may_follow, may_end, config.rungs or 1, config.rungs or config.max_rungs or len(stepped.path)
    )
    # Whoever can play a rung can play the one below, so a mean over the viewers is a sum over neighbouring rungs.
    afford, able = viewing.able(sizes, nodes.kbps)
    shortfall = Costs(-able[:, None] * np.subtract.outer(ssim, ssim), -afford * ssim)
    traffic = Costs(able[:, None] * np.subtract.outer(nodes.kbps, nodes.kbps), nodes.kbps)
    storage = Costs(nodes.kbps[:, None] + np.zeros(len(sizes)), nodes.kbps)

    path, notes, purpose = None, list(stepped.notes), "best quality"
    if config.goal == "traffic":
        wanted = config.expected_ssim or -shortfall.of(stepped.path)
        if path := cheapest_within(graph, traffic.plus(storage, 1e4 * STORAGE_WEIGHT), shortfall, -wanted):
            purpose = "least traffic"
        else:
            notes.append(f"expected_ssim ({wanted:g}) is out of reach within the limits; this ladder comes nearest")
    path = (path or cheapest(graph, shortfall.plus(storage, STORAGE_WEIGHT)))[::-1]

    choices = []
    for node, share in zip(path, viewing.shares([sizes[node] for node in path], nodes.kbps[path]), strict=True):
        role = stepped.choices[-1].reason if node == 0 else "forced size" if sizes[node] in forced else purpose
        crf = float(candidates.crfs[nodes.column[node]])
        choices.append(Choice(sizes[node], crf, f"{role}; {share:.0%} of viewers play it"))
    return Selection(choices, notes, candidates, nodes, path[::-1])


def shares_of(selection: Selection, viewing: Viewing) -> Floats:
    """Who plays each rung, by the very bitrates that it was chosen for."""
    return viewing.shares([choice.size for choice in selection.choices], selection.nodes.kbps[selection.path[::-1]])
