"""The cache's record of whose clips it holds, and of which studies use it.

The record outlives edits to the corpus, so a speaker whose rows are long gone can still be forgotten.
It is made of small files named by digests, which need no lock.
"""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ..base.files import digest_of, private_folder, write_text
from ..base.machine import cache_folder
from .cache import IDENTITY_PATTERN


def speaker_folder(speaker: str) -> Path:
    return cache_folder() / "speakers" / digest_of(speaker)


def path_folder(file: Path) -> Path:
    """Name the record of a place where recordings lay, which finds them once they are gone."""
    return cache_folder() / "sources" / digest_of(str(file.resolve()))


def recording_folder(digest: str) -> Path:
    return cache_folder() / "sources" / digest


def record_clips(clips: Iterable[tuple[str, str, dict[Path, str]]]) -> None:
    """Note each clip's speaker and identity, and the digest of each of its files."""
    private_folder(cache_folder())
    of_speaker, of_recording, of_path = defaultdict(set), defaultdict(set), {}
    for speaker, identity, files in clips:
        of_speaker[speaker].add(identity)
        for file, digest in files.items():
            of_speaker[speaker].add(f"recordings/{digest}")
            of_recording[digest].add(identity)
            of_path[file] = digest
    for speaker, names in of_speaker.items():
        _mark(speaker_folder(speaker), names)
    for digest, names in of_recording.items():
        _mark(recording_folder(digest), names)
    for file, digest in of_path.items():
        _mark(path_folder(file), {f"recordings/{digest}"})


def name_folder(name: str) -> Path:
    """Name the record of somebody whom transcripts name, such as an interviewer."""
    return cache_folder() / "names" / digest_of(" ".join(name.casefold().split()))


def record_names(names: dict[str, set[tuple[str, str | None]]]) -> None:
    """Note the interviews in which each name speaks, by each turn's identity and its recording's digest."""
    for name, turns in names.items():
        _mark(
            name_folder(name), {f"recordings/{digest}" if digest else identity for identity, digest in turns}
        )


def record_cut(identity: str, digest: str) -> None:
    """Note a clip of the recording with this digest, which no manifest lists."""
    _mark(recording_folder(digest), {identity})


def _mark(record: Path, names: set[str]) -> None:
    for marker in map(record.joinpath, names):
        if not marker.exists():
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()


def identities_in(record: Path) -> set[str]:
    return {marker.name for marker in record.glob(IDENTITY_PATTERN)}


def recordings_in(record: Path) -> list[Path]:
    """Give the records of the recordings of a speaker or a path."""
    return [recording_folder(marker.name) for marker in record.glob("recordings/*")]


def exchange_split(speaker: str, draw: str, split: str) -> str | None:
    """Note the split that a speaker got in a draw, and give the one that they had before."""
    memo = speaker_folder(speaker) / f"split-{digest_of(draw)}"
    before = memo.read_text() if memo.is_file() else None
    if before != split:
        write_text(memo, split)
    return before


def record_study(study: Path) -> None:
    write_text(_studies_folder() / f"{digest_of(str(study))}.txt", str(study))


def recorded_studies() -> list[Path]:
    return [Path(file.read_text(encoding="utf-8")) for file in _studies_folder().glob("*.txt")]


def _studies_folder() -> Path:
    """Name the folder after the cache's own place, since the studies that use it do not use a copy."""
    cache = private_folder(cache_folder())
    return cache / "studies" / digest_of(str(cache.resolve()))
