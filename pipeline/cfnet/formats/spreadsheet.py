"""Reading a CSV or Excel file, as people save them, into numbered rows of text below a header."""

import csv
import datetime
import io
import re
import unicodedata
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path

lazy import openpyxl

from ..base.errors import UserError
from .text_files import read_text

Rows = list[tuple[int, list[str]]]
SEPARATORS = ",;\t|"
HEADER_WITHIN_ROWS = 50
# How R, Excel and pandas write an empty cell. In text, case counts, since "Na" and "Nan" are words.
NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null"}
NO_TEXT = {"NA", "N/A", "n/a", "#N/A", "<NA>", "nan", "NaN", "null", "NULL"}


def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lower())


def read_spreadsheet(path: Path, columns: Collection[str]) -> tuple[list[str], Rows]:
    """Read the header and the non-empty rows below it, numbered as a spreadsheet shows them.

    The header is the first row that names two of `columns`, or else the first of the widest.
    """
    if path.suffix.lower() == ".xlsx":
        sheets = list(_sheets(path))
    else:
        text = read_text(path, f'Save it as "CSV UTF-8", or as {path.stem}.xlsx')
        sheets = [_csv_rows(text, _separator(text, columns), path)]
    for rows in sheets:
        for index, row in enumerate(rows[:HEADER_WITHIN_ROWS]):
            if _count_known(row, columns) >= 2:
                header, *body = ([_clean(cell) for cell in each] for each in rows[index:])
                numbered = enumerate(body, start=index + 2)
                return header, [
                    (number, cells) for number, cells in numbered if any(cells) and cells != header
                ]
    tops = [row for rows in sheets for row in rows[:HEADER_WITHIN_ROWS]]
    return list(map(_clean, max(tops, key=lambda row: sum(map(bool, row)), default=[]))), []


def _clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip().strip("\u200b\ufeff")


def _count_known(row: list[str], columns: Collection[str]) -> int:
    return len({column_name(cell) for cell in row}.intersection(columns))


def _separator(text: str, columns: Collection[str]) -> str:
    """Choose the separator that brings out most of the known columns in one line."""
    lines = [line.replace('"', "") for line in text.splitlines()[:HEADER_WITHIN_ROWS]]

    def fit(separator: str) -> tuple[int, int]:
        cells = [line.split(separator) for line in lines]
        return max(((_count_known(each, columns), len(each)) for each in cells), default=(0, 0))

    return max(SEPARATORS, key=fit)


def _csv_rows(text: str, separator: str, path: Path) -> list[list[str]]:
    csv.field_size_limit(2**31 - 1)
    # Strict, because an unclosed quote would otherwise swallow the rows below it.
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        rows.extend(reader)
    except csv.Error as error:
        raise UserError(
            f"{path} row {len(rows) + 1}: a quotation mark is out of place ({error}). "
            'Put the whole cell in quotes and double those inside it: """No,"" she said".'
        ) from None
    return rows


def _sheets(path: Path) -> Iterator[list[list[str]]]:
    try:
        workbook = openpyxl.load_workbook(path, data_only=True)
    except zipfile.BadZipFile, KeyError:
        raise UserError(f"{path} is not an Excel workbook. Save it again as .xlsx.") from None
    for sheet in workbook.worksheets:
        yield [[_shown(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows()]


def _shown(value: object, number_format: str) -> str:
    """Write an Excel value as its cell shows it."""
    if isinstance(value, datetime.time) and "s" not in number_format.lower():
        # Excel takes a typed 1:30 for hours and minutes. This form is refused as a time.
        return f"{value:%H:%M} (hours and minutes?)"
    if isinstance(value, datetime.timedelta):
        return str(value.total_seconds())
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        return str(int(value)).zfill(len(number_format) if set(number_format) == {"0"} else 0)
    return "" if value is None else str(value)
