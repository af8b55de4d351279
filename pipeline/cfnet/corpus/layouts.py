"""Recognising a corpus by what its folder holds."""

from pathlib import Path

from ..base.errors import UserError
from . import bah, clips_table
from .clip import Clip

# A layout is a module with `find(folder)` and `read(found, problems)`.
LAYOUTS = (clips_table, bah)
RECORDING_SUFFIXES = frozenset(
    ".3gp .aac .aif .aiff .avi .flac .flv .m2ts .m4a .m4v .mka .mkv .mov .mp3 .mp4 .mpeg .mpg "
    ".mts .oga .ogg .ogv .opus .ts .wav .webm .wma .wmv".split()
)


def read_corpus(folder: Path, problems: list[str]) -> list[Clip] | None:
    """Read the clips of a folder, or give None if it has no known layout. Bad rows go to `problems`."""
    for layout in LAYOUTS:
        if found := layout.find(folder):
            clips: list[Clip] = layout.read(found, problems)
            return clips
    return None


def require_corpus(folder: Path, param: str, problems: list[str]) -> list[Clip]:
    if not folder.is_dir():
        raise UserError(
            f"{param}: {folder} is not a folder. Name the folder that holds clips.csv or a BAH release."
        )
    if (clips := read_corpus(folder, problems)) is not None:
        return clips
    names = [path.relative_to(folder).as_posix() for path in recordings_in(folder)[:2]]
    example = [f"  {name},p0{n + 1},{n}" for n, name in enumerate(names or ["first.mp4", "second.mp4"])]
    raise UserError(
        f"{param}: {folder} holds no clips.csv, clips.xlsx or BAH release. Write a clips.csv there, "
        "with a row for each clip (label 1 means that it shows A/H):\n"
        + "\n".join(["  path,speaker,label", *example])
        + "\nThe manual's page on your own recordings lists the other columns."
    )


def recordings_in(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in RECORDING_SUFFIXES and not path.name.startswith(".") and path.is_file()
    )
