"""The folder that `predict --out` writes to: its files' names, and keeping what people edit there safe."""

import json
import re
from collections import Counter
from pathlib import Path

from ..base.errors import UserError, listed
from ..base.files import digest_of, file_digest, write_json

WRITTEN = ".written.json"
SERIES = ("timeline", "segments", "pieces")
SHARED_FILES = ("predictions.csv", *(f"{name}.csv" for name in SERIES), "attention.csv", "review.html")
CLIP_SUFFIXES = (".eaf", ".TextGrid", ".preview.mp4", ".faces.jpg")


def file_stems(clip_ids: list[str]) -> list[str]:
    """Name the clips' files: safe on every system, and distinct even where case is ignored."""
    names = (re.sub(r"\.[A-Za-z]\w{1,3}(?=@|$)", "", clip_id.rpartition("/")[2]) for clip_id in clip_ids)
    stems = [re.sub(r"[^\w@.-]+", "_", name).strip(".-")[-60:] or "clip" for name in names]
    uses = Counter(map(str.lower, stems))
    return [
        stem if uses[stem.lower()] == 1 else f"{stem}-{digest_of(clip_id)[:8]}"
        for stem, clip_id in zip(stems, clip_ids, strict=True)
    ]


def check_folder(folder: Path, clip_ids: list[str]) -> None:
    """Refuse to replace anything but an untouched earlier export, since people annotate in these files."""
    if folder.is_file():
        raise UserError(f"--out {folder} is a file. Name a folder.")
    written = _written(folder)
    edited = [
        name
        for name in _names(clip_ids)
        if (folder / name).exists() and written.get(name) != file_digest(folder / name)
    ]
    if edited:
        raise UserError(
            listed(f"{folder} holds your own or edited files. Move them, or choose another --out:", edited)
        )


def record_written(folder: Path, clip_ids: list[str]) -> None:
    """Note the digest of each of these clips' files, by which `check_folder` knows that it is untouched."""
    digests = {name: file_digest(folder / name) for name in _names(clip_ids) if (folder / name).exists()}
    write_json(folder / WRITTEN, _written(folder) | digests)


def _names(clip_ids: list[str]) -> list[str]:
    return [*SHARED_FILES, *(stem + suffix for stem in file_stems(clip_ids) for suffix in CLIP_SUFFIXES)]


def _written(folder: Path) -> dict[str, str]:
    return dict(json.loads((folder / WRITTEN).read_bytes())) if (folder / WRITTEN).is_file() else {}
