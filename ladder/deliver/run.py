"""`ladder.encode`: from plans to a folder of checked files."""

import os
from collections.abc import Sequence
from pathlib import Path

import ladder
from ladder.caching import Cache
from ladder.config import Config, load_config
from ladder.deliver.audio import Soundtrack
from ladder.deliver.audio_choice import audio_notes
from ladder.deliver.checks import ChecksFailed, missed_aims
from ladder.deliver.figures import FRAME_TABLE
from ladder.deliver.folder import DASH_MANIFEST, HLS_MANIFEST, OutputFolder, delivered_names
from ladder.deliver.inputs import check_together, gather_plans, with_sdr_ladder
from ladder.deliver.package import Package
from ladder.deliver.record import Delivery
from ladder.deliver.renditions import Producer, Rendition, renditions_of
from ladder.files import StrPath, write_text
from ladder.progress import Progress, silent
from ladder.reporting.crops import Encodes
from ladder.reporting.pages import REPORT
from ladder.reporting.run import page_of
from ladder.schema import Plan, Stats
from ladder.search.work import Work
from ladder.workers import Workers


def encode(
    plan: Plan | StrPath | Sequence[Plan | StrPath],
    output: StrPath,
    *,
    hls: bool = False,
    dash: bool = False,
    source: StrPath | None = None,
    force: bool = False,
    config: Config | StrPath | None = None,
    cache_dir: StrPath | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
    **settings: object,
) -> Plan:
    """Encode, check and package a plan, a video, or several plans of one video, into the folder `output`.

    Returns what delivered.json holds: the first plan, with its real figures. `source` is the video's new path if it
    has moved. A video is planned with `config` and `settings`; a plan takes only the delivery settings among them.
    If a check fails, nothing is delivered and `ChecksFailed` is raised.
    """

    def planner(video: StrPath, config: Config) -> Plan:
        return ladder.plan(video, config, cache_dir=cache_dir, jobs=jobs, progress=progress)

    given = [plan] if isinstance(plan, Plan | str | os.PathLike) else list(plan)
    cache, workers = Cache(cache_dir), Workers(jobs)
    folder = OutputFolder(output, force)
    plans = gather_plans(given, load_config(config, **settings), source, cache, planner)
    plans = with_sdr_ladder(plans, planner) if hls else plans
    check_together(plans, hls or dash)
    manifests = [name for name, wanted in ((HLS_MANIFEST, hls), (DASH_MANIFEST, dash)) if wanted]
    inputs = [*(item for item in given if not isinstance(item, Plan)), *(plan.source.path for plan in plans)]
    with folder.claimed(inputs), workers:
        delivered = _stage(plans, manifests, folder, Work(cache, workers, progress))
        write_text(folder.staging / REPORT, page_of(delivered, Encodes(folder.staging, None, cache, jobs)))
        _verify(delivered, folder.staging)
        folder.publish([*manifests, *reversed(delivered_names(len(plans)))])
    return delivered[0]


def _stage(plans: Sequence[Plan], manifests: Sequence[str], folder: OutputFolder, work: Work) -> list[Plan]:
    """Write every file into the staging folder."""
    packaged, records = bool(manifests), delivered_names(len(plans))
    ladders = [renditions_of(plan, packaged and plan.config.cellular and plan is plans[0]) for plan in plans]
    renditions = [rendition for rungs in ladders for rendition in rungs]
    soundtrack = Soundtrack(plans[0], (rendition.audio_kbps for rendition in renditions), folder, packaged)
    files = [pattern.format(rendition.name) for rendition in renditions for pattern in ("{}.mp4", FRAME_TABLE)]
    track_folders = [*(rendition.track_folder for rendition in renditions), *soundtrack.track_folders()]
    folder.check_free([*files, *manifests, *records, REPORT], track_folders if packaged else ())

    soundtrack.start(work.workers)
    stats = []
    for rungs in ladders:
        work.frames_decoded = work.frames_encoded = 0
        Producer(folder, soundtrack, packaged, work).produce(rungs)
        stats.append(Stats(frames_decoded=work.frames_decoded, frames_encoded=work.frames_encoded))
    package = Package([rendition.track for rendition in renditions if rendition.track], soundtrack.tracks())
    _write_manifests(package, manifests, folder.staging)

    notes = [
        *audio_notes(plans[0].source, soundtrack.chosen),
        *(package.hls_notes() if HLS_MANIFEST in manifests else ()),
    ]
    delivered = []
    for name, rungs, counted in zip(records, ladders, stats, strict=True):
        rung_records = tuple(rendition.record(package) for rendition in rungs)
        delivery = Delivery(rungs=rung_records, manifests=tuple(manifests), plans=tuple(records))
        delivered.append(_delivered_plan(rungs, delivery, counted, notes))
        delivered[-1].save(folder.staging / name)
    return delivered


def _write_manifests(package: Package, manifests: Sequence[str], root: Path) -> None:
    if HLS_MANIFEST in manifests:
        from ladder.deliver.hls import write_hls

        write_hls(package, root)
    if DASH_MANIFEST in manifests:
        from ladder.deliver.dash import write_dash

        write_dash(package, root)


def _delivered_plan(renditions: Sequence[Rendition], delivery: Delivery, stats: Stats, notes: Sequence[str]) -> Plan:
    plan = renditions[0].plan
    rungs = tuple(rendition.attempts[-1] for rendition in renditions)
    breaches = (note for rendition in renditions for note in rendition.notes)
    all_notes = (*plan.notes, *notes, *breaches, *missed_aims(plan, rungs))
    return plan.model_copy(
        update={"rungs": rungs, "notes": tuple(dict.fromkeys(all_notes)), "stats": stats, "delivery": delivery}
    )


def _verify(delivered: Sequence[Plan], staging: Path) -> None:
    rungs = [rung for plan in delivered if plan.delivery for rung in plan.delivery.rungs]
    if failed := [(rung, check) for rung in rungs for check in rung.checks if not check.ok]:
        rung, check = failed[0]
        more = f" (and {len(failed) - 1} more)" if len(failed) > 1 else ""
        problem = f"{rung.name} fails the {check.name} check: {check.detail}{more}"
        raise ChecksFailed(f"{problem}; nothing was delivered, and the attempt is in {staging}", delivered)
