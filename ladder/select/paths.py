"""Exact best paths through a graph without cycles, for one cost, or for one cost with a bound on another."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ladder.quality.ssim import Floats

Path = list[int]
Indices = NDArray[np.intp]
ROUNDING = 1e-11
FIRST_GAP_SHARE, GAP_GROWTH = 4.0**-6, 4


class Graph(NamedTuple):
    may_start: NDArray[np.bool_]
    may_follow: NDArray[np.bool_]
    """Whether the column's node may come after the row's."""
    may_end: NDArray[np.bool_]
    fewest: int
    most: int
    """Nodes in a path."""


class Costs(NamedTuple):
    edges: Floats
    endings: Floats

    def of(self, path: Path) -> float:
        return float(self.edges[path[:-1], path[1:]].sum() + self.endings[path[-1]])

    def plus(self, other: "Costs", times: float) -> "Costs":
        return Costs(self.edges + times * other.edges, self.endings + times * other.endings)


class _Remainders:
    """The least cost from each node to an ending, by how many nodes came before it."""

    def __init__(self, graph: Graph, costs: Costs) -> None:
        self._graph, self.edges = graph, np.where(graph.may_follow, costs.edges, np.inf)
        endings = np.where(graph.may_end, costs.endings, np.inf)
        self.least = np.full((graph.most + 1, len(endings)), np.inf)
        self._ends = np.zeros(self.least.shape, np.bool_)
        for before in reversed(range(graph.most)):
            onwards = (self.edges + self.least[before + 1]).min(1)
            self._ends[before] = (endings <= onwards) & (before + 1 >= graph.fewest)
            self.least[before] = np.where(self._ends[before], endings, onwards)

    def best_path(self) -> Path:
        path = [int(np.where(self._graph.may_start, self.least[0], np.inf).argmin())]
        while not self._ends[len(path) - 1, path[-1]]:
            path.append(int((self.edges[path[-1]] + self.least[len(path)]).argmin()))
        return path


def cheapest(graph: Graph, costs: Costs) -> Path:
    """The graph must hold a path."""
    return _Remainders(graph, costs).best_path()


def cheapest_within(graph: Graph, costs: Costs, loads: Costs, most_load: float) -> Path | None:
    """The cheapest path whose load is at most `most_load`, if there is one.

    A price on load gives a lower bound. Then every path that comes near enough to the bound is tried.
    """
    most_load += ROUNDING
    light, heavy = cheapest(graph, loads), cheapest(graph, costs)
    if loads.of(light) > most_load:
        return None
    if loads.of(heavy) <= most_load:
        return heavy
    slack = ROUNDING * (1 + abs(costs.of(light)))
    while True:  # each turn finds a new corner of the hull of the paths' loads and costs
        price = (costs.of(light) - costs.of(heavy)) / (loads.of(heavy) - loads.of(light))
        priced = costs.plus(loads, price)
        remainders = _Remainders(graph, priced)
        between = remainders.best_path()
        if priced.of(between) >= priced.of(light) - slack - ROUNDING * price:
            break
        light, heavy = (between, heavy) if loads.of(between) <= most_load else (light, between)
    bound = priced.of(between) - price * most_load
    gap = FIRST_GAP_SHARE * max(costs.of(light) - bound, 0)
    while True:
        reach = priced.of(between) + gap + slack
        found = _near_best(graph, costs, loads, price, remainders, reach, most_load)
        light = min([light, *found], key=costs.of)
        if costs.of(light) <= bound + gap + slack:
            return light
        gap = min(GAP_GROWTH * gap, costs.of(light) - bound)


class _Labels(NamedTuple):
    """Beginnings of paths, all of one length."""

    paths: Indices
    cost: Floats
    load: Floats


def _near_best(
    graph: Graph, costs: Costs, loads: Costs, price: float, remainders: _Remainders, reach: float, most_load: float
) -> list[Path]:
    """For each length, the cheapest path within the load among those whose priced cost is within `reach`."""
    (starts,) = np.nonzero(graph.may_start & (remainders.least[0] <= reach))
    labels, found = _Labels(starts[:, None], *np.zeros((2, len(starts)))), []
    for length in range(1, graph.most + 1):
        last = labels.paths[:, -1]
        may_end = graph.may_end[last] & (labels.load + loads.endings[last] <= most_load)
        if length >= graph.fewest and may_end.any():
            found.append(labels.paths[np.where(may_end, labels.cost + costs.endings[last], np.inf).argmin()].tolist())
        spare, onwards = reach - labels.cost - price * labels.load, remainders.edges + remainders.least[length]
        longer = []
        for node in np.nonzero((onwards[np.unique(last)] <= spare.max()).any(0))[0]:
            (kept,) = np.nonzero(onwards[last, node] <= spare)
            cost, load = (
                labels.cost[kept] + costs.edges[last[kept], node],
                labels.load[kept] + loads.edges[last[kept], node],
            )
            if len(front := _unbeaten(cost, load)):
                paths = np.column_stack([labels.paths[kept[front]], np.full(len(front), node)])
                longer.append((paths, cost[front], load[front]))
        if not longer:
            break
        labels = _Labels(*map(np.concatenate, zip(*longer, strict=True)))
    return found


def _unbeaten(cost: Floats, load: Floats) -> Indices:
    order = np.lexsort((load, cost))
    return order[load[order] < np.minimum.accumulate(np.append(np.inf, load[order]))[:-1]]
