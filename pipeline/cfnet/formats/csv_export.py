"""Writing CSV files for people to open in a spreadsheet, where text must stay text."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..base.files import write_text

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: Path, columns: Sequence[str], rows: Sequence[dict[str, Any]]) -> None:
    write_text(path, "\ufeff" + csv_text(columns, rows))  # that mark is what makes Excel read UTF-8


def csv_text(columns: Sequence[str], rows: Sequence[dict[str, Any]], line_end: str = "\r\n") -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator=line_end)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return " ".join(
            f"{item['start']:.2f}-{item['end']:.2f}" if isinstance(item, dict) else str(item)
            for item in value
        )
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return f"'{value}"
    return round(value, 6) if isinstance(value, float) else value
