"""Writing CSV files for people to open in a spreadsheet, where text must stay text."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..base.files import atomic

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: Path, columns: Sequence[str], rows: Sequence[dict[str, Any]]) -> None:
    # The byte order mark is what makes Excel read UTF-8.
    with atomic(path) as partial, partial.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return " ".join(
            f"{item['start']:.2f}-{item['end']:.2f}" if isinstance(item, dict) else str(item)
            for item in value
        )
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return f"'{value}"
    return round(value, 6) if isinstance(value, float) else value
