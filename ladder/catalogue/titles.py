"""Finds the titles among files, folders and lists."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ladder.catalogue.lists import is_list, listed_paths
from ladder.catalogue.records import RECORD
from ladder.errors import InputError
from ladder.files import StrPath

_VIDEO_ENDINGS = """264 265 3g2 3gp asf av1 avi divx dv f4v flv h264 h265 hevc ivf m2t m2ts m2v m4v mjpeg mkv mov mp4
    mpeg mpg mts mxf nut obu ogv qt rm rmvb ts vob webm wmv wtv y4m"""
VIDEO_SUFFIXES = frozenset(f".{ending}" for ending in _VIDEO_ENDINGS.split())
MADE_BY_LADDER = frozenset({RECORD, ".ladder-files.json", ".ladder-unfinished"})


class Title(NamedTuple):
    name: str
    """The file's name as it was found, which for a link is not its target's."""
    source: str
    size: int = 0
    stamp: str = ""
    """Changes whenever the file does."""
    problem: str | None = None


class Finder:
    """Each file is one title, however many times and by whatever links it is named."""

    def __init__(self) -> None:
        self.passed_over: list[str] = []
        """Files in the folders that do not end like a video."""
        self._seen: set[str] = set()

    def find(self, inputs: Sequence[StrPath]) -> list[Title]:
        titles = [title for given in inputs for title in self._given(os.fspath(given))]
        if not titles:
            raise InputError(f"no video was found in {', '.join(map(str, inputs))}" if inputs else "name a video")
        if all(title.problem for title in titles):
            raise InputError(titles[0].problem)
        return titles

    def _given(self, name: str) -> Iterator[Title]:
        if not is_list(name):
            yield from self._file_or_folder(name)
            return
        try:
            for path, place in listed_paths(name):
                yield from self._file_or_folder(path, f" ({place})")
        except InputError as error:
            yield _refused(name, str(error))

    def _file_or_folder(self, name: str, place: str = "") -> Iterator[Title]:
        try:
            found, real = os.stat(name), os.path.realpath(name)  # noqa: PTH116 (Path takes "" for ".")
            if real in self._seen:
                return
            self._seen.add(real)
            if stat.S_ISDIR(found.st_mode):
                yield from self._folder(Path(name))
            elif printable(real) != real:
                yield _refused(name, f"{name}: this path is not valid UTF-8; rename the file or its folder")
            else:
                stamp = f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
                yield Title(printable(Path(name).name), real, found.st_size, stamp)
        except (OSError, ValueError) as error:
            cause = "only local files are read" if "://" in name else getattr(error, "strerror", str(error)).lower()
            yield _refused(name, f"{name}: {cause}{place}")

    def _folder(self, folder: Path) -> Iterator[Title]:
        for path in sorted(folder.iterdir()):
            if path.name.startswith("."):
                continue
            if path.is_dir():
                if not any(os.path.lexists(path / mark) for mark in MADE_BY_LADDER):
                    yield from self._file_or_folder(str(path))
            elif path.suffix.lower() in VIDEO_SUFFIXES:
                yield from self._file_or_folder(str(path))
            else:
                self.passed_over.append(printable(str(path)))


def printable(text: str) -> str:
    """Bytes of a file name that are not UTF-8 become escapes."""
    return text.encode(errors="backslashreplace").decode()


def _refused(name: str, problem: str) -> Title:
    return Title(printable(Path(name).name or name), printable(str(Path(name).absolute())), problem=printable(problem))
