"""The layout of interviews.csv or interviews.xlsx: a row for each participant in a recording."""

import glob
import re
from dataclasses import replace
from pathlib import Path

from ...base.errors import UserError
from ...base.params import CodesParams
from ...formats.transcripts.cues import Cue
from ...formats.transcripts.reading import read_cues
from .. import clips_table
from ..clip import Clip, Interview
from ..rows import NamedRow, as_on_disk, named_rows, only_table, own_columns, posix, text_in, values_in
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
    for where, row in named_rows(table, COLUMNS, KEY_COLUMNS, ("path", "turns"), problems, ALSO_NAMED):
        try:
            clip = _clip(row, table.parent, where, codes, problems)
        except UserError as error:
            problems.append(f"{where}: {error}")
            continue
        if (first := clips.setdefault((clip.clip_id, clip.speaker), clip)) is not clip:
            problems.append(f"{where}: this repeats {first.where}; remove one")
    return list(clips.values())


def _clip(row: NamedRow, folder: Path, where: str, codes: CodesParams, problems: list[str]) -> Clip:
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
        codes=read_codes(files_in(text_in(row, "codes"), folder, "codes"), stem, [speaker, name], codes),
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


def files_in(cell: str, folder: Path, column: str) -> list[Path]:
    """Find the files that a cell names between semicolons, each by its path or by a pattern."""
    files = []
    for typed in filter(None, (each.strip().strip('"') for each in cell.split(";"))):
        path = as_on_disk(folder, posix(typed))
        if (folder / path).is_file():
            files.append(folder / path)
            continue
        pattern = path.replace("[", "[[]")
        matches = sorted(folder / each for each in glob.glob(pattern, root_dir=folder))  # noqa: PTH207
        # Word's lock files, and what ELAN saves beside a file, match `p01_*` too.
        matches = [each for each in matches if not re.search(r"^~\$|\.(pfsx|\d{3})$", each.name)]
        if not matches:
            raise UserError(f"{column} names no file {typed!r}; write its path relative to the table")
        files += matches
    return list(dict.fromkeys(files))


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
