"""Plans, encodes and reports one title, doing only what its folder lacks. Runs in a worker process."""

from contextlib import suppress

import ladder
from ladder.caching import Cache
from ladder.catalogue.records import LOCK, PLAN, TitleRecord, TitleResult, plan_digest
from ladder.catalogue.task import Task, failure, versions
from ladder.errors import InputError, LadderError
from ladder.media.fingerprint import locate
from ladder.reporting.pages import REPORT
from ladder.schema import Plan

DELIVERED = "delivered.json"
REPLACED_PLAN = "plan-edited-{}.json"


def do_title(task: Task) -> TitleResult:
    try:
        _check_machine(task)
        return _do_title(task)
    except (LadderError, OSError) as error:
        return failure(task.title, str(error))
    except Exception as error:  # a fault of ours or of a plugin, which other titles may not meet
        return failure(task.title, f"unexpected {type(error).__name__}: {error}")


def _check_machine(task: Task) -> None:
    if not (task.folder.parent / LOCK).exists():
        raise LadderError(f"the worker cannot see {task.folder.parent}; all machines need it at the same path")
    if (own := versions()) != task.order.versions:
        raise LadderError(f"the worker has {own}, and the batch has {task.order.versions}; install the same on both")


def _do_title(task: Task) -> TitleResult:
    folder, order = task.folder, task.order
    plan, record = _planned(task, TitleRecord.read(folder) or TitleRecord(source=task.title.source))
    if bad := next((rung for rung in plan.rungs if rung.geometry and not rung.geometry.ok), None):
        _report(task, PLAN)
        problem = f"{bad.name} failed the geometry check: {bad.geometry and bad.geometry.cause}"
        return failure(task.title, problem).model_copy(update={"folder": folder.name})
    if record.sizes and record.holds(folder, order.products):
        _report(task, DELIVERED)
    elif order.products:
        record = _encoded(task, record)  # which leaves a report
    else:
        record = record.model_copy(update={"sizes": {}})
        _report(task, PLAN)
    result = _result(task, Plan.load(folder / DELIVERED) if record.sizes else plan)
    done = {"stamp": task.title.stamp, "seen_plan": plan_digest(folder), "result": result}
    record.model_copy(update=done).write(folder)
    return result


def _planned(task: Task, record: TitleRecord) -> tuple[Plan, TitleRecord]:
    """The plan in the folder, even one that the user has edited, unless the source or the settings have changed."""
    folder, order = task.folder, task.order
    if record.settings == order.settings:
        with suppress(InputError):
            plan = Plan.load(folder / PLAN)
            locate(plan.source, task.title.source, Cache(order.cache_dir))
            return plan, record
    plan = ladder.plan(task.title.source, order.config, cache_dir=order.cache_dir, jobs=task.jobs)
    record.model_copy(update={"settings": "", "result": None}).write(folder)
    if (found := plan_digest(folder)) and found != record.plan:
        (folder / PLAN).replace(folder / REPLACED_PLAN.format(found[:6]))
    plan.save(folder / PLAN)
    record = record.model_copy(update={"settings": order.settings, "plan": plan_digest(folder), "result": None})
    record.write(folder)
    return plan, record


def _encoded(task: Task, record: TitleRecord) -> TitleRecord:
    """Manifests that the folder has are made again too, or they would go on describing older encodes."""
    from ladder.deliver.folder import STREAM

    folder, order = task.folder, task.order
    products = order.products | record.products
    hls, dash = "hls" in products, "dash" in products
    delivery = ladder.encode(
        folder / PLAN, folder, hls=hls, dash=dash, force=order.force, cache_dir=order.cache_dir, jobs=task.jobs
    ).delivery
    assert delivery
    files = [folder / name for name in (*delivery.plans, *delivery.manifests)]
    files += [folder / f"{rung.name}.mp4" for name in delivery.plans for rung in Plan.load(folder / name).rungs]
    files += (folder / STREAM).glob("*/*/*") if delivery.manifests else ()
    sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}
    return record.model_copy(update={"products": products, "sizes": sizes})


def _report(task: Task, name: str) -> None:
    ladder.report(task.folder / name, task.folder / REPORT, force=task.order.force, cache_dir=task.order.cache_dir)


def _result(task: Task, plan: Plan) -> TitleResult:
    result = TitleResult(
        title=task.title.name,
        status="encoded" if plan.delivery else "planned",
        source=task.title.source,
        folder=task.folder.name,
        width=plan.source.width,
        height=plan.source.height,
        duration_s=round(plan.source.duration_s, 3),
        rungs=tuple(rung.name for rung in plan.rungs),
        top_kbps=plan.rungs[-1].bitrate_kbps,
        top_ssim=plan.rungs[-1].ssim,
        storage_mb=round(sum(rung.bitrate_kbps for rung in plan.rungs) * plan.source.duration_s / 8000, 3),
        notes=plan.notes,
    )
    if not (comparison := plan.comparison):
        return result
    savings = {
        "traffic_kbps": comparison.ladder.traffic_kbps,
        "fixed_traffic_kbps": comparison.fixed_at_equal_quality.traffic_kbps,
        "traffic_saved": round(comparison.traffic_saved, 4),
        "storage_saved": round(comparison.storage_saved, 4),
        "extrapolated": bool(comparison.fixed_at_equal_quality.extrapolated),
    }
    return result.model_copy(update=savings)
