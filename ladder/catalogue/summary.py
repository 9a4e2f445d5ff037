"""Writes what a batch did, as JSON, as CSV and as a page."""

from collections.abc import Iterable
from pathlib import Path

from ladder.catalogue.records import BatchResult, TitleResult
from ladder.files import StrPath, check_output, starts_with, write_text
from ladder.reporting.pages import SIGNATURE, render
from ladder.spreadsheet import csv_text

JSON, CSV, PAGE = "summary.json", "summary.csv", "index.html"
SIGNATURES = {JSON: '{\n "batch_format"', CSV: "title,status,source,folder,", PAGE: SIGNATURE}


def check_summary(output: Path, inputs: Iterable[StrPath], force: bool) -> None:
    for name in SIGNATURES:
        check_output(output / name, inputs, lambda path: starts_with(path, SIGNATURES[path.name]), force)


def remove_summary(output: Path) -> None:
    for name in SIGNATURES:
        (output / name).unlink(missing_ok=True)


def write_summary(output: Path, result: BatchResult) -> None:
    rows = ((row.model_dump() | {"rungs": " ".join(row.rungs), "notes": "; ".join(row.notes)}) for row in result.titles)
    write_text(output / CSV, csv_text([TitleResult.model_fields, *(row.values() for row in rows)]))
    write_text(
        output / PAGE, render("catalogue.html", batch=result, name=output.name, traffic_saved=_traffic_saved(result))
    )
    write_text(output / JSON, result.model_dump_json(indent=1) + "\n")


def _traffic_saved(result: BatchResult) -> float | None:
    own = sum((row.traffic_kbps or 0) * (row.duration_s or 0) for row in result.titles)
    fixed = sum((row.fixed_traffic_kbps or 0) * (row.duration_s or 0) for row in result.titles)
    return 1 - own / fixed if fixed else None
