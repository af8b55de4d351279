"""A recording's turns as tiers, for ELAN and Praat."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ..base.files import atomic
from ..base.sessions import Session, Turn
from ..base.tables import Media
from ..base.words import Chunk
from ..formats.elan import write_eaf
from ..formats.tiers import (
    CODERS_TIER,
    COVERED_TIER,
    EXPORT_FORMAT,
    MODELS_MARKS,
    MODELS_TIER,
    OTHERS_TIER,
    SHOWS_A_MODEL,
    TURNS_TIER,
    Tier,
    TieredFile,
    laid_out,
)

FORMAT_VERSION = 1
Spans = list[tuple[float, float, str]]


def tiers_of(
    sessions: list[Session],
    spans_of: Callable[[Sequence[Turn]], dict[str, Spans]],
    annotator: str | None = None,
) -> TieredFile:
    """Lay out the sessions of one recording, on its own clock, with empty tiers for a coder."""
    tiers, lanes = [], [(each, lane) for each in sessions for lane in _lanes(each.turns)]
    for number, (session, turns) in enumerate(lanes):
        earlier = sum(each.speaker == session.speaker for each, _ in lanes[:number])
        suffix = f"@{session.speaker}{f' {earlier + 1}' if earlier else ''}" if len(lanes) > 1 else ""
        for name, spans in spans_of(turns).items():
            tiers.append(Tier(name + suffix, laid_out(spans), session.speaker))
        tiers += [Tier(name + suffix, [], session.speaker, annotator) for name in (CODERS_TIER, COVERED_TIER)]
    theirs = {(turn.start, turn.end) for each in sessions[1:] for turn in each.turns}
    others = [cue for cue in sessions[0].others if not any(a <= cue["start"] < b for a, b in theirs)]
    if others:
        tiers.insert(1, Tier(OTHERS_TIER, laid_out(chunks_spans(others))))
    file = TieredFile(tiers, {EXPORT_FORMAT: str(FORMAT_VERSION), SHOWS_A_MODEL: "no"})
    if any(tier.kind == MODELS_TIER for tier in tiers):
        file.properties |= {SHOWS_A_MODEL: "yes", MODELS_MARKS: file.models_marks}
    return file


def write_linked_eaf(path: Path, tiers: TieredFile, clips: list[Media]) -> None:
    # ELAN would play a file that starts later out of step.
    files = {file: None for clip in clips for file in clip.files[: 1 if clip.audio_delay else 2]}
    with atomic(path) as partial:
        write_eaf(partial, tiers, files)


def turns_spans(turns: Iterable[Turn]) -> dict[str, Spans]:
    return {TURNS_TIER: [(turn.start, turn.end, turn.text or "sounding") for turn in turns]}


def chunks_spans(chunks: Iterable[Chunk]) -> Spans:
    return [(each["start"], each["end"], each["text"] or "sounding") for each in chunks]


def _lanes(turns: list[Turn]) -> list[list[Turn]]:
    """Part turns so that none overlap, which clips of a table may."""
    lanes: list[list[Turn]] = []
    for turn in turns:
        free = [lane for lane in lanes if lane[-1].end <= turn.start + 1e-3]
        if free:
            free[0].append(turn)
        else:
            lanes.append([turn])
    return lanes
