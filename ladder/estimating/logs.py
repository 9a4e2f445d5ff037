"""Reads each frame's luma error from the logs that ffmpeg and encoders write."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from ladder.documents import read_text
from ladder.errors import InputError
from ladder.files import StrPath

Format = Literal["vstats", "psnr filter", "x265 CSV", "CSV"]
Measure = Literal["psnr", "mse"]
Row = tuple[int, dict[str, str]]
"""A line's number, and its fields by name."""

LARGEST_LOG_BYTES = 256 * 1024**2  # x265 writes about 300 a frame, so this is 4 hours at 60 frames a second
LINES_BEFORE_HEADER = 50
LOWEST_PSNR = 5  # dB; less comes only from an encoder that measured nothing, as x264 does when lossless
LUMA_COLUMNS: dict[str, Measure] = {
    spelling.format(measure): measure
    for spelling in ("{}y", "y{}", "{}luma", "luma{}", "{}")
    for measure in ("psnr", "mse")
}
"""Best first, as `_key` spells them."""
FRAME_COLUMNS = ("frame", "n", "framenum", "framenumber", "frameno", "frameindex", "index")


class ErrorLog(NamedTuple):
    format: Format
    measure: Measure
    values: list[float]
    """In the order in which the frames are shown."""


def read_log(path: StrPath) -> ErrorLog:
    lines = enumerate(read_text(path, LARGEST_LOG_BYTES, "a log").splitlines(), 1)
    try:
        log = _parse((number, line) for number, line in lines if line.strip(' \t,;"'))
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error
    if not log.values:
        raise InputError(f"{path}: the log lists no frames")
    return log


def _parse(lines: Iterator[tuple[int, str]]) -> ErrorLog:
    for number, line in islice(lines, LINES_BEFORE_HEADER):
        if "f_size=" in line:
            return _vstats(_pairs((number, line), lines, r"(\w+)= *(\S+)"))
        if re.match(r"\s*n:\d+ mse_avg:", line):
            return _psnr_filter(_pairs((number, line), lines, r"(\w+):(\S+)"))
        for delimiter in () if line.startswith("psnr_log_version") else "\t;,":
            names = [_key(cell) for cell in _cells(line, delimiter)]
            if "elapsedtime" in names:
                raise ValueError("this is x265's summary; add csv-log-level=1 and psnr=1 for a row per frame")
            if "encodeorder" in names:
                return _x265(_table(names, lines, delimiter))
            if column := next((name for name in LUMA_COLUMNS if name in names), None):
                return _plain(_table(names, lines, delimiter), column)
    raise ValueError(
        "not a vstats file, a stats file of the psnr filter, x265's CSV, or a CSV with a psnr or mse heading"
    )


def _key(heading: str) -> str:
    """One spelling for `Y PSNR`, `y_psnr` and `Y-PSNR (dB)`."""
    return re.sub(r"[\W_]|db\W*$", "", heading.lower())


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _pairs(first: tuple[int, str], rest: Iterator[tuple[int, str]], pattern: str) -> Iterator[Row]:
    yield first[0], dict(re.findall(pattern, first[1]))
    for number, line in rest:
        yield number, dict(re.findall(pattern, line))


def _table(names: Sequence[str], lines: Iterator[tuple[int, str]], delimiter: str) -> Iterator[Row]:
    width = max(column for column, name in enumerate(names, 1) if name)
    for number, line in lines:
        cells = _cells(line, delimiter)
        if line.startswith("#") or [_key(cell) for cell in cells[:2]] == names[:2]:
            continue
        if _key(cells[0]) in ("summary", "total", "average", "mean"):
            return
        if any(cells[width:]) and "encodeorder" not in names:  # x265 writes more cells than headings
            raise ValueError(f"line {number} has more cells than the heading; write numbers with a decimal point")
        yield number, dict(zip(names, cells, strict=False))


def _vstats(rows: Iterator[Row]) -> ErrorLog:
    shown: list[float] = []
    anchor: list[float] = []
    streams = set()
    for row in rows:
        number, fields = row
        streams.add((fields.get("out"), fields.get("st")))
        if len(streams) > 1:
            raise ValueError(f"line {number} is of a second output; give each rung its own ffmpeg command and log")
        if "PSNR" not in fields and not anchor:
            raise ValueError(
                "this vstats file has no PSNR, which needs -flags +psnr, and ffmpeg 7.1 for x264; "
                "the psnr filter's stats_file works for any encoder"
            )
        # Rows come in coding order: a frame that others refer to is coded before the B-frames that precede it.
        if fields.get("type") == "B":
            shown.append(_figure(row, "PSNR", "psnr"))
        else:
            shown += anchor
            anchor = [_figure(row, "PSNR", "psnr")]
    return ErrorLog("vstats", "psnr", shown + anchor)


def _psnr_filter(rows: Iterator[Row]) -> ErrorLog:
    """Its PSNR holds at any bit depth, and keeps more digits than its MSE."""
    return ErrorLog("psnr filter", "psnr", _in_order(rows, "psnr_y", "psnr"))


def _x265(rows: Iterator[Row]) -> ErrorLog:
    frames: list[tuple[int, float, float]] = []
    period = 0
    for row in rows:
        number, fields = row
        if "ypsnr" not in fields and not frames:
            raise ValueError("x265 wrote no Y PSNR column; it needs psnr=1, and a log-level of info or more")
        if _number(row, "encodeorder") != len(frames):
            raise ValueError(f"line {number} is out of order; x265 appends to an old CSV, so delete it before a run")
        place = _number(row, "poc")
        period += place == 0  # the picture order count starts again at each IDR frame
        frames.append((period, place, _figure(row, "ypsnr", "psnr")))
    return ErrorLog("x265 CSV", "psnr", [psnr for *_, psnr in sorted(frames)])


def _plain(rows: Iterator[Row], column: str) -> ErrorLog:
    measure = LUMA_COLUMNS[column]
    return ErrorLog("CSV", measure, _in_order(rows, column, measure))


def _in_order(rows: Iterator[Row], column: str, measure: Measure) -> list[float]:
    """A column's figures, sorted by frame number if the rows have one."""
    figures: dict[float, float] = {}
    for row in rows:
        number, fields = row
        counter = next((name for name in FRAME_COLUMNS if name in fields), None)
        frame = _number(row, counter) if counter else number
        if frame in figures:
            raise ValueError(f"line {number} lists frame {frame:g} a second time; a log holds one encode")
        figures[frame] = _figure(row, column, measure)
    return [figures[frame] for frame in sorted(figures)]


def _figure(row: Row, name: str, measure: Measure) -> float:
    value = _number(row, name)
    if not is_possible(value, measure):
        raise ValueError(f"line {row[0]}: {value:g} is not a possible {measure.upper()}")
    return value


def is_possible(value: float, measure: Measure) -> bool:
    return value >= LOWEST_PSNR if measure == "psnr" else 0 <= value < math.inf


def _number(row: Row, name: str) -> float:
    number, fields = row
    if not (text := fields.get(name)):
        raise ValueError(f"line {number} has no {name}")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) and "psnr" not in name:
        raise ValueError(f"line {number}: the comma in {text} may mark decimals or thousands; use a point or nothing")
    try:
        return float(text.lower().removesuffix("db").replace(",", "."))
    except ValueError:
        raise ValueError(f"line {number}: {name} is {text[:40]!r}, which is not a number") from None
