"""Predictions as files for spreadsheets, ELAN, Praat and a browser."""

import json
import re
from collections import Counter
from pathlib import Path

from ..base.errors import UserError, listed, say
from ..base.files import atomic, digest_of, file_digest, private_folder, write_json, write_text
from ..base.paths import relative_url
from ..base.tables import Chunk, Row
from ..evaluation.report import render
from ..formats.csv_export import write_csv
from ..formats.elan import write_eaf
from ..formats.praat import write_textgrid
from ..formats.tiers import Tiers, tier
from ..inference.recordings import SYNTHETIC_NOTE, Prediction
from ..model.decision import THRESHOLD

TEMPLATES = Path(__file__).with_name("templates")
WRITTEN = ".written.json"
SERIES = ("timeline", "segments", "pieces")
NESTED = ("timeline", "pieces", "face_attention", "voice_attention", "fusion_weights")
SHARED_FILES = ("predictions.csv", *(f"{name}.csv" for name in SERIES), "attention.csv", "review.html")
CLIP_SUFFIXES = (".eaf", ".TextGrid", ".preview.mp4")


def file_stems(clip_ids: list[str]) -> list[str]:
    """Name the clips' files: safe on every system, and distinct even where case is ignored."""
    names = (re.sub(r"\.[A-Za-z]\w{1,3}(?=@|$)", "", clip_id.rpartition("/")[2]) for clip_id in clip_ids)
    stems = [re.sub(r"[^\w@.-]+", "_", name).strip(".-")[-60:] or "clip" for name in names]
    uses = Counter(map(str.lower, stems))
    return [
        stem if uses[stem.lower()] == 1 else f"{stem}-{digest_of(clip_id)[:8]}"
        for stem, clip_id in zip(stems, clip_ids, strict=True)
    ]


def check_folder(folder: Path, clip_ids: list[str]) -> None:
    """Refuse to replace anything but an untouched earlier export, since people annotate in these files."""
    if folder.is_file():
        raise UserError(f"--out {folder} is a file. Name a folder.")
    written = _written(folder)
    edited = [
        name
        for name in _names(clip_ids)
        if (folder / name).exists() and written.get(name) != file_digest(folder / name)
    ]
    if edited:
        raise UserError(
            listed(f"{folder} holds your own or edited files. Move them, or choose another --out:", edited)
        )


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
            render(TEMPLATES, "review.html", clips=clips, note=note, threshold=THRESHOLD),
        )
    finally:
        digests = {name: file_digest(folder / name) for name in _names(clip_ids) if (folder / name).exists()}
        write_json(folder / WRITTEN, _written(folder) | digests)
    say(f"Open {folder / 'review.html'} in a browser, or the .eaf files beside it in ELAN.")


def _names(clip_ids: list[str]) -> list[str]:
    return [*SHARED_FILES, *(stem + suffix for stem in file_stems(clip_ids) for suffix in CLIP_SUFFIXES)]


def _written(folder: Path) -> dict[str, str]:
    return dict(json.loads((folder / WRITTEN).read_bytes())) if (folder / WRITTEN).is_file() else {}


def _write_tables(folder: Path, rows: list[Row]) -> None:
    flat = [
        row | {f"fusion_{name}": weight for name, weight in row["fusion_weights"].items()} for row in rows
    ]
    columns = dict.fromkeys(name for row in flat for name in row if name not in NESTED)
    write_csv(folder / "predictions.csv", list(columns), flat)
    for name in SERIES:
        series = [each | {"clip_id": row["clip_id"]} for row in rows for each in row[name]]
        write_csv(folder / f"{name}.csv", ["clip_id", "start", "end", "probability"], series)
    attention = []
    for row in rows:
        for stream in ("face", "voice"):
            attention += [
                each | {"clip_id": row["clip_id"], "stream": stream} for each in row[f"{stream}_attention"]
            ]
    write_csv(folder / "attention.csv", ["clip_id", "stream", "time", "weight"], attention)


def _export_clip(prediction: Prediction, folder: Path, stem: str) -> Row:
    """Write the clip's own files, and return what the review page shows of it."""
    from ..media.preview import plays_in_browser, write_preview

    shown = prediction.row | {
        "words": _spoken(prediction),
        "origin": prediction.transcript.origin,
        "source": None,
        "offset": 0,
    }
    if prediction.row["probability"] is None or not prediction.media.path:
        return shown
    eaf, textgrid, preview = (folder / (stem + suffix) for suffix in CLIP_SUFFIXES)
    tiers = _tiers(prediction)
    with atomic(eaf) as partial:
        write_eaf(partial, tiers, prediction.media.file)
    with atomic(textgrid) as partial:
        write_textgrid(partial, tiers, prediction.media.end)
    if plays_in_browser(prediction.media.file):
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
