"""Knows a video by its content."""

import hashlib
import os
import time
from pathlib import Path

import numpy as np

from ladder.caching import Cache
from ladder.errors import InputError
from ladder.files import StrPath
from ladder.media.opening import local_file
from ladder.media.source import Source

SAMPLES, SAMPLE_BYTES = 8, 4096
CLOCK_TICK_NS = 20_000_000


def remembered_sha256(path: Path, cache: Cache) -> str | None:
    """The file's hash, if it has been taken and the file is untouched since."""
    entry = cache.get(_state(path))
    return str(entry["sha256"]) if entry else None


def file_sha256(path: Path, cache: Cache) -> str:
    if digest := remembered_sha256(path, cache):
        return digest
    state = _state(path)
    # A second write within one tick of the file system's clock would leave the times as they are.
    settled = abs(time.time_ns() - path.stat().st_ctime_ns) > CLOCK_TICK_NS
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if settled:
        cache.put(state, {"sha256": np.array(digest)})
    return digest


def _state(path: Path) -> object:
    with path.open("rb") as file:
        found = os.fstat(file.fileno())
        samples = hashlib.sha256()  # for file systems that keep no change time
        for index in range(SAMPLES):
            file.seek(max(found.st_size - SAMPLE_BYTES, 0) * index // (SAMPLES - 1))
            samples.update(file.read(SAMPLE_BYTES))
    return "sha256", found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns, samples.hexdigest()


def locate(source: Source, new_path: StrPath | None = None, cache: Cache | None = None) -> Source:
    """A plan's source, at its recorded path or at `new_path`, once its content is proved to be the same."""
    if new_path is None and not os.path.isfile(source.path):  # noqa: PTH113 (Path.is_file raises on some names)
        raise InputError(f"{source.path}: the plan's source is no longer there; give its new path with --source")
    path = local_file(source.path if new_path is None else new_path)
    if file_sha256(path, cache or Cache()) != source.sha256:
        problem = "has changed since the plan was made" if new_path is None else "is not the video that was planned"
        raise InputError(f"{path}: this file {problem}; plan it again, or give the original's path with --source")
    return source.model_copy(update={"path": str(path)})
