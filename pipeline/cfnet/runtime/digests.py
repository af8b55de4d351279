"""The digests that name recordings and clips, and making sure that a file is still the one they name."""

from pathlib import Path
from typing import Any

from ..base.errors import UserError
from ..base.files import digest_of, file_digest, write_text
from ..base.machine import cache_folder
from ..base.tables import Media

Stamp = tuple[int, int]


def stamp_of(path: Path) -> Stamp:
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns


def memos_folder() -> Path:
    return cache_folder() / "recordings"


def memo_of(path: Path, subject: Any) -> Path:
    """Name the file that remembers something of a recording, for as long as its stamp stays the same."""
    return memos_folder() / digest_of(subject, str(path.resolve()), stamp_of(path))


def recording_digest(path: Path) -> str:
    memo = memo_of(path, "digest")
    if not (memo.is_file() and memo.read_text()):
        write_text(memo, file_digest(path))
    return memo.read_text()


def clip_digest(clip: Media) -> str:
    """Digest the bytes that a clip's files hold now, and the part of them that it is."""
    parts: list[Any] = [recording_digest(clip.file), clip.start, clip.end, clip.region]
    if clip.has_chosen_voice:
        parts += [recording_digest(clip.sound_file), clip.track, clip.channel]
    if clip.audio_delay or clip.muted:
        parts += [clip.audio_delay, clip.muted]
    return digest_of(*parts)


def checked_stamps(clip: Media) -> dict[Path, Stamp]:
    """Stamp a clip's files, which must hold what they did when the manifest was made."""
    stamps = {file: stamp_of(file) for file in clip.files}
    if clip_digest(clip) != clip.digest:
        raise _replaced(clip.files)
    return stamps


def require_unchanged(stamps: dict[Path, Stamp]) -> None:
    if changed := [file for file, stamp in stamps.items() if stamp_of(file) != stamp]:
        raise _replaced(changed)


def _replaced(files: list[Path]) -> UserError:
    return UserError(
        f"{' or '.join(map(str, files))} has changed since the manifest was made. Let any copying end, "
        "and run `dvc repro`, or your prediction, again: finished clips are kept."
    )
