"""When each person speaks in a recording whose transcript, if it has one, names nobody."""

from dataclasses import dataclass, field, replace
from typing import Any

from ...base.errors import UserError
from ...base.params import ExtractionParams, TurnsParams
from ...base.spans import Span
from ...base.tables import Media, Row, read_rows
from ...corpus.clip import Clip, Voice
from ...corpus.manifest import Manifest
from ...media.probe import Recording
from ...runtime.extractor import AnyMaker
from ...runtime.runner import run_jobs
from ..speech import Speech
from .diarising import Diarising, require_diariser
from .tracks import Tracks

PARTICIPANT = "participant"


@dataclass(frozen=True)
class People:
    seconds: float
    spans: dict[str, list[Span]]  # by a name such as `voice 1`
    sources: dict[str, Voice] = field(default_factory=dict)  # where each is heard best
    participant: set[str] | None = None


def people_in(rows: list[Clip], params: ExtractionParams, rules: TurnsParams) -> dict[str, People]:
    """Tell people apart by their tracks or channels where those differ, and else by their voices."""
    manifest = Manifest([replace(row, start=None, end=None, region=None) for row in rows], use_video=False)
    manifest.record()
    found, mixed = {}, []
    for row, clip, recording in zip(rows, manifest.media, manifest.recordings, strict=True):
        if not clip.has_audio:
            raise UserError(f"{row.where}: {row.path} has no sound to find turns in. Name a file in `turns`.")
        sources = _sources(row, recording) if rules.people > 1 else {}
        voices = _entry(Tracks(params), row, clip, list(sources.values())) if len(sources) > 1 else []
        spans = _by_name(voices, list(sources))
        if len(spans) > 1 and (PARTICIPANT in spans or not any(row.audio)):
            found[row.clip_id] = People(clip.end, spans, sources, {PARTICIPANT} & spans.keys() or None)
        else:
            mixed.append((row, clip))
    for row, clip in mixed:
        if rules.people == 1:
            (sound,) = _entry(Speech(params), row, clip, None)
            voices = [stretch | {"voice": 0} for stretch in sound["stretches"]]
        else:
            voices = _entry(Diarising(params, require_diariser(row.where)), row, clip, rules.people)
        if not voices:
            raise UserError(f"{row.where}: too little speech is heard in {row.path}. Check it, and `audio`.")
        order = list(dict.fromkeys(each["voice"] for each in voices))
        names = [f"voice {order.index(n) + 1}" if n in order else "" for n in range(rules.people)]
        found[row.clip_id] = People(clip.end, _by_name(voices, names), dict.fromkeys(names, row.audio))
    return found


def _sources(row: Clip, recording: Recording) -> dict[str, Voice]:
    """Name the sounds that may each be one person's."""
    path, track, channel = row.audio
    if path:
        return {PARTICIPANT: row.audio} | ({"others": Voice()} if recording.has_audio else {})
    if channel or not (track or len(recording.channels) > 1):
        count = recording.channels[(track or recording.default_track) - 1]
        sources = {f"channel:{n}": Voice(None, track, n) for n in range(1, count + 1)}
    else:
        sources = {f"track:{n}": Voice(None, n) for n in range(1, len(recording.channels) + 1)}
    return {PARTICIPANT if voice == row.audio else name: voice for name, voice in sources.items()}


def _entry(maker: AnyMaker, row: Clip, clip: Media, given: Any) -> list[Row]:
    job = maker.job(clip, given)
    for why in run_jobs(maker, [job], f"turns ({maker.name})").values():
        raise UserError(f"{row.where}: {row.path} {why}.")
    return read_rows(job.entry)


def _by_name(voices: list[Row], names: list[str]) -> dict[str, list[Span]]:
    spans: dict[str, list[Span]] = {}
    for each in voices:
        spans.setdefault(names[each["voice"]], []).append((each["start"], each["end"]))
    return spans
