"""The file that a page saves for a coder: a row for each turn that they judged. codes_file.js writes it."""

import re
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ..base.errors import UserError
from ..base.spans import Span, joined
from . import numbers
from .span_table import TABLE_SUFFIXES
from .spreadsheet import column_name, read_spreadsheet
from .text_files import coders_name

FORMAT, FORMAT_VERSION = "cfnet_codes", 1
COLUMNS = (
    *("speaker", "path", "start", "end", "label", "segments"),
    *("coder", "saw_model", "coded_at", "key", FORMAT),
)
LABELS = {"yes": 1, "no": 0, "unsure": None}
ESCAPE = re.compile(r"^'(?=[=+\-@])")  # which keeps a spreadsheet from running a cell


class Judgement(NamedTuple):
    file: Path
    speaker: str
    path: str
    key: str  # of the recording and its speaker; or without a recording, of the turn
    span: Span
    coder: str
    saw_model: bool
    coded_at: float  # seconds since 1970
    label: str  # one of LABELS, or empty if it was taken back
    segments: list[Span]

    @property
    def turn(self) -> tuple[str, Span]:
        return self.key, self.span


def is_saved_codes(path: Path) -> bool:
    if path.suffix.lower() not in TABLE_SUFFIXES or not path.is_file():
        return False
    return FORMAT in map(column_name, read_spreadsheet(path, COLUMNS)[0])


def read_saved_codes(files: list[Path]) -> list[Judgement]:
    """Give each coder's last word on each turn, so that older copies of a file do no harm."""
    every = sorted((each for file in files for each in _judgements(file)), key=lambda each: each.coded_at)
    last = {(each.coder, each.saw_model, each.turn): each for each in every}
    return [each for each in last.values() if each.label]


def _judgements(path: Path) -> list[Judgement]:
    header, rows = read_spreadsheet(path, COLUMNS)
    names, found = list(map(column_name, header)), []
    if missing := [name for name in COLUMNS if name not in names]:
        raise UserError(f"{path} has lost its column {missing[0]}. Save it again from the page.")
    for number, row in rows:
        cells = dict.fromkeys(COLUMNS, "") | dict(zip(names, row, strict=False))
        try:
            found.append(_judgement(path, {name: ESCAPE.sub("", cell) for name, cell in cells.items()}))
        except ValueError as error:
            raise UserError(f"{path} row {number}: {error}.") from None
    return found


def _judgement(path: Path, cells: dict[str, str]) -> Judgement:
    def parsed[Value](name: str, parse: Callable[[str], Value]) -> Value:
        try:
            return parse(cells[name])
        except ValueError as error:
            raise ValueError(f"{name} is {cells[name]!r}; {error}") from None

    if not all(cells[name] for name in ("coder", "key", FORMAT)):
        raise ValueError(f"coder, key or {FORMAT} is empty; save the file again from the page")
    if parsed(FORMAT, numbers.number) > FORMAT_VERSION:
        raise ValueError(f"it has format {cells[FORMAT]}, of a later cfnet; install that")
    label, saw_model = cells["label"].lower(), cells["saw_model"].lower()
    if label and label not in LABELS:
        raise ValueError(f"label is {cells['label']!r}; write yes, no or unsure")
    if saw_model not in ("yes", "no"):
        raise ValueError(f"saw_model is {cells['saw_model']!r}; write yes or no")
    return Judgement(
        file=path,
        speaker=cells["speaker"],
        path=cells["path"],
        key=cells["key"].lower(),
        span=(round(parsed("start", numbers.seconds), 3), round(parsed("end", numbers.seconds), 3)),
        coder=coders_name(cells["coder"]),
        saw_model=saw_model == "yes",
        coded_at=parsed("coded_at", datetime.fromisoformat).timestamp(),
        label=label,
        segments=joined(parsed("segments", numbers.spans)) if label == "yes" else [],
    )
