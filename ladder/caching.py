"""The disk cache. It is disposable: whatever goes wrong with an entry, it counts as missing."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import av
import numpy as np
from numpy.typing import NDArray

from ladder.errors import InputError, LadderError
from ladder.files import StrPath, written_aside

Arrays = dict[str, NDArray[Any]]

REVISION = 1  # raise it when the same key would now hold something else
SUFFIX = ".ladder.npz"


class Cache:
    """Named arrays under a key. A key is anything whose `repr` says all that the entry depends on."""

    def __init__(self, folder: StrPath | None = None) -> None:
        self.folder = Path(folder or os.environ.get("LADDER_CACHE_DIR") or _default_folder())

    def get(self, key: object) -> Arrays | None:
        try:
            with self._path(key).open("rb") as file, np.load(file) as entry:
                return dict(entry)
        except Exception:  # the archive's checksums turn any damage into one of many kinds of error
            return None

    def put(self, key: object, arrays: Arrays) -> None:
        with suppress(OSError):
            self.write(key, arrays)

    def write(self, key: object, arrays: Arrays) -> None:
        """`put` for an entry that the caller cannot do without."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with written_aside(self._path(key)) as aside, aside.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    def entries(self) -> list[Path]:
        return [*self.folder.glob(f"*{SUFFIX}"), *self.folder.glob(".ladder-*.partial")]

    def _path(self, key: object) -> Path:
        return self.folder / (hashlib.sha256(repr((self._versions, key)).encode()).hexdigest()[:40] + SUFFIX)

    @cached_property
    def _versions(self) -> object:
        return REVISION, av.__version__, av.library_versions, np.__version__


def _default_folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("ladder")


@dataclass(frozen=True)
class CacheSummary:
    folder: Path
    entries: int
    bytes: int


def cache(action: Literal["info", "clear"] = "info", *, cache_dir: StrPath | None = None) -> CacheSummary:
    """What the cache holds. "clear" also deletes it, and leaves any other file in the folder alone."""
    if action not in ("info", "clear"):
        raise InputError(f"unknown cache action {action!r}; choose from info, clear")
    store = Cache(cache_dir)
    sizes = []
    for entry in store.entries():
        try:
            sizes.append(entry.stat().st_size)
            if action == "clear":
                entry.unlink()
        except FileNotFoundError:
            continue  # another run shares the folder
        except OSError as error:
            raise LadderError(f"{entry}: {error.strerror}") from error
    return CacheSummary(store.folder, len(sizes), sum(sizes))
