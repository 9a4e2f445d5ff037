"""Gives each title a folder of its own, and the same one in every run."""

import hashlib
import unicodedata
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path

from ladder.catalogue.records import TitleRecord
from ladder.catalogue.titles import Title

LONGEST_BYTES = 200


class Folders:
    def __init__(self, output: Path, reserved: Iterable[str]) -> None:
        self._output = output
        self._taken = {*map(_folded, reserved), *(_folded(path.name) for path in output.glob("*") if _is_used(path))}

    def assign(self, title: Title) -> tuple[Path, TitleRecord | None]:
        """The folder that the title already has, with its record, or else the first free one."""
        if found := self._owned(_stem(title), title):
            return found
        marked = f"{_stem(title)}-{hashlib.sha256(title.source.encode()).hexdigest()[:6]}"
        for name in chain([marked], (f"{marked}-{number}" for number in count(2))):
            if found := self._owned(name, title):
                return found
            if _folded(name) not in self._taken:
                break
        name = name if _folded(_stem(title)) in self._taken else _stem(title)
        self._taken.add(_folded(name))
        return self._output / name, None

    def _owned(self, name: str, title: Title) -> tuple[Path, TitleRecord] | None:
        record = TitleRecord.read(self._output / name)
        return (self._output / name, record) if record and record.source == title.source else None


def _stem(title: Title) -> str:
    stem = Path(title.name).stem.encode()[:LONGEST_BYTES].decode(errors="ignore")
    return "".join(char if char.isprintable() else "_" for char in stem).strip(". ") or "title"


def _folded(name: str) -> str:
    """Some file systems take names that differ only in case, or in how accents are stored, for the same."""
    return unicodedata.normalize("NFC", name).casefold()


def _is_used(path: Path) -> bool:
    """A folder that a killed run left before it could claim it is free."""
    try:
        return not all(inner.match(".ladder-*.partial") for inner in path.iterdir())
    except OSError:
        return True
