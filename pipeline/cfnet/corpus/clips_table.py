"""The layout of a user's own corpus: a folder of recordings, described by clips.csv or clips.xlsx."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ..base.errors import UserError
from ..base.languages import language_code
from ..base.params import CodesParams
from ..formats import numbers
from ..formats.text_files import coders_name
from . import column_values
from .clip import Clip
from .code_files import CodeFiles
from .repeats import CODER, merge_coders
from .rows import NamedRow, as_on_disk, named_rows, only_table, own_columns, posix, text_in, values_in
from .transcript_files import words_in

TABLE_NAMES = ("clips.csv", "clips.xlsx")
PARSERS: dict[str, Callable[[str], Any]] = {
    "start": numbers.seconds,
    "end": numbers.seconds,
    "region": column_values.region,
    "audio": column_values.voice,
    "language": language_code,
    "split": column_values.split,
    "certainty": column_values.certainty,
    "segments": numbers.spans,
    "prompt": column_values.prompt,
}
COLUMNS = {"path", "clip_id", "speaker", "transcript", "context", "label", "codes", *PARSERS}
KEY_COLUMNS = {"speaker", "path", "transcript", "clip_id", "label", "split"}


def find(folder: Path) -> Path | None:
    return only_table(folder, TABLE_NAMES)


def read(table: Path, problems: list[str], codes: CodesParams) -> list[Clip]:
    parsers = PARSERS | {"label": partial(column_values.code, positive=codes.positive)}
    rows, coded = [], CodeFiles(table.parent)
    for where, row in named_rows(table, {*COLUMNS, CODER}, KEY_COLUMNS, ("path", "transcript"), problems):
        values = values_in(row, parsers, table.parent, where, problems)
        clip = _clip(row, values, table.parent, where, problems)
        coder = coders_name(text_in(row, CODER))
        if coder and "label" in values:
            clip.votes = {coder: (clip.label, clip.segments or [])}
        if fault := _codes_fault(text_in(row, "codes"), coded):
            problems.append(f"{where}: {fault}. If the column means something else, rename it")
        rows.append((clip, coder))
    return coded.share_out(merge_coders(rows), problems)


def _codes_fault(cell: str, coded: CodeFiles) -> str | None:
    try:
        others = coded.own_files(cell)
    except UserError as error:
        return str(error)
    return f"{others[0]} was not saved from cfnet's page, as a clip's codes must be" if others else None


def _clip(row: NamedRow, values: dict[str, Any], folder: Path, where: str, problems: list[str]) -> Clip:
    typed, transcript = text_in(row, "path"), text_in(row, "transcript")
    try:
        transcript = words_in(transcript, folder)
    except ValueError as error:
        problems.append(f"{where}: transcript is {transcript!r}; {error}")
    path = posix(typed) if typed else None
    clip = Clip(
        where=where,
        clip_id=text_in(row, "clip_id") or _default_id(path, values, where),
        speaker=text_in(row, "speaker"),
        folder=folder,
        path=path and as_on_disk(folder, path),
        typed=True,
        transcript=transcript,
        context=text_in(row, "context"),
        extra=own_columns(row, COLUMNS),
        **values,
    )
    problems.extend(f"{where}: {fault}" for fault in faults(clip))
    return clip


def _default_id(path: str | None, values: dict[str, Any], where: str) -> str:
    if path is None:
        return where
    if "start" not in values and "end" not in values:
        return path
    end = f"{values['end']:.10g}" if "end" in values else ""
    return f"{path}@{values.get('start', 0):.10g}-{end}"


def faults(clip: Clip) -> list[str]:
    found = []
    if not clip.speaker:
        found.append("speaker is empty; say who is speaking")
    if clip.file is None and not (clip.transcript or clip.interview):
        found.append("path and transcript are both empty; fill one, or remove the row")
    if clip.file is None and any(clip.audio):
        found.append("audio is filled, but path is empty; put the recording in path")
    if clip.end is not None and clip.end <= (clip.start or 0):
        found.append(f"end ({clip.end:g} s) must be after start ({clip.start or 0:g} s)")
    return found
