"""Prediction from Python, and what the command line shares with it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..base.errors import say
from ..base.machine import anchored

if TYPE_CHECKING:
    from pandas import DataFrame

PathLike = str | os.PathLike[str]
STUDY_MODEL = "models/cfnet"


def predict(
    paths: PathLike | Iterable[PathLike],
    model: PathLike | None = None,
    *,
    speaker: str | None = None,
    transcript: str | None = None,
    prompt: str | int | None = None,
    out: PathLike | None = None,
) -> "DataFrame":
    """A row for each clip of the recordings, folders or tables in `paths`.

    `model` defaults to the study's own. A clip that cannot be read has no probability, and its
    `problem` says why. `out` names a folder for the CSV, ELAN, Praat and review files.
    """
    from pandas import DataFrame

    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    texts = (None if each is None else str(each) for each in (speaker, transcript, prompt))
    rows = predict_rows(
        [Path(path) for path in paths], Path(model) if model else None, Path(out) if out else None, *texts
    )
    return DataFrame(rows).astype(
        {"probability": float, "prediction": "Int8", "label": "Int8", "fold": "Int64"}
    )


def predict_rows(
    paths: list[Path], model: Path | None, out: Path | None, *texts: str | None
) -> list[dict[str, Any]]:
    """`texts` are the speaker, the transcript and the prompt."""
    from .export import check_folder, export
    from .inputs import gather_clips
    from .prediction import predict_clips

    clips = gather_clips([path.expanduser() for path in paths], *texts)
    if out:
        check_folder(out, [clip.clip_id for clip in clips])
    predictions = predict_clips(clips, model.expanduser() if model else anchored(STUDY_MODEL))
    if out:
        export(predictions, out)
    for row in (each.row for each in predictions if each.row["probability"] is None):
        say(f"not predicted: {row['clip_id']} {row['problem']}")
    return [each.row for each in predictions]
