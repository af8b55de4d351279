"""The layout of a user's own corpus: a folder of recordings, described by clips.csv or clips.xlsx."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from typing import Any

from ..base.errors import UserError
from ..base.languages import language_code
from ..formats.spreadsheet import column_name, read_spreadsheet
from . import column_values
from .clip import Clip
from .repeats import CODER, merge_coders
from .transcript_files import words_in

TABLE_NAMES = ("clips.csv", "clips.xlsx")
PARSERS: dict[str, Callable[[str], Any]] = {
    "start": column_values.seconds,
    "end": column_values.seconds,
    "region": column_values.region,
    "audio": column_values.voice,
    "language": language_code,
    "label": column_values.label,
    "split": column_values.split,
    "certainty": column_values.certainty,
    "segments": column_values.segments,
    "prompt": column_values.prompt,
}
COLUMNS = {"path", "clip_id", "speaker", "transcript", *PARSERS}
OWN_NAMES = {"speaker_group": "speaker_group_given"}  # the labels table has a column of that name
KEY_COLUMNS = {"speaker", "path", "transcript", "clip_id", "label", "split"}  # these give a header away
NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null"}  # how R, Excel and pandas write an empty cell
# In text, case counts, since "Na" and "Nan" are words.
NO_TEXT = {"NA", "N/A", "n/a", "#N/A", "<NA>", "nan", "NaN", "null", "NULL"}


def find(folder: Path) -> Path | None:
    tables = sorted(path for path in folder.iterdir() if path.name.lower() in TABLE_NAMES)
    if len(tables) > 1:
        names = " and ".join(table.name for table in tables)
        raise UserError(f"{folder} holds both {names}. Keep the one that you mean, and rename the other.")
    return tables[0] if tables else None


def read(table: Path, problems: list[str]) -> list[Clip]:
    header, rows = read_spreadsheet(table, KEY_COLUMNS)
    names = [column_name(cell) if column_name(cell) in (*COLUMNS, CODER) else cell for cell in header]
    _check_header(table, names)
    if not rows:
        raise UserError(f"{table} has no rows below its header. Add one for each clip.")
    clips = []
    for number, row in rows:
        where = f"{table.name} row {number}"
        # The first column may be unnamed: pandas and R write their row index so.
        if stray := [cell for name, cell in zip_longest(names[1:], row[1:]) if cell and not name]:
            problems.append(
                f"{where}: {stray[0]!r} is under no column name. "
                "Name the column, or put quotes around text that holds the separator"
            )
            continue
        named = dict.fromkeys(names, "") | dict(zip(names, row, strict=False))
        named.pop("", None)
        clips.append(_clip(named, table.parent, where, problems))
    return merge_coders(clips)


def _check_header(table: Path, names: list[str]) -> None:
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise UserError(f"{table} has two columns named {twice[0]!r}. Rename or remove one.")
    found = ", ".join(filter(None, names))[:200]
    if not found:
        raise UserError(f"{table} is empty. Start it with a header row, such as `path,speaker,label`.")
    if "speaker" not in names:
        raise UserError(
            f"{table} has no speaker column (it has: {found}). Name the column that says who is speaking "
            "`speaker`, and the others `path` or `transcript`, and `label`."
        )
    if "path" not in names and "transcript" not in names:
        raise UserError(f"{table} has no path or transcript column (it has: {found}). Rename or add one.")


def _clip(row: dict[str, str], folder: Path, where: str, problems: list[str]) -> Clip:
    values = {}
    for name, parse in PARSERS.items():
        if row.get(name, "").lower() not in NO_VALUE:
            try:
                values[name] = parse(row[name])
            except ValueError as error:
                problems.append(f"{where}: {name} is {row[name]!r}; {error}")
    typed, transcript = _text(row, "path"), _text(row, "transcript")
    try:
        transcript = words_in(transcript, folder)
    except ValueError as error:
        problems.append(f"{where}: transcript is {transcript!r}; {error}")
    path = _posix(typed) if typed else None
    if "audio" in values and values["audio"].path:
        values["audio"] = values["audio"]._replace(path=_as_on_disk(folder, _posix(values["audio"].path)))
    clip = Clip(
        where=where,
        clip_id=_text(row, "clip_id") or _default_id(path, values, where),
        speaker=row["speaker"] if row["speaker"] == "NA" else _text(row, "speaker"),  # it may be initials
        folder=folder,
        path=path and _as_on_disk(folder, path),
        typed=True,
        transcript=transcript,
        extra={OWN_NAMES.get(name, name): cell or None for name, cell in row.items() if name not in COLUMNS},
        **values,
    )
    problems.extend(f"{where}: {fault}" for fault in _faults(clip))
    return clip


def _text(row: dict[str, str], name: str) -> str:
    return "" if row.get(name) in NO_TEXT else row.get(name, "")


def _posix(typed: str) -> str:
    return PurePosixPath(typed.replace("\\", "/")).as_posix()


def _as_on_disk(folder: Path, path: str) -> str:
    """Spell a path as its file does. One copied from a Mac has its accents apart from the letters."""
    apart = unicodedata.normalize("NFD", path)
    return apart if not (folder / path).exists() and (folder / apart).exists() else path


def _default_id(path: str | None, values: dict[str, Any], where: str) -> str:
    if path is None:
        return where
    if "start" not in values and "end" not in values:
        return path
    end = f"{values['end']:.10g}" if "end" in values else ""
    return f"{path}@{values.get('start', 0):.10g}-{end}"


def _faults(clip: Clip) -> list[str]:
    faults = []
    if not clip.speaker:
        faults.append("speaker is empty; say who is speaking")
    if clip.file is None and not clip.transcript:
        faults.append("path and transcript are both empty; fill one, or remove the row")
    if clip.file is None and any(clip.audio):
        faults.append("audio is filled, but path is empty; put the recording in path")
    if clip.end is not None and clip.end <= (clip.start or 0):
        faults.append(f"end ({clip.end:g} s) must be after start ({clip.start or 0:g} s)")
    return faults
