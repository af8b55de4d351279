"""Prediction from Python, and what the command line shares with it."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

lazy from pandas import DataFrame

from ..base.errors import say
from ..base.paths import MODEL, from_study
from ..base.tables import Row
from .inputs import Options, gather_clips, secret_of
from .interviews import in_turns, own_params
from .study.matching import note_mismatch
lazy from ..extractors.hesitancy import Hedges
lazy from ..inference.recordings import predict_clips
lazy from ..model.saved import SavedModel
lazy from .export import export
lazy from .export_folder import ExportFolder

PathLike = str | os.PathLike[str]
COLUMN_TYPES = {
    "probability": float,
    "prediction": "Int8",
    "label": "Int8",
    "fold": "Int64",
    "episodes": "Int64",
    "ah_share": float,
}


def predict(
    paths: PathLike | Iterable[PathLike],
    model: PathLike | None = None,
    *,
    speaker: str | None = None,
    transcript: str | None = None,
    prompt: str | int | None = None,
    language: str | None = None,
    region: str | Sequence[float] | None = None,
    audio: PathLike | None = None,
    turns: PathLike | None = None,
    participant: str | None = None,
    out: PathLike | None = None,
) -> DataFrame:
    """Give a row for each clip or turn of the recordings, folders or tables in `paths`.

    `model` defaults to the study's own. A clip that cannot be read has no probability, and its
    `problem` says why. `out` names a folder for the CSV, ELAN, Praat and review files.
    """
    files = [paths] if isinstance(paths, str | os.PathLike) else paths
    box = region if region is None or isinstance(region, str) else " ".join(f"{each:f}" for each in region)
    options = Options(*map(_text, (speaker, transcript, prompt, language, box, audio, turns, participant)))
    rows = predict_rows(
        [Path(file) for file in files], options, Path(model) if model else None, Path(out) if out else None
    )
    return DataFrame(rows).astype(COLUMN_TYPES)


def predict_rows(paths: list[Path], options: Options, model: Path | None, out: Path | None) -> list[Row]:
    clips = gather_clips(paths, options)  # a mistake in them is told before torch has loaded
    note_mismatch()
    if out:
        ExportFolder(out, clips).check()
    saved, params = SavedModel.load(model.expanduser() if model else from_study(MODEL)), own_params()
    rules, whisper = saved.extraction.turns or params.turns, saved.extraction.backbones["transcribe"]
    clips, cut = in_turns(clips, saved.extraction, rules, params.codes, whisper)
    folder = out and ExportFolder(out, clips)
    if folder:
        folder.check()
    predictions, sessions = predict_clips(clips, cut, saved)
    if folder:
        export(
            predictions, sessions, folder, Hedges(saved.extraction.added_words), secret_of(paths, "review")
        )
    rows = [prediction.row for prediction in predictions]
    for row in rows:
        if row["probability"] is None:
            say(f"not predicted: {row['clip_id']} {row['problem']}")
    return rows


def _text(value: object) -> str | None:
    return None if value is None else str(value)
