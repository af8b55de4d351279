"""Predictions as files for spreadsheets, ELAN, Praat and a browser."""

from collections import defaultdict
from pathlib import Path

from ..base.errors import say
from ..base.files import atomic, private_folder, write_bytes, write_text
from ..base.paths import relative_url
from ..base.sessions import Session
from ..base.tables import Row
from ..evaluation.report import render
from ..formats.csv_export import write_csv
from ..formats.elan import write_eaf
from ..formats.praat import write_textgrid
from ..inference.participants import Scored, write_participants
from ..inference.recordings import SYNTHETIC_NOTE, Prediction
from ..media.probe import probe
from .export_folder import CLIP_SUFFIXES, RECORDING_SUFFIXES, SERIES, ExportFolder
from .export_tiers import spoken_in, tiers_of

TEMPLATES = Path(__file__).with_name("templates")
NESTED = ("timeline", "pieces", "face_attention", "voice_attention", "fusion_weights")


def export(predictions: list[Prediction], sessions: list[Session], out: ExportFolder) -> None:
    folder, rows = out.folder, [each.row for each in predictions]
    by_id = {each.media.clip_id: each for each in predictions}
    out.check()
    private_folder(folder)
    try:
        _write_tables(folder, rows)
        timelines = {row["clip_id"]: row["timeline"] for row in rows}
        markers = {key: each.markers for key, each in by_id.items()}
        write_participants(folder, sessions, Scored(dict(zip(by_id, rows, strict=True)), timelines, markers))
        by_stem = defaultdict(list)
        for session in sessions:
            if stem := out.recording_stems.get(session.clip_ids[0]):
                by_stem[stem].append(session)
        for stem, own in by_stem.items():
            _export_recording(own, by_id, folder, stem)
        clips = [_export_clip(each, folder, out.clip_stems[key]) for key, each in by_id.items()]
        note = SYNTHETIC_NOTE if rows[0]["synthetic_model"] else None
        write_text(folder / "review.html", render(TEMPLATES, "review.html", clips=clips, note=note))
    finally:
        out.record_written()
    say(f"Open {folder / 'review.html'} in a browser, or the .eaf files beside it in ELAN.")


def _export_recording(sessions: list[Session], by_id: dict[str, Prediction], folder: Path, stem: str) -> None:
    own = [by_id[key] for each in sessions for key in each.clip_ids]
    if all(each.row["probability"] is None for each in own):
        return
    eaf, textgrid = (folder / (stem + suffix) for suffix in RECORDING_SUFFIXES)
    tiers = tiers_of(sessions, by_id)
    # ELAN would play a file that starts later out of step.
    files = {file: None for each in own for file in each.media.files[: 1 if each.media.audio_delay else 2]}
    with atomic(eaf) as partial:
        write_eaf(partial, tiers, files)
    with atomic(textgrid) as partial:
        write_textgrid(partial, tiers, probe(own[0].media.file).duration)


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


def _export_clip(prediction: Prediction, folder: Path, stem: str) -> Row:
    """Write the clip's own files, and return what the review page shows of it."""
    from ..media.preview import plays_in_browser, write_preview
    from .contact_sheet import contact_sheet

    shown = prediction.row | {
        "words": spoken_in(prediction),
        "origin": prediction.transcript.origin,
        "sheet": None,
        "source": None,
        "offset": 0,
    }
    if prediction.row["probability"] is None or not prediction.media.path:
        return shown
    preview, sheet = (folder / (stem + suffix) for suffix in CLIP_SUFFIXES)
    if prediction.crops:
        write_bytes(sheet, contact_sheet(prediction.media, prediction.crops))
        shown["sheet"] = relative_url(sheet, folder)
    if plays_in_browser(prediction.media):
        return shown | {"source": relative_url(prediction.media.file, folder)}
    with atomic(preview) as partial:
        write_preview(partial, prediction.media)
    return shown | {"source": relative_url(preview, folder), "offset": prediction.media.start}
