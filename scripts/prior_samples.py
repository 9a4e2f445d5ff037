"""Collects what the prior learns from: GOPs of a clip's exhaustive grid, and probes of the same GOPs."""

import json
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from ladder.caching import Cache
from ladder.config import Config
from ladder.config.values import Size
from ladder.encoder import find_encoder
from ladder.media.compare import ScalingLossMeter
from ladder.media.inspection import inspect
from ladder.quality.ssim import Floats
from ladder.recipe import downscale
from ladder.search.features import LOSS_FLOOR, Cells, Stretches
from ladder.search.prior import ScanSettings
from ladder.search.probe import Probe, Prober
from ladder.search.spool import Spool
from ladder.search.title import Title, read_title
from ladder.search.work import Work
from ladder.workers import Workers

Item = TypeVar("Item")

GRID_GOPS, GRID_POINTS, PROBED_GOPS, CRFS_PER_HEAD = 28, 400, 6, 2


class Samples(NamedTuple):
    """Each row is one stretch at one cell."""

    stretches: Stretches
    cells: Cells
    rate: Floats
    loss: Floats


def collect(clip: Path, grid_file: Path, scan: ScanSettings, cache: Cache) -> Samples:
    config, work, random = Config(), Work(cache, Workers()), np.random.default_rng(0)
    source = inspect(clip, config, cache)
    points = json.loads(grid_file.read_text())["points"]
    grid = {(Size(point["width"], point["height"]), point["crf"]): point for point in points}
    with Spool(source, cache.folder) as spool, work.workers:
        title = read_title(source, config, find_encoder(config.encoder, config), scan, spool, work)
        all_gops = title.scan.gops
        usable = np.flatnonzero(title.stretches(all_gops, probed=False).is_ordinary())
        numbers = _spread(usable.tolist(), GRID_GOPS)
        scaling = _scaling_losses(title, [all_gops[number] for number in numbers], work)
        probes = _probes(title, [all_gops[number] for number in numbers], list(grid), random)
        outcomes = Prober(title, spool, work).run(probes, "probing")
    rows = [
        (
            all_gops[number],
            cell,
            point["gop_bytes"][number] / len(all_gops[number]),
            1 - point["gop_ssim"][number] - lost,
        )
        for cell, point in grid.items()
        for number, lost in zip(numbers, scaling[cell[0]], strict=True)
    ]
    rows = [rows[index] for index in random.permutation(len(rows))[:GRID_POINTS]]
    probed = [(found.probe.frames, found.probe[:2], found.bytes_per_frame, found.coding_loss) for found in outcomes]
    parts = (
        title.stretches([row[0] for row in rows], probed=False),
        title.stretches([row[0] for row in probed], probed=True),
    )
    stretches = Stretches(
        *(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Stretches))
    )
    _, cells, rate, loss = zip(*rows, *probed, strict=True)
    floored = np.maximum(loss, 0) + LOSS_FLOOR
    return Samples(
        stretches, title.cells(cells), np.log(rate / stretches.scan_bytes), np.log(floored / stretches.scan_loss)
    )


def _spread(items: list[Item], most: int) -> list[Item]:
    return [items[int(place)] for place in np.linspace(0, len(items) - 1, min(most, len(items))).round()]


def _scaling_losses(title: Title, gops: list[range], work: Work) -> dict[Size, Floats]:
    """Of each GOP, from every frame."""
    sizes = list(title.frame_steps)
    key = "exact scaling loss", title.source.identity(), sizes, gops
    if not (entry := work.cache.get(key)):
        meters = [ScalingLossMeter(downscale(size)) for size in sizes[:-1]]
        frames = work.decode_only(title.source, (index for gop in gops for index in gop))
        losses = np.array([[*(meter(frame) for meter in meters), 0] for frame in frames])
        parts = np.split(losses, np.cumsum([len(gop) for gop in gops])[:-1])
        work.cache.put(key, entry := {"losses": np.array([part.mean(0) for part in parts])})
    return dict(zip(sizes, entry["losses"].T, strict=True))


def _probes(
    title: Title, gops: list[range], cells: Sequence[tuple[Size, float]], random: np.random.Generator
) -> list[Probe]:
    """Only of the pool's stretches, as in a plan."""
    heads, probes = list(filter(None, map(title.pool.head, _spread(gops, PROBED_GOPS)))), []
    gops = list(filter(title.pool.has_whole, gops))
    for size in title.frame_steps:
        crfs = [crf for cell_size, crf in cells if cell_size == size]
        probes += [Probe(size, float(crf), head) for head in heads for crf in random.permutation(crfs)[:CRFS_PER_HEAD]]
        wholes = random.permutation(len(gops))[: 1 if size.pixels > title.source.size.pixels / 3 else 3]
        probes += [Probe(size, float(random.choice(crfs)), gops[place]) for place in wholes]
    return probes
