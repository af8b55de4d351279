"""What every layout yields: a clip as its corpus describes it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..base.words import Chunk


class Voice(NamedTuple):
    """Where a speaker's voice is. What is None is the recording's own, or its default."""

    path: str | None = None
    track: int | None = None
    channel: int | None = None


@dataclass
class Clip:
    where: str  # for messages, such as "clips.csv row 7"
    clip_id: str
    speaker: str
    folder: Path
    path: str | None = None
    typed: bool = False  # by a person, who can mend the table; a release is taken as it is
    apart: bool = False  # from data.unlabelled
    speaker_group: str = ""
    start: float | None = None
    end: float | None = None
    region: list[float] | None = None
    audio: Voice = field(default_factory=Voice)
    label: int | None = None
    split: str | None = None
    certainty: float | None = None
    prompt: str | None = None
    segments: list[tuple[float, float]] | None = None
    transcript: str = ""
    language: str | None = None
    chunks: list[Chunk] = field(default_factory=list)
    extra: dict[str, str | None] = field(default_factory=dict)

    @property
    def file(self) -> Path | None:
        return self.folder / self.path if self.path else None

    @property
    def sound_file(self) -> Path | None:
        return self.folder / self.audio.path if self.audio.path else self.file
