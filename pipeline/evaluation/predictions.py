"""The predictions table: a row for every clip of the manifest, scored or not."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..base.tables import COUNT, FLAG, LABELS, MEDIA, NUMBER, TEXT, write_rows
from ..corpus.sheets import write_csv
from ..model.decision import THRESHOLD
from .scorer import Scorer

Row = dict[str, Any]
FROM_MEDIA = ("path", "start", "end", "region", "has_video", "has_audio", "digest")
PREDICTIONS = pa.schema(
    [
        *LABELS,
        *(MEDIA.field(name) for name in FROM_MEDIA),
        *pa.schema({"role": TEXT, "fold": COUNT, "probability": NUMBER, "prediction": pa.int8()}),
        *pa.schema({"modalities": TEXT, "problem": TEXT, "synthetic_model": FLAG}),
    ]
)


def prediction_rows(scorer: Scorer, by_seed: dict[str, np.ndarray]) -> list[Row]:
    data, about = scorer.data, scorer.model.about
    clips = {clip.clip_id: clip for clip in scorer.clips}
    fitted, stopping = [set(fit.fitted) for fit in about.fits], [set(fit.stopping) for fit in about.fits]
    rows = []
    for clip_id, media in data.media.items():
        clip, problem, labels = clips.get(clip_id), data.quality[clip_id]["problem"], data.labels[clip_id]
        identity = clip.identity if clip else ""
        fold = scorer.folds.get(identity)
        role = "unlabelled" if labels["label"] is None else "held_out"
        if identity in fitted[fold or 0] or identity in stopping[fold or 0]:
            role = "fitted" if identity in fitted[fold or 0] else "stopping"
        if clip is None and not data.quality[clip_id]["left_out"]:
            problem = f"has none of the model's modalities ({', '.join(about.widths)})"
        probability = float(by_seed[clip_id].mean()) if clip_id in by_seed else None
        # A column of the user's that shares a name with one of ours is kept beside it.
        own = {
            f"{name}_given" if name in PREDICTIONS.names else name: labels[name]
            for name in labels
            if name not in LABELS.names
        }
        rows.append(
            {name: labels[name] for name in LABELS.names}
            | {name: getattr(media, name) for name in FROM_MEDIA}
            | {"role": role, "fold": fold, "probability": probability}
            | {"prediction": None if probability is None else int(probability >= THRESHOLD)}
            | {"modalities": " ".join(clip.modalities) if clip else None, "problem": problem}
            | {"synthetic_model": about.synthetic}
            | own
        )
    return rows


def own_columns(rows: list[Row]) -> list[str]:
    return [name for name in rows[0] if name not in PREDICTIONS.names]


def write_predictions(folder: Path, rows: list[Row]) -> None:
    schema = pa.schema([*PREDICTIONS, *(pa.field(name, TEXT) for name in own_columns(rows))])
    write_rows(folder / "predictions.parquet", schema, rows)
    write_csv(folder / "predictions.csv", schema.names, rows)
