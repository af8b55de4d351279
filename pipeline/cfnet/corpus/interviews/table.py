"""The layout of interviews.csv or interviews.xlsx: a row for each participant in a recording."""

import re
from dataclasses import replace
from pathlib import Path

from ...base.errors import UserError
from ...base.params import CodesParams
from ...formats.transcripts.cues import Cue
from ...formats.transcripts.reading import read_cues
from .. import clips_table
from ..clip import Clip, Interview
from ..code_files import CodeFiles
from ..rows import (
    NamedRow,
    as_on_disk,
    files_in,
    named_rows,
    only_table,
    own_columns,
    posix,
    text_in,
    values_in,
)
from .codes import holds_codes, read_codes

TABLE_NAMES = ("interviews.csv", "interviews.xlsx")
PARSERS = {
    name: clips_table.PARSERS[name]
    for name in ("start", "end", "region", "audio", "language", "split", "prompt")
}
COLUMNS = {"speaker", "path", "turns", "participant", "codes", *PARSERS}
KEY_COLUMNS = {"speaker", "path", "turns", "participant", "codes"}
ALSO_NAMED = {"transcript": "turns"}


def find(folder: Path) -> Path | None:
    return only_table(folder, TABLE_NAMES)


def read(table: Path, problems: list[str], codes: CodesParams) -> list[Clip]:
    """Give a clip for each row, which is all of its recording and holds its `interview`."""
    clips: dict[tuple[str, str], Clip] = {}
    coded = CodeFiles(table.parent)
    for where, row in named_rows(table, COLUMNS, KEY_COLUMNS, ("path", "turns"), problems, ALSO_NAMED):
        try:
            clip = _clip(row, coded, where, codes, problems)
        except UserError as error:
            problems.append(f"{where}: {error}")
            continue
        if (first := clips.setdefault((clip.clip_id, clip.speaker), clip)) is not clip:
            problems.append(f"{where}: this repeats {first.where}; remove one")
    return coded.share_out(list(clips.values()), problems)


def _clip(row: NamedRow, coded: CodeFiles, where: str, codes: CodesParams, problems: list[str]) -> Clip:
    folder = coded.folder
    values = values_in(row, PARSERS, folder, where, problems)
    typed = text_in(row, "path")
    path = as_on_disk(folder, posix(typed)) if typed else None
    turns = files_in(text_in(row, "turns"), folder, "turns")
    if not (path or turns):
        raise UserError("path and turns are both empty; fill one, or remove the row")
    name = path or posix(text_in(row, "turns").split(";")[0].strip())
    speaker = text_in(row, "speaker")
    stem = Path(path).stem if path else None
    interview = Interview(
        name=name,
        cues=read_turns(turns, stem, codes),
        participant=re.sub(r"^'(?=[@=+-])", "", text_in(row, "participant")),  # as spreadsheets need it typed
        codes=read_codes(coded.own_files(text_in(row, "codes")), stem, [speaker, name], codes),
    )
    clip = Clip(
        where=where,
        clip_id=f"{name}#{speaker}"
        + "".join(f"@{values[key]:g}" for key in ("start", "end") if key in values),
        speaker=speaker,
        folder=folder,
        path=path,
        typed=True,
        interview=interview,
        extra=own_columns(row, COLUMNS, taken=clips_table.COLUMNS),
        **values,
    )
    problems.extend(f"{where}: {fault}" for fault in clips_table.faults(clip))
    return clip


def read_turns(files: list[Path], recording: str | None, codes: CodesParams) -> list[Cue]:
    """Read an interview's transcripts. Of several, one that names nobody in particular is one person's."""
    by_file = {file: read_cues(file, recording, lambda tier: holds_codes(tier, codes)) for file in files}
    if len(files) <= 1:
        return [cue for cues in by_file.values() for cue in cues]
    if untimed := [file for file, cues in by_file.items() if any(cue.end is None for cue in cues)]:
        raise UserError(
            f"{untimed[0]} has no ends of turns, so it cannot be joined with others. Name it alone"
        )
    names = {file: {cue.speaker for cue in cues} for file, cues in by_file.items()}
    joined: list[Cue] = []
    for file, cues in by_file.items():
        shared = any(names[file] & each for other, each in names.items() if other != file)
        if shared and len(names[file]) > 1:
            raise UserError(f"{file} has the same speakers as another of these transcripts. Name one of them")
        is_a_person = shared or names[file] == {None}
        joined += [replace(cue, speaker=file.stem) if is_a_person else cue for cue in cues]
    return joined
