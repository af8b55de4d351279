"""Which folders of the cache belong to which speaker, so that a speaker can be forgotten.

The record outlives edits to the corpus: a clip whose row is long gone is still found.
"""

from collections.abc import Iterable
from pathlib import Path

from ..base.files import digest_of, private_folder
from ..base.machine import cache_folder


def clip_folder(identity: str) -> Path:
    return cache_folder() / "clips" / identity


def speaker_folder(speaker: str) -> Path:
    return cache_folder() / "speakers" / digest_of(speaker)


def probes_folder() -> Path:
    return cache_folder() / "recordings"


def temporary_folder() -> Path:
    return cache_folder() / "temporary"


def record_owners(owners: Iterable[tuple[str, str]]) -> None:
    """Note each (speaker, clip identity) as an empty file, which needs no lock."""
    private_folder(cache_folder())
    for speaker, identity in owners:
        folder = speaker_folder(speaker)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / identity).touch()


def identities_of(speaker: str) -> set[str]:
    return {marker.name for marker in speaker_folder(speaker).glob("*")}
