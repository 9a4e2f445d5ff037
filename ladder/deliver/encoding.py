"""Encodes rungs from one decode."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import av

from ladder.caching import Cache
from ladder.deliver.chunks import RungEncoder
from ladder.deliver.fan_out import fan_out
from ladder.media.decoding import Frames
from ladder.media.source import Source
from ladder.progress import silent
from ladder.schema import Plan, Rung
from ladder.search.analysis import Analyser, Analysis
from ladder.search.work import Work, batched

BATCH_FRAMES = 4
MOST_THREADS = 16


def encode_rungs(
    plan: Plan, rungs: Sequence[Rung], store: Cache, work: Work, stage: str
) -> tuple[dict[str, RungEncoder], Analysis]:
    """Each rung's finished chunks, by its name, and the analysis that scores them."""
    reader = replace(work, progress=silent, frames_decoded=0)
    analyser = Analyser(plan.source, {rung.size for rung in rungs}, reader)
    first_pass = [rung for rung in rungs if rung.two_pass_kbps]
    for number, label, taking_part in (1, f"{stage}, first pass", first_pass), (2, stage, rungs):
        slowest_first = sorted(taking_part, key=_cost, reverse=True)
        encoders = {
            rung.name: RungEncoder(plan, rung, number, _threads(rung, taking_part, work), store, work.workers)
            for rung in slowest_first
        }
        start = min((encoder.resumes_at for encoder in encoders.values()), default=plan.source.frames)
        if start < plan.source.frames:
            with closing(_frames(plan.source, start, analyser, reader)) as frames:
                batches = _reported(frames, plan.source.frames, label, work)
                fan_out(batches, [encoder.take for encoder in encoders.values()], work.workers)
        work.frames_encoded += sum(encoder.frames_encoded for encoder in encoders.values())
    analysis = analyser.result()
    work.frames_decoded += reader.frames_decoded
    return encoders, analysis


def _frames(source: Source, start: int, analyser: Analyser, work: Work) -> Frames:
    """If the cache lacks the analysis, it is made from the same decode, which then starts at 0."""
    if analyser.is_complete:
        return work.decode_only(source, range(start, source.frames))
    return (frame for frame, _ in analyser.read())


def _reported(frames: Iterable[av.VideoFrame], total: int, stage: str, work: Work) -> Iterator[list[av.VideoFrame]]:
    first = None
    for batch in batched(frames, BATCH_FRAMES):
        first = batch[0].pts or 0 if first is None else first
        work.progress(stage, (batch[-1].pts or 0) + 1 - first, total - first)
        yield batch


def _cost(rung: Rung) -> float:
    """In proportion to the time that the rung takes, roughly."""
    return float((rung.size.pixels * float(rung.fps)) ** 0.65 * rung.bitrate_kbps**0.35)


def _threads(rung: Rung, rungs: Sequence[Rung], work: Work) -> int:
    """One thread is the cheapest, and repeats byte for byte. A rung gets more only if cores would wait for it."""
    cores = work.workers.jobs * _cost(rung) / sum(map(_cost, rungs))
    return 1 if cores < 1.2 else min(math.ceil(1.5 * cores), MOST_THREADS)
