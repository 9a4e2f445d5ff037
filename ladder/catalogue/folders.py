"""Gives each title a folder of its own, and the same one in every run."""

import hashlib
import os
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

from ladder.catalogue.records import TitleRecord
from ladder.catalogue.titles import Title

LONGEST_BYTES = 200


class Folders:
    def __init__(self, output: Path, reserved: Iterable[str]) -> None:
        self._output = output
        self._taken = set(map(_folded, reserved))

    def assign(self, title: Title) -> tuple[Path, TitleRecord | None]:
        """The folder that the title already has, with its record, or else the first free one."""
        names = _names(title)
        usual = [next(names), next(names)]
        for name in usual:
            if found := self._owned(name, title):
                return found
        for name in (name for group in (usual, names) for name in group):
            if found := self._owned(name, title):
                return found
            if _folded(name) not in self._taken and _is_free(self._output / name):
                break
        self._taken.add(_folded(name))
        return self._output / name, None

    def _owned(self, name: str, title: Title) -> tuple[Path, TitleRecord] | None:
        record = TitleRecord.read(self._output / name)
        return (self._output / name, record) if record and record.source == title.source else None


def _names(title: Title) -> Iterator[str]:
    """The file's name without its ending, and then that with a mark made from its path."""
    stem = Path(title.name).stem.encode()[:LONGEST_BYTES].decode(errors="ignore")
    stem = "".join(char if char.isprintable() else "_" for char in stem).strip(". ") or "title"
    yield stem
    marked = f"{stem}-{hashlib.sha256(title.source.encode()).hexdigest()[:6]}"
    yield marked
    yield from (f"{marked}-{number}" for number in count(2))


def _folded(name: str) -> str:
    """Some file systems take names that differ only in case, or in how accents are stored, for the same."""
    return unicodedata.normalize("NFC", name).casefold()


def _is_free(folder: Path) -> bool:
    try:
        return all(path.name.startswith(".ladder-") and path.suffix == ".partial" for path in folder.iterdir())
    except OSError:
        return not os.path.lexists(folder)
