"""Reads a list of titles: a path on each line, or a table with a column of paths."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from ladder.documents import read_text
from ladder.errors import InputError

STDIN = "-"
LIST_SUFFIXES = (".txt", ".csv", ".tsv", ".list", ".lst")
HEADINGS = ("source", "path", "filepath", "file", "filename", "video", "input")
"""In order of preference."""
LINES_ABOVE_HEADINGS = 10
LARGEST_BYTES = 16 * 1024**2
QUOTES = "\"'“”‘’"  # noqa: RUF001


def is_list(name: str) -> bool:
    path = Path(name)
    if name == STDIN or path.suffix.lower() in LIST_SUFFIXES:
        return not os.path.isdir(name)  # noqa: PTH112 (Path.is_dir raises on some names)
    return not path.suffix and os.access(name, os.R_OK) and path.is_fifo()


def listed_paths(name: str) -> list[tuple[str, str]]:
    """Each path, and its place in the list. A relative one starts at the list's folder, or else at the current one."""
    text = read_text("/dev/stdin" if name == STDIN else name, LARGEST_BYTES, "a list of videos")
    folder = Path(name).parent if name != STDIN and Path(name).is_file() else Path()
    lines = io.StringIO(text, newline=None).readlines()
    try:
        entries = list(_column(lines, folder) or enumerate((line.rstrip("\n") for line in lines), 1))
    except csv.Error as error:
        raise InputError(f"{name}: not a table of paths: {error}") from error
    paths = []
    for number, entry in entries:
        place, bare = f"{name}, line {number}", _bare(entry)
        if found := _existing(entry, folder, place):
            paths.append((found, place))
        elif "\ufffd" in bare and not bare.startswith("#"):
            raise InputError(f"{place}: a character here is not UTF-8; save the file as UTF-8")
        elif bare and not bare.startswith("#"):
            paths.append((bare if "://" in bare else str(folder / bare), place))
    if not any(os.path.lexists(path) for path, _ in paths):
        example = f", such as {paths[0][0]}" if paths else ""
        advice = "a list has a path on each line, or a column headed `path`"
        raise InputError(f"{name}: nothing that this list names exists{example}; {advice}")
    return paths


def _column(lines: Sequence[str], folder: Path) -> Iterator[tuple[int, str]] | None:
    """The cells under the heading, with their line numbers, if there is a heading."""
    for number, line in enumerate(lines[:LINES_ABOVE_HEADINGS], 1):
        if _existing(line.rstrip("\n"), folder, f"line {number}"):
            break
        delimiter = max("\t;,", key=line.count)
        cells = [re.sub(r"[\W_]", "", cell.lower()) for cell in next(csv.reader([line], delimiter=delimiter), [])]
        if not line.startswith("#") and (heading := next((word for word in HEADINGS if word in cells), None)):
            if len(cells) == 1:  # a comma is then part of a name
                return enumerate((line.rstrip("\n") for line in lines[number:]), number + 1)
            rows = csv.reader(lines[number:], delimiter=delimiter, skipinitialspace=True)
            column = cells.index(heading)
            return ((number + rows.line_num, _cell(row, column)) for row in rows)
    return None


def _cell(row: Sequence[str], column: int) -> str:
    """A row that is too short stands for itself, so that it fails by name."""
    return row[column] if column < len(row) else " ".join(row)


def _bare(entry: str) -> str:
    """Without the padding and quotes that spreadsheets and file managers add."""
    text = entry.strip().strip(",;\ufeff\u200b").strip()
    return text[1:-1].replace('""', '"') if len(text) > 1 and text[0] in QUOTES and text[-1] in QUOTES else text


def _existing(entry: str, folder: Path, place: str) -> str | None:
    bare = _bare(entry)
    accents = unicodedata.normalize("NFC", bare), unicodedata.normalize("NFD", bare)
    spellings = entry, bare, *accents, os.path.expanduser(bare), bare.replace("\\", "/")  # noqa: PTH111 (Path raises on ~nobody)
    for spelling in filter(str.strip, dict.fromkeys(spellings)):
        found = [path for path in (folder / spelling, Path(spelling)) if os.path.exists(path)]  # noqa: PTH110
        if len(found) == 2 and not found[0].samefile(found[1]):
            raise InputError(
                f"{place}: {spelling} is both beside the list and in the current folder; give its full path"
            )
        if found:
            return str(found[0])
    return None
