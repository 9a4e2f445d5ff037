"""Reads small tables as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Sequence

from ladder.documents import Document, read_text
from ladder.errors import InputError, suggestion
from ladder.files import StrPath

LARGEST_CSV_BYTES = 1024**2
DELIMITERS = ",;\t|"
MOST_LINES_ABOVE_HEADER = 50
# 1.500 and 1,500 are each 1500 in some countries and 1.5 in others.
AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}(?!\d)")


def read_csv(path: StrPath, what: str, key: str, columns: Sequence[str]) -> Document:
    """The document holds the rows under `key`, each without its empty cells. The first of `columns` must be there."""
    lines = io.StringIO(read_text(path, LARGEST_CSV_BYTES, what), newline=None).readlines()
    document = Document(str(path), {key: []})
    try:
        above, delimiter = _find_header(lines, columns[0], f"{path}: {what}")
        reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True)
        header = _header(next(reader), columns, f"{path}, line {above + 1}")
        for cells in reader:
            if not "".join(cells).strip() or cells[0].startswith("# "):
                continue
            document.lines[where := (key, len(document.values[key]))] = above + reader.line_num
            document.values[key].append(_row(header, cells, delimiter, document.place(where)))
    except csv.Error as error:
        raise InputError(f"{path}: not valid CSV: {error}") from error
    return document


def _find_header(lines: Sequence[str], column: str, subject: str) -> tuple[int, str]:
    for number, line in enumerate(lines[:MOST_LINES_ABOVE_HEADER]):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            if column in map(_column_name, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))):
                return number, delimiter
    raise InputError(f"{subject} in CSV needs a header line with the column `{column}`; YAML needs the suffix .yaml")


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lower())


def _header(cells: Sequence[str], columns: Sequence[str], place: str) -> list[str]:
    """Other columns are ignored, unless one of them may be meant for a column that is missing."""
    names = list(map(_column_name, cells))
    missing, other = set(columns) - set(names), [name[:80] for name in names if name and name not in columns]
    if missing and other:
        raise InputError(f"{place}: unknown column {other[0]!r}; remove or rename it: {suggestion(other[0], missing)}")
    for name in columns:
        if names.count(name) > 1:
            raise InputError(f"{place}: the column {name} is given twice")
    return [name if name in columns else "" for name in names]


def _row(header: Sequence[str], cells: Sequence[str], delimiter: str, place: str) -> dict[str, str]:
    if any(cell.strip() for cell in cells[len(header) :]):
        raise InputError(f"{place}: this row has more cells than the header")
    row = {name: cell.strip() for name, cell in zip(header, cells, strict=False) if name and cell.strip()}
    for name, cell in row.items():
        if AMBIGUOUS.match(cell) and ("," in cell or delimiter == ";"):
            raise InputError(f"{place}: {name}: {cell[:80]} could be thousands or a fraction; write 1500 or 1.5")
    return {name: re.sub(r"^(\d+),(\d+)", r"\1.\2", cell) for name, cell in row.items()}
