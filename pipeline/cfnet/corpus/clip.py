"""What every layout yields: a clip as its corpus describes it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..base.spans import Span
from ..base.words import Chunk
from ..formats.saved_codes import Judgement
from ..formats.transcripts.cues import Cue
from .votes import Vote


class Voice(NamedTuple):
    """Where a speaker's voice is. What is None is the recording's own, or its default."""

    path: str | None = None
    track: int | None = None
    channel: int | None = None


@dataclass
class Marked:
    """One coder's marks in one file."""

    file: Path
    coder: str
    person: str | None  # whom they are about, if the file says
    saw_model: bool
    spans: dict[int | None, list[Span]] = field(default_factory=lambda: {1: [], 0: [], None: []})  # by code
    covered: list[Span] | None = None  # besides the marks. None is the whole recording


@dataclass(frozen=True)
class Interview:
    """What a row of interviews.csv says of a recording, before it is cut into turns."""

    name: str  # the recording's path, or else the transcript's
    cues: list[Cue]
    participant: str
    codes: list[Marked]


@dataclass(frozen=True)
class Found:
    """Who speaks when in an interview, as its sound tells."""

    cues: list[Cue]
    participant: set[str] | None = None  # known if they have a track of their own
    by_whisper: bool = False
    warning: str | None = None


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
    context: str = ""
    votes: dict[str, Vote] = field(default_factory=dict)  # by coder
    saved_codes: list[Judgement] = field(default_factory=list)  # all of its table's, in one shared list
    interview: Interview | None = None  # if it is a whole one
    turn_of: str | None = None  # the id of the interview that it was cut from
    muted: list[Span] = field(default_factory=list)  # when somebody else speaks
    by_whisper: bool = False
    warning: str | None = None

    @property
    def file(self) -> Path | None:
        return self.folder / self.path if self.path else None

    @property
    def sound_file(self) -> Path | None:
        return self.folder / self.audio.path if self.audio.path else self.file
