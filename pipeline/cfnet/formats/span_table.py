"""Tables with a row for each stretch of time: turns, or a coder's marks."""

import re
from pathlib import Path
from typing import NamedTuple

from ..base.errors import UserError
from .numbers import seconds
from .spreadsheet import NO_TEXT, column_name, read_spreadsheet
from .text_files import tidy
from .tiers import CODERS_TIER, Mark, Tier, TieredFile

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
NAMES = {  # as DAIC-WOZ, BORIS and ELAN have them, among others
    "start": "start start_time start_(s) begin begin_time onset time timestamp",
    "end": "end end_time end_(s) stop stop_time stop_(s) offset",
    "person": "speaker subject participant name who",
    "value": "text transcript words utterance value label code annotation",
    "tier": "tier behavior behaviour",
    "coder": "coder annotator rater observer",
}


class Stretch(NamedTuple):
    start: float | None
    end: float | None
    person: str
    value: str
    tier: str
    coder: str


def read_span_table(path: Path) -> list[Stretch]:
    header, rows = read_spreadsheet(path, " ".join(NAMES.values()).split())
    names, places = list(map(column_name, header)), {}
    for field, known in NAMES.items():
        if found := [name for name in known.split() if name in names]:
            places[field] = names.index(found[0])
    if len(places) < 2:
        raise UserError(
            f"{path} is no table of turns or marks (it has: {', '.join(filter(None, header))[:200]}). "
            "Name its columns `start` and `end`, in seconds, and `speaker`, `text` or `label`."
        )
    stretches = []
    for number, row in rows:
        where = f"{path} row {number}"
        if any(row[len(header) :]):
            raise UserError(f"{where} has more cells than the header. Put quotes around its text.")
        cells = dict.fromkeys(NAMES, "")
        for field, place in places.items():
            if place < len(row) and row[place] not in NO_TEXT:
                cells[field] = tidy(row[place])
        start, end = (_time(where, field, cells.pop(field)) for field in ("start", "end"))
        if start is None and "start" in places:
            raise UserError(f"{where}: start is empty. Fill it in, or remove the row.")
        stretches.append(Stretch(start, end, **cells))
    return stretches


def _time(where: str, field: str, cell: str) -> float | None:
    try:
        return seconds(re.sub(r"[\[\]()]", "", cell)) if cell else None
    except ValueError as error:
        raise UserError(f"{where}: {field} is {cell!r}; {error}.") from None


def read_marks_table(path: Path) -> TieredFile:
    """Read a table of marks as tiers. Where it names no tier or behaviour, every row is about A/H."""
    tiers: dict[tuple[str, str, str], Tier] = {}
    for start, end, person, value, name, coder in read_span_table(path):
        if start is None or end is None or end < start:
            raise UserError(f"{path} has a mark with no end after its start. Give each row both, in seconds.")
        empty = Tier(name or CODERS_TIER, [], participant=person or None, annotator=coder or None)
        tiers.setdefault((name, person, coder), empty).marks.append(Mark(start, end, value))
    return TieredFile(list(tiers.values()) or [Tier(CODERS_TIER, [])])
