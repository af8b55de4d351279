"""The sessions table: one person in one recording, with their turns and what coders made of them.

A row of interviews.csv is a session. So are one speaker's rows of clips.csv that share a recording.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa

from .spans import Span
from .tables import CHUNKS, FLAG, NUMBER, PAIRS, TEXT, Row, read_rows, write_rows
from .words import Chunk


@dataclass(frozen=True)
class Turn:
    start: float  # 0, as is the end, where there are no times
    end: float
    text: str
    clip_id: str | None  # None if it is too short to judge


@dataclass(frozen=True)
class Coding:
    """One coder's work on a session."""

    coder: str
    votes: list[int | None]  # for each turn: 1, 0, or None if it is unsure or was not coded
    marks: list[Span]  # when they saw A/H
    covered: list[Span]  # when they would have marked it
    saw_model: bool = False


@dataclass(frozen=True)
class Session:
    speaker: str
    name: str  # its recording or its transcript, as the table has it
    is_interview: bool
    turns: list[Turn]
    others: list[Chunk] = field(default_factory=list)  # what anybody else says
    codings: list[Coding] = field(default_factory=list)
    columns: dict[str, str | None] = field(default_factory=dict)  # the user's own

    @property
    def clip_ids(self) -> list[str]:
        return [turn.clip_id for turn in self.turns if turn.clip_id]


TURN = pa.struct({"start": NUMBER, "end": NUMBER, "text": TEXT, "clip_id": TEXT})
CODING = pa.struct(
    {"coder": TEXT, "votes": pa.list_(pa.int8()), "marks": PAIRS, "covered": PAIRS, "saw_model": FLAG}
)
SESSIONS = pa.schema(
    {
        "speaker": TEXT,
        "name": TEXT,
        "is_interview": FLAG,
        "turns": pa.list_(TURN),
        "others": CHUNKS,
        "codings": pa.list_(CODING),
        "columns": pa.map_(TEXT, TEXT),
    }
)


def write_sessions(path: Path, sessions: list[Session], **notes: object) -> None:
    rows = (
        vars(each) | {"turns": list(map(vars, each.turns)), "codings": list(map(vars, each.codings))}
        for each in sessions
    )
    write_rows(path, SESSIONS, rows, **notes)


def read_sessions(path: Path) -> list[Session]:
    """Read the table. A manifest from before format 6 has none, and so no sessions."""
    return list(map(_session, read_rows(path))) if path.exists() else []


def _session(row: Row) -> Session:
    codings = [
        Coding(**each | {name: list(map(tuple, each[name])) for name in ("marks", "covered")})
        for each in row["codings"]
    ]
    turns = [Turn(**each) for each in row["turns"]]
    return replace(Session(**row), turns=turns, codings=codings, columns=dict(row["columns"]))
