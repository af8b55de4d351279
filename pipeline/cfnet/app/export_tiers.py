"""A recording's turns and predictions as tiers, for ELAN and Praat."""

from collections.abc import Iterable

from ..base.sessions import Session, Turn
from ..base.words import Chunk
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
from ..inference.recordings import Prediction

FORMAT_VERSION = 1


def tiers_of(sessions: list[Session], predictions: dict[str, Prediction]) -> TieredFile:
    """Lay out the sessions of one recording, on its own clock."""
    tiers, lanes = [], [(each, lane) for each in sessions for lane in _lanes(each.turns)]
    for number, (session, turns) in enumerate(lanes):
        earlier = sum(each.speaker == session.speaker for each, _ in lanes[:number])
        suffix = f"@{session.speaker}{f' {earlier + 1}' if earlier else ''}" if len(lanes) > 1 else ""
        for name, spans in _spans(turns, predictions).items():
            tiers.append(Tier(name + suffix, laid_out(spans), participant=session.speaker))
    theirs = {(turn.start, turn.end) for each in sessions[1:] for turn in each.turns}
    others = [cue for cue in sessions[0].others if not any(a <= cue["start"] < b for a, b in theirs)]
    if others:
        tiers.insert(1, Tier(OTHERS_TIER, laid_out(_chunks(others))))
    file = TieredFile(tiers)
    file.properties = {
        EXPORT_FORMAT: str(FORMAT_VERSION),
        SHOWS_A_MODEL: "yes",
        MODELS_MARKS: file.models_marks,
    }
    return file


def spoken_in(prediction: Prediction) -> list[Chunk]:
    """Give the timed phrases, or else one that holds all the clip's words."""
    words, media = prediction.transcript, prediction.media
    if words.text and not words.chunks:
        return [Chunk(start=media.start, end=media.end, text=words.text)]
    return words.chunks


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


def _spans(
    turns: list[Turn], predictions: dict[str, Prediction]
) -> dict[str, list[tuple[float, float, str]]]:
    own = [predictions[turn.clip_id] for turn in turns if turn.clip_id]
    rows = [each.row for each in own if each.row["probability"] is not None]
    texts = {each.media.clip_id: each.transcript.text for each in own}
    label = "A/H (synthetic model)" if any(row["synthetic_model"] for row in rows) else "A/H"
    return {
        TURNS_TIER: [
            (turn.start, turn.end, texts.get(turn.clip_id or "", turn.text) or "sounding") for turn in turns
        ],
        "transcript": _chunks(chunk for each in own for chunk in spoken_in(each)),
        "words": _chunks(word for each in own for word in each.transcript.words),
        "predictions": [
            (row["start"], row["end"], f"{label if row['prediction'] else 'no A/H'} {row['probability']:.2f}")
            for row in rows
        ],
        MODELS_TIER: [(each["start"], each["end"], label) for row in rows for each in row["segments"]],
        "probability": [
            (each["start"], each["end"], f"{each['probability']:.2f}")
            for row in rows
            for each in row["timeline"]
        ],
        CODERS_TIER: [],
        COVERED_TIER: [],
    }


def _chunks(chunks: Iterable[Chunk]) -> list[tuple[float, float, str]]:
    return [(each["start"], each["end"], each["text"] or "sounding") for each in chunks]
