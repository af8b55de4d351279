"""Predictions as files for spreadsheets, ELAN, Praat and a browser."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..base.errors import say
from ..base.files import atomic, private_folder, write_bytes
from ..base.paths import relative_url
from ..base.sessions import Session, Turn
from ..base.tables import Row
from ..base.words import Chunk
from ..corpus.judgements import key_of
from ..extractors.hesitancy import Hedges
from ..formats.csv_export import write_csv
from ..formats.numbers import beside_threshold
from ..formats.praat import write_textgrid
from ..formats.tiers import MODELS_TIER
from ..inference.participants import Scored, write_participants
from ..inference.recordings import SYNTHETIC_NOTE, Prediction
from ..media.probe import probe
from ..runtime.progress import progress
from .export_folder import RECORDING_SUFFIXES, REVIEW_PAGE, SERIES, SHEET_SUFFIX, ExportFolder
from .export_tiers import Spans, chunks_spans, tiers_of, turns_spans, write_linked_eaf
from .page.answers import answer_of
from .page.content import Shown, write_page
lazy from .contact_sheet import contact_sheet

NESTED = ("timeline", "pieces", "face_attention", "voice_attention", "fusion_weights")
SUMS_SHOWN = ("ah_turns", "expected_ah_turns", "episodes", "ah_share")


def export(
    predictions: list[Prediction], sessions: list[Session], out: ExportFolder, hedges: Hedges, secret: str
) -> None:
    folder, rows = out.folder, [each.row for each in predictions]
    by_id = {each.media.clip_id: each for each in predictions}
    out.check()
    private_folder(folder)
    try:
        _write_tables(folder, rows)
        timelines = {row["clip_id"]: row["timeline"] for row in rows}
        markers = {key: each.markers for key, each in by_id.items()}
        scored = Scored(dict(zip(by_id, rows, strict=True)), timelines, markers)
        participants = write_participants(folder, sessions, scored)
        for stem, own in out.by_recording(sessions).items():
            _export_recording(own, by_id, folder, stem)
        study = {
            "secret": secret,
            "showsModel": True,
            "coders": [],
            "note": SYNTHETIC_NOTE if rows[0]["synthetic_model"] else None,
            "sums": [{name: row[name] for name in ("speaker", *SUMS_SHOWN)} for row in participants],
        }
        clips = {key: _shown(by_id[key], out) for key in progress(by_id, len(by_id), "contact sheets")}
        write_page(folder / REVIEW_PAGE, out, sessions, clips, hedges, study)
    finally:
        out.record_written()
    say(f"Open {folder / REVIEW_PAGE} in a browser, or the .eaf files beside it in ELAN.")


def _export_recording(sessions: list[Session], by_id: dict[str, Prediction], folder: Path, stem: str) -> None:
    own = [by_id[key] for each in sessions for key in each.clip_ids]
    if all(each.row["probability"] is None for each in own):
        return
    eaf, textgrid = (folder / (stem + suffix) for suffix in RECORDING_SUFFIXES)
    tiers = tiers_of(sessions, partial(_spans, by_id))
    write_linked_eaf(eaf, tiers, [each.media for each in own])
    with atomic(textgrid) as partial_file:
        write_textgrid(partial_file, tiers, probe(own[0].media.file).duration)


def _spans(predictions: dict[str, Prediction], turns: Sequence[Turn]) -> dict[str, Spans]:
    own = [predictions[turn.clip_id] for turn in turns if turn.clip_id]
    rows = [each.row for each in own if each.row["probability"] is not None]
    texts = {each.media.clip_id: each.transcript.text for each in own}
    label = "A/H (synthetic model)" if any(row["synthetic_model"] for row in rows) else "A/H"
    verdicts = []
    for row in rows:
        probability, _ = beside_threshold(row["probability"], row["threshold"])
        verdicts.append(
            (row["start"], row["end"], f"{label if row['prediction'] else 'no A/H'} {probability}")
        )
    seconds = [each for row in rows for each in row["timeline"]]
    return turns_spans(replace(turn, text=texts.get(turn.clip_id or "", turn.text)) for turn in turns) | {
        "transcript": chunks_spans(chunk for each in own for chunk in _spoken_in(each)),
        "words": chunks_spans(word for each in own for word in each.transcript.words),
        "predictions": verdicts,
        MODELS_TIER: [(each["start"], each["end"], label) for row in rows for each in row["segments"]],
        "probability": [(each["start"], each["end"], f"{each['probability']:.2f}") for each in seconds],
    }


def _spoken_in(prediction: Prediction) -> list[Chunk]:
    """Give the timed phrases, or else one that holds all the clip's words."""
    words, media = prediction.transcript, prediction.media
    if words.text and not words.chunks:
        return [Chunk(start=media.start, end=media.end, text=words.text)]
    return words.chunks


def _write_tables(folder: Path, rows: list[Row]) -> None:
    flat = [row.copy() for row in rows]
    for row in flat:
        row.update({f"fusion_{name}": weight for name, weight in row["fusion_weights"].items()})
    columns = dict.fromkeys(name for row in flat for name in row if name not in NESTED)
    write_csv(folder / "predictions.csv", list(columns), flat)
    for name in SERIES:
        series = [each | _whose(row) for row in rows for each in row[name]]
        write_csv(folder / f"{name}.csv", ["clip_id", "start", "end", "probability", "speaker"], series)
    attention = []
    for row in rows:
        for stream in ("face", "voice"):
            for step in row[f"{stream}_attention"]:
                attention.append(step | _whose(row) | {"stream": stream})
    write_csv(folder / "attention.csv", ["clip_id", "stream", "time", "weight", "speaker"], attention)


def _whose(row: Row) -> Row:
    return {"clip_id": row["clip_id"], "speaker": row["speaker"]}


def _shown(prediction: Prediction, out: ExportFolder) -> Shown:
    """Write a clip's contact sheet, and give what the review page shows of it."""
    media, more = prediction.media, answer_of(prediction.row)
    if prediction.crops and prediction.row["probability"] is not None:
        sheet = out.folder / (out.clip_stems[media.clip_id] + SHEET_SUFFIX)
        write_bytes(sheet, contact_sheet(media, prediction.crops))
        more["sheet"] = relative_url(sheet, out.folder)
    return Shown(media, prediction.transcript, key_of(prediction.row["speaker"], media), more)
