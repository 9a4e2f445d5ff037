"""`ladder.batch`: a folder for each title, and a summary."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock, Timeout

from ladder.catalogue.folders import Folders
from ladder.catalogue.processes import Results, run_locally
from ladder.catalogue.records import LOCK, BatchResult, Product, TitleResult
from ladder.catalogue.summary import SIGNATURES, check_summary, remove_summary, write_summary
from ladder.catalogue.task import Order, Task, failure, versions
from ladder.catalogue.titles import Finder, Title
from ladder.config import Config, load_config
from ladder.config.settings import FILE_SETTINGS
from ladder.errors import InputError, LadderError
from ladder.files import StrPath, digest_of
from ladder.progress import Progress, silent
from ladder.workers import Workers


def batch(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    config: Config | StrPath | None = None,
    *,
    encode: bool = False,
    hls: bool = False,
    dash: bool = False,
    scheduler: str | None = None,
    force: bool = False,
    cache_dir: StrPath | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
    on_title: Callable[[TitleResult], None] = lambda result: None,
    **settings: object,
) -> BatchResult:
    """Plan every video among files, folders and lists, each into its own folder in `output`.

    `encode`, `hls` and `dash` also encode them. `scheduler` is the address of a Dask cluster to run on. A title that
    fails raises nothing: see the result's `failed`. `on_title` hears of each title that this run finishes or fails.
    """
    given = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    wanted: dict[Product, bool] = {"mp4": encode or hls or dash, "hls": hls, "dash": dash}
    order = _order(load_config(config, **settings), frozenset(filter(wanted.get, wanted)), force, cache_dir)
    cores, folder, finder = Workers(jobs).jobs, _output_folder(output), Finder()
    if scheduler is not None and not find_spec("distributed"):
        raise InputError('--scheduler needs Dask: install ladder with its extra, as in pip install ".[distributed]"')
    titles = finder.find(given)
    check_summary(folder, given, force)
    with _claimed(folder):
        results, tasks = _sort_out(titles, folder, order)
        unchanged = len(results)
        for title in titles:
            if title.problem:
                results[title.source] = failure(title, title.problem)
                on_title(results[title.source])
        if tasks:
            if not unchanged:  # or the settings have already served
                _check_settings(order.config)
            remove_summary(folder)  # a run that is stopped must not leave the last one's word on these titles
            progress("titles", 0, len(tasks))
            with closing(_run(tasks, scheduler, cores if scheduler is None else jobs or 1)) as finished:
                for done, result in enumerate(finished, 1):
                    results[result.source] = result
                    on_title(result)
                    progress("titles", done, len(tasks))
        in_order = tuple(results[source] for source in dict.fromkeys(title.source for title in titles))
        summary = BatchResult(titles=in_order, unchanged=unchanged, passed_over=tuple(finder.passed_over))
        write_summary(folder, summary)
    return summary


def _order(config: Config, products: frozenset[Product], force: bool, cache_dir: StrPath | None) -> Order:
    """Paths are made absolute, since a cluster's workers start in folders of their own."""
    named = {name: Path(value).resolve() for name in FILE_SETTINGS if (value := getattr(config, name))}
    files = {name: path for name, path in named.items() if path.is_file()}
    config = config.model_copy(update={name: str(path) for name, path in files.items()})
    installed = versions()
    contents = [digest_of(path) for path in files.values()]
    settings = repr((config.model_dump_json(exclude_defaults=True), contents, installed))
    cache = None if cache_dir is None else Path(cache_dir).resolve()
    return Order(config, products, force, cache, installed, hashlib.sha256(settings.encode()).hexdigest())


def _output_folder(output: StrPath) -> Path:
    if not os.fspath(output):
        raise InputError("the output folder's name is empty")
    return Path(os.path.realpath(output))


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout as error:
        raise LadderError(f"{folder}: another batch is writing to this folder") from error
    except (FileExistsError, NotADirectoryError) as error:
        raise InputError(f"{folder}: the output needs a folder here, but there is a file") from error
    except OSError as error:
        raise LadderError(f"{folder}: cannot write: {error.strerror}") from error
    with lock:
        yield


def _sort_out(titles: Sequence[Title], output: Path, order: Order) -> tuple[dict[str, TitleResult], list[Task]]:
    """The results that stand, by source, and the work left, largest first so that the cores finish together."""
    folders, results, tasks = Folders(output, SIGNATURES), {}, []
    for title in titles:
        if not title.problem:
            folder, record = folders.assign(title)
            task = Task(title, folder, order)
            if result := task.finished(record):
                results[title.source] = result
            else:
                tasks.append(task)
    return results, sorted(tasks, key=lambda task: -task.title.size)


def _check_settings(config: Config) -> None:
    """A setting that would fail every title is one error, before any work."""
    from ladder.planner import check_settings

    check_settings(config)


def _run(tasks: Sequence[Task], scheduler: str | None, jobs: int) -> Results:
    if scheduler is None:
        return run_locally(tasks, jobs)
    from ladder.catalogue.cluster import run_on_cluster

    return run_on_cluster([replace(task, jobs=jobs) for task in tasks], scheduler)
