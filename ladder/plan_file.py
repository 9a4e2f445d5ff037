"""Reads a plan's file, which a person may have edited."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, TypeVar

from ladder.documents import read_json
from ladder.errors import InputError
from ladder.files import StrPath
from ladder.validation import validated

if TYPE_CHECKING:
    from ladder.schema import Plan, Rung

AnyPlan = TypeVar("AnyPlan", bound="Plan")


def read_plan(model: type[AnyPlan], path: StrPath) -> AnyPlan:
    document = read_json(path, "a plan")
    values, newest = document.values, model.model_fields["format"].default
    if not isinstance(values, dict) or not values.keys() & {"format", "rungs"}:
        raise InputError(f"{path}: this JSON is not a plan; `ladder plan` makes one")
    if isinstance(found := values.get("format"), int | float) and found > newest:
        raise InputError(f"{path}: this plan has format {found}, and this ladder reads format {newest}; upgrade ladder")
    plan = validated(model, values, document.place)
    if problem := next(_contradictions(plan), None):
        raise InputError(f"{path}: {problem}")
    return plan


def _contradictions(plan: "Plan") -> Iterator[str]:
    source = plan.source
    if abs(source.duration_s - source.frames / source.fps) > 0.5 / source.fps:
        yield "source: frames, fps and duration_s disagree; to trim a video, plan it with --start and --end"
    if plan.keyframes[0] != 0 or any(a >= b for a, b in pairwise((*plan.keyframes, source.frames))):
        yield f"keyframes: must start at 0, rise, and stay below the source's {source.frames} frames"
    if any(not 0 <= cut < source.frames for cut in plan.cuts):
        yield f"cuts: must lie among the source's {source.frames} frames"
    names: set[str] = set()
    for index, rung in enumerate(plan.rungs):
        if rung.name.lower() in names:  # they name files, on systems that may ignore case
            yield f"rungs[{index}].name: another rung is also named {rung.name}"
        names.add(rung.name.lower())
        yield from (f"rungs[{index}]{problem}" for problem in _rung_contradictions(rung, plan))


def _rung_contradictions(rung: "Rung", plan: "Plan") -> Iterator[str]:
    source = plan.source
    if rung.width % 2 or rung.height % 2 or rung.width > source.width or rung.height > source.height:
        yield f": its size, {rung.size}, must be even and no larger than the source's {source.size}"
    step = source.fps / rung.fps
    if step.denominator != 1 or any(frame % step.numerator for frame in plan.keyframes):
        yield f".fps: {rung.fps} must be the source's {source.fps} over a whole number that divides every key frame's"
    for name in ("gop_kbps", "gop_ssim", "gop_crf"):
        if (values := getattr(rung, name)) is not None and len(values) != len(plan.keyframes):
            yield f".{name}: has {len(values)} values for {len(plan.keyframes)} GOPs"
