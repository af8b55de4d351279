"""The cache's record of whose clips it holds, and of which studies use it.

The record outlives edits to the corpus, so a speaker whose rows are long gone can still be forgotten.
"""

from collections.abc import Iterable
from pathlib import Path

from ..base.files import digest_of, private_folder, write_text
from ..base.machine import cache_folder


def speaker_folder(speaker: str) -> Path:
    return cache_folder() / "speakers" / digest_of(speaker)


def record_owners(owners: Iterable[tuple[str, str]]) -> None:
    """Note each (speaker, clip identity) as an empty file, which needs no lock."""
    private_folder(cache_folder())
    for speaker, identity in owners:
        folder = speaker_folder(speaker)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / identity).touch()


def identities_of(speaker: str) -> set[str]:
    return {marker.name for marker in speaker_folder(speaker).glob("*")}


def record_study(study: Path) -> None:
    write_text(_studies_folder() / f"{digest_of(str(study))}.txt", str(study))


def recorded_studies() -> list[Path]:
    return [Path(file.read_text(encoding="utf-8")) for file in _studies_folder().glob("*.txt")]


def _studies_folder() -> Path:
    """Name the folder after the cache's own place, since the studies that use it do not use a copy."""
    cache = private_folder(cache_folder())
    return cache / "studies" / digest_of(str(cache.resolve()))
