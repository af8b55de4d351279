"""Recognising a corpus by what its folder holds."""

from pathlib import Path

from ..base.errors import UserError
from ..base.params import CodesParams
from ..formats.spreadsheet import column_name, read_spreadsheet
from . import bah, clips_table
from .clip import Clip
from .interviews import table as interviews_table
from .rows import only_table

# A layout is a module with `find(folder)` and `read(found, problems, codes)`.
LAYOUTS = (clips_table, interviews_table, bah)
RECORDING_SUFFIXES = frozenset(
    ".3gp .aac .aif .aiff .avi .flac .flv .m2ts .m4a .m4v .mka .mkv .mov .mp3 .mp4 .mpeg .mpg "
    ".mts .oga .ogg .ogv .opus .ts .wav .webm .wma .wmv".split()
)
PREVIEW_SUFFIX = ".preview.mp4"  # of a copy that was made for a page


def read_corpus(folder: Path, problems: list[str], codes: CodesParams) -> list[Clip] | None:
    """Read the clips of a folder, or give None if it has no known layout. Bad rows go to `problems`."""
    only_table(folder, (*clips_table.TABLE_NAMES, *interviews_table.TABLE_NAMES))
    for layout in LAYOUTS:
        if found := layout.find(folder):
            clips: list[Clip] = layout.read(found, problems, codes)
            return clips
    return None


def read_table(table: Path, problems: list[str], codes: CodesParams) -> list[Clip]:
    """Read a table of any name. It lists interviews if its name or its columns say so."""
    header, _ = read_spreadsheet(table, interviews_table.KEY_COLUMNS | clips_table.KEY_COLUMNS)
    name, columns = table.name.lower(), set(map(column_name, header))
    by_columns = (
        name not in clips_table.TABLE_NAMES and {"turns", "codes"} & columns and "label" not in columns
    )
    layout = interviews_table if name in interviews_table.TABLE_NAMES or by_columns else clips_table
    clips: list[Clip] = layout.read(table, problems, codes)
    return clips


def require_corpus(folder: Path, param: str, problems: list[str], codes: CodesParams) -> list[Clip]:
    if not folder.is_dir():
        raise UserError(
            f"{param}: {folder} is not a folder. Name the folder that holds clips.csv, "
            "interviews.csv or a BAH release."
        )
    if (clips := read_corpus(folder, problems, codes)) is not None:
        return clips
    names = [path.relative_to(folder).as_posix() for path in recordings_in(folder)[:2]]
    example = [f"  {name},p0{n + 1},{n}" for n, name in enumerate(names or ["first.mp4", "second.mp4"])]
    raise UserError(
        f"{param}: {folder} holds no clips.csv, clips.xlsx or BAH release. Write a clips.csv there, "
        "with a row for each clip (label 1 means that it shows A/H):\n"
        + "\n".join(["  path,speaker,label", *example])
        + "\nThe manual's page on your own recordings lists the other columns. For whole interviews, "
        "`cfnet scan` drafts an interviews.csv instead."
    )


def recordings_in(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in RECORDING_SUFFIXES
        and not (path.name.startswith(".") or path.name.endswith(PREVIEW_SUFFIX))
        and path.is_file()
    )
