"""Names for pretrained models' folders that give nothing of a machine away, such as its user's name."""

from contextlib import suppress
from pathlib import Path, PurePath, PureWindowsPath

from platformdirs import user_cache_path

from .files import digest_of, write_text
from .machine import cache_folder
from .paths import from_study

PREFIX = "folder:"
COPIES = "backbones"  # in a study, where a folder from another machine is looked for


def private_name(model: str) -> str:
    """Turn an absolute path into `folder:NAME#KEY`, and note on this machine where that lies."""
    if not PurePath(model).is_absolute():
        return model
    key = digest_of(model)[:12]
    for notes in _notes_folders():
        with suppress(OSError):  # one of the two is enough, and a home may be read-only
            if not (notes / key).is_file():
                write_text(notes / key, model)
    return f"{PREFIX}{PureWindowsPath(model).name}#{key}"


def folder_named(model: str) -> Path:
    """Say where a model's folder is, or else where it should be put."""
    if not model.startswith(PREFIX):
        return from_study(model)
    name, _, key = model.removeprefix(PREFIX).rpartition("#")
    notes = [folder / key for folder in _notes_folders()]
    noted = [Path(note.read_text(encoding="utf-8")) for note in notes if key.isalnum() and note.is_file()]
    return next(filter(Path.is_dir, noted), from_study(COPIES) / name)


def _notes_folders() -> list[Path]:
    return [cache_folder() / "folders", user_cache_path("cfnet") / "folders"]
