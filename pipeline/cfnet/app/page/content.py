"""A page's content: each recording with its turns and its transcript."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...base.files import digest_of, write_text
from ...base.sessions import Session, Turn
from ...base.tables import Media, Row, Transcript
from ...base.words import Chunk
from ...corpus.judgements import span_of
from ...evaluation.report import render
from ...extractors.hesitancy import Hedges
from ...formats.saved_codes import COLUMNS, FORMAT, FORMAT_VERSION
from ..export_folder import ExportFolder
from .playback import playbacks

TEMPLATES = Path(__file__).with_name("templates")
LIBRARIES = ("wavesurfer.min.js", "regions.min.js")


@dataclass(frozen=True)
class Shown:
    """What a page shows of a clip."""

    media: Media
    transcript: Transcript
    key: str  # that its codes are kept under
    more: Row = field(default_factory=dict)  # the model's answer, or who is to code it


def write_page(
    path: Path,
    out: ExportFolder,
    sessions: list[Session],
    clips: dict[str, Shown],
    hedges: Hedges,
    study: Row,
) -> None:
    """Write a page. `study` says what it is for, and its `secret` keeps its codes apart from other pages'."""
    parts = [part for session in sessions for part in _by_voice(session, clips)]
    played = playbacks([[clips[key].media for key in part.clip_ids] for part in parts], out)
    recordings = [
        _recording(part, clips, hedges, study["secret"]) | each
        for part, each in zip(parts, played, strict=True)
    ]
    file = {"columns": COLUMNS, "format": FORMAT, "version": FORMAT_VERSION}
    study = study | {"recordings": recordings, "file": file}
    libraries = [(TEMPLATES / "vendor" / name).read_text("utf-8") for name in LIBRARIES]
    write_text(path, render(TEMPLATES, "page.html", study=study, libraries=libraries))


def _by_voice(session: Session, clips: dict[str, Shown]) -> list[Session]:
    """Part a session whose clips have their voices in different places, since a player has only one."""
    if session.is_interview:
        return [session]
    turns = defaultdict(list)
    for turn in session.turns:
        media = clips[str(turn.clip_id)].media
        turns[media.audio_path, media.track, media.channel].append(turn)
    return [replace(session, turns=own) for own in turns.values()]


def _recording(session: Session, clips: dict[str, Shown], hedges: Hedges, secret: str) -> Row:
    first = clips[session.clip_ids[0]]
    is_timed = session.turns[-1].end > 0 and (session.is_interview or bool(first.media.path))
    languages = (clips[key].transcript.language for key in session.clip_ids)
    language = next(filter(None, languages), None)
    turns = []
    for turn in session.turns:
        shown = clips.get(turn.clip_id or "")
        own_language = (shown and shown.transcript.language) or language
        start, end = span_of(turn)
        lines = [_line(each, hedges.runs(each["text"], own_language)) for each in _phrases(turn, shown)]
        turns.append({"start": start, "end": end, "lines": lines})
        if shown:
            context = None if is_timed and session.is_interview else shown.transcript.context
            by_whisper = shown.transcript.origin == "whisper"
            turns[-1] |= {
                "key": None if shown.media.failure else shown.key,
                "context": context,
                "byWhisper": by_whisper,
            } | shown.more
    return {
        "id": digest_of(secret, first.key, span_of(session.turns[0]), first.media.digest, session.name)[:12],
        "speaker": session.speaker,
        "path": session.name,
        "isInterview": session.is_interview,
        "isTimed": is_timed,
        "start": 0,
        "end": max([turn.end for turn in session.turns] + [each["end"] for each in session.others]),
        "failure": first.media.failure and f"{session.name} {first.media.failure}",
        "turns": turns,
        "others": [_line(each, [each["text"]]) for each in session.others] if is_timed else [],
    }


def _phrases(turn: Turn, shown: Shown | None) -> list[Chunk]:
    if shown and shown.transcript.chunks:
        return shown.transcript.chunks
    return [Chunk(start=turn.start, end=turn.end, text=shown.transcript.text if shown else turn.text)]


def _line(chunk: Chunk, runs: object) -> list[object]:
    return [round(chunk["start"], 3), round(chunk["end"], 3), runs]
