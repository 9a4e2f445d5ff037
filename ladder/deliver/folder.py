"""The output folder: whose files are in it, and how finished ones get there."""

import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import av
from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from ladder.errors import InputError, LadderError
from ladder.files import StrPath, check_output, digest_of, write_text
from ladder.reporting.pages import REPORT, is_page

WORK = ".ladder-unfinished"
LEDGER = ".ladder-files.json"
LOCK = ".ladder-lock"
STREAM = "stream"
HLS_MANIFEST, DASH_MANIFEST = "master.m3u8", "manifest.mpd"
STREAM_SUFFIXES = (".mp4", ".m4s", ".m3u8")


def delivered_names(count: int) -> list[str]:
    return ["delivered.json", *(f"delivered-{number}.json" for number in range(2, count + 1))]


class OutputFolder:
    """A file counts as ladder's own if the ledger lists its name with the digest that it has now."""

    def __init__(self, path: StrPath, force: bool) -> None:
        if not os.fspath(path):
            raise InputError("the output folder's name is empty")
        self.path = Path(os.path.realpath(path))
        self.work = self.path / WORK
        """Holds finished chunks from one run to the next."""
        self.staging = self.work / "output"
        self._force = force
        self._inputs: Sequence[StrPath] = ()
        self._ledger: dict[str, list[str]] = {}
        self._check_folder(self.work)

    @contextmanager
    def claimed(self, inputs: Sequence[StrPath]) -> Iterator[None]:
        """Keeps other runs out, and turns a failure to write into one line."""
        self._inputs = inputs
        for path in inputs:
            if Path(path).resolve().is_relative_to(self.work):
                raise InputError(f"{path}: this input is in a folder that the run clears; move it out of {WORK}")
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path / LOCK, timeout=0):
                self._ledger = self._read_ledger()
                shutil.rmtree(self.staging, ignore_errors=True)
                self.staging.mkdir(parents=True)
                try:
                    yield
                except InputError:
                    shutil.rmtree(self.staging, ignore_errors=True)
                    with suppress(OSError):
                        self.work.rmdir()  # unless it holds finished chunks
                    raise
        except Timeout as error:
            raise LadderError(f"{self.path}: another run is writing to this folder") from error
        except OSError as error:
            shutil.rmtree(self.staging, ignore_errors=True)  # gives a full disk some room back
            raise LadderError(f"{self.path}: cannot write: {error.strerror}; any finished chunks are kept") from error
        except av.FFmpegError as error:
            raise LadderError(f"{self.path}: FFmpeg could not put the rungs into files: {error.strerror}") from error

    def check_free(self, files: Iterable[str], track_folders: Iterable[str] = ()) -> None:
        """Refuse to go on if writing these files, or segments in these folders, would cost the user a file."""
        paths = [self.path / name for name in files]
        folders = [self.path / name for name in track_folders]
        for folder in {*folders, *(path.parent for path in paths)}:
            self._check_folder(folder)
        paths += [path for folder in folders for path in folder.glob("*") if path.suffix in STREAM_SUFFIXES]
        for path in paths:
            check_output(path, self._inputs, self._is_ours, self._force)

    def publish(self, indexes: Sequence[str]) -> None:
        """Move the staged files into place. `indexes`, which say that the rest is whole, go last and in this order."""
        staged = {self._name(path, self.staging): digest_of(path) for path in self.staging.rglob("*") if path.is_file()}
        self.check_free(staged)
        stale = self._stale(staged)
        self._write_ledger({name: [*self._ledger.get(name, ()), digest] for name, digest in staged.items()})
        for path in (*(self.path / name for name in reversed(indexes)), *stale):
            path.unlink(missing_ok=True)
        for name in (*sorted(staged.keys() - set(indexes)), *indexes):
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.staging / name).replace(self.path / name)
        for folder in {path.parent for path in stale}:
            if not any(folder.iterdir()):
                folder.rmdir()
        self._ledger = {name: digests for name, digests in self._ledger.items() if (self.path / name).exists()}
        self._write_ledger({name: [digest] for name, digest in staged.items()})
        shutil.rmtree(self.work)

    def _stale(self, staged: Collection[str]) -> list[Path]:
        """What is left of an earlier record or stream that this one replaces. Earlier MP4 files stay."""
        paths = list(self.path.glob("delivered-*.json"))
        if HLS_MANIFEST in staged or DASH_MANIFEST in staged:
            paths += [self.path / HLS_MANIFEST, self.path / DASH_MANIFEST, *(self.path / STREAM).glob("*/*/*")]
        inputs = {Path(path).resolve() for path in self._inputs}
        return [
            path
            for path in paths
            if self._name(path, self.path) not in staged and path.is_file() and path not in inputs
            if self._is_ours(path)
        ]

    def _is_ours(self, path: Path) -> bool:
        digests = self._ledger.get(self._name(path, self.path))
        is_report = path.name == REPORT and is_page(path)  # `report` and `batch` write one too
        return is_report or (digests is not None and digest_of(path) in digests)

    def _read_ledger(self) -> dict[str, list[str]]:
        try:
            return TypeAdapter(dict[str, list[str]]).validate_json((self.path / LEDGER).read_bytes())
        except (FileNotFoundError, ValidationError):
            return {}

    def _write_ledger(self, entries: dict[str, list[str]]) -> None:
        self._ledger |= entries
        write_text(self.path / LEDGER, json.dumps(self._ledger))

    @staticmethod
    def _check_folder(folder: Path) -> None:
        for part in (folder, *folder.parents):
            if os.path.lexists(part) and not os.path.isdir(part):  # noqa: PTH112 (Path.is_dir raises on some names)
                raise InputError(f"{part}: the output needs a folder here, but this is a file")

    @staticmethod
    def _name(path: Path, root: Path) -> str:
        return path.relative_to(root).as_posix()
