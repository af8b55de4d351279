"""Predictions as files for spreadsheets, ELAN, Praat and a browser."""

from pathlib import Path

from ..base.errors import say
from ..base.files import atomic, private_folder, write_bytes, write_text
from ..base.paths import relative_url
from ..base.tables import Row
from ..base.words import Chunk
from ..evaluation.report import render
from ..formats.csv_export import write_csv
from ..formats.elan import write_eaf
from ..formats.praat import write_textgrid
from ..formats.tiers import Tiers, tier
from ..inference.recordings import SYNTHETIC_NOTE, Prediction
from .export_folder import CLIP_SUFFIXES, SERIES, check_folder, file_stems, record_written

TEMPLATES = Path(__file__).with_name("templates")
NESTED = ("timeline", "pieces", "face_attention", "voice_attention", "fusion_weights")


def export(predictions: list[Prediction], folder: Path) -> None:
    rows = [each.row for each in predictions]
    clip_ids = [row["clip_id"] for row in rows]
    check_folder(folder, clip_ids)
    private_folder(folder)
    try:
        _write_tables(folder, rows)
        clips = [
            _export_clip(each, folder, stem)
            for each, stem in zip(predictions, file_stems(clip_ids), strict=True)
        ]
        note = SYNTHETIC_NOTE if rows[0]["synthetic_model"] else None
        write_text(
            folder / "review.html",
            render(TEMPLATES, "review.html", clips=clips, note=note),
        )
    finally:
        record_written(folder, clip_ids)
    say(f"Open {folder / 'review.html'} in a browser, or the .eaf files beside it in ELAN.")


def _write_tables(folder: Path, rows: list[Row]) -> None:
    flat = [row.copy() for row in rows]
    for row in flat:
        row.update({f"fusion_{name}": weight for name, weight in row["fusion_weights"].items()})
    columns = dict.fromkeys(name for row in flat for name in row if name not in NESTED)
    write_csv(folder / "predictions.csv", list(columns), flat)
    for name in SERIES:
        series = [each | {"clip_id": row["clip_id"]} for row in rows for each in row[name]]
        write_csv(folder / f"{name}.csv", ["clip_id", "start", "end", "probability"], series)
    attention = []
    for row in rows:
        for stream in ("face", "voice"):
            for step in row[f"{stream}_attention"]:
                attention.append(step | {"clip_id": row["clip_id"], "stream": stream})
    write_csv(folder / "attention.csv", ["clip_id", "stream", "time", "weight"], attention)


def _export_clip(prediction: Prediction, folder: Path, stem: str) -> Row:
    """Write the clip's own files, and return what the review page shows of it."""
    from ..media.preview import plays_in_browser, write_preview
    from .contact_sheet import contact_sheet

    shown = prediction.row | {
        "words": _spoken(prediction),
        "origin": prediction.transcript.origin,
        "sheet": None,
        "source": None,
        "offset": 0,
    }
    if prediction.row["probability"] is None or not prediction.media.path:
        return shown
    eaf, textgrid, preview, sheet = (folder / (stem + suffix) for suffix in CLIP_SUFFIXES)
    tiers = _tiers(prediction)
    with atomic(eaf) as partial:
        write_eaf(partial, tiers, prediction.media.files)
    with atomic(textgrid) as partial:
        write_textgrid(partial, tiers, prediction.media.end)
    if prediction.crops:
        write_bytes(sheet, contact_sheet(prediction.media, prediction.crops))
        shown["sheet"] = relative_url(sheet, folder)
    if plays_in_browser(prediction.media):
        return shown | {"source": relative_url(prediction.media.file, folder)}
    with atomic(preview) as partial:
        write_preview(partial, prediction.media)
    return shown | {"source": relative_url(preview, folder), "offset": prediction.media.start}


def _spoken(prediction: Prediction) -> list[Chunk]:
    """Give the timed chunks, or else one that holds all the clip's words."""
    words, media = prediction.transcript, prediction.media
    if words.text and not words.chunks:
        return [Chunk(start=media.start, end=media.end, text=words.text)]
    return words.chunks


def _tiers(prediction: Prediction) -> Tiers:
    """Lay a prediction out in tiers, on the recording's own clock."""
    row = prediction.row
    label = "A/H (synthetic model)" if row["synthetic_model"] else "A/H"
    return {
        "segments": tier((each["start"], each["end"], label) for each in row["segments"]),
        "probability": tier(
            (each["start"], each["end"], f"{each['probability']:.2f}") for each in row["timeline"]
        ),
        "transcript": tier((each["start"], each["end"], each["text"]) for each in _spoken(prediction)),
    }
