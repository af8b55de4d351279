"""The predictions table: a row for every clip of the manifest, scored or not."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from ..base.languages import ENGLISH
from ..base.tables import COUNT, FLAG, LABELS, MEDIA, NUMBER, TEXT, Row, write_rows
from ..formats.csv_export import write_csv
from ..model.dataset import Example
from ..model.decision import THRESHOLD
from ..model.saved import SavedModel
from .scorer import Scorer

FROM_MEDIA = ("path", "start", "end", "region", "has_video", "has_audio", "digest")
PREDICTIONS = pa.schema(
    [
        *LABELS,
        *(MEDIA.field(name) for name in FROM_MEDIA),
        *pa.schema({"role": TEXT, "fold": COUNT, "probability": NUMBER, "prediction": pa.int8()}),
        *pa.schema({"modalities": TEXT, "language": TEXT, "problem": TEXT, "synthetic_model": FLAG}),
    ]
)


def prediction_rows(scorer: Scorer, by_seed: dict[str, np.ndarray]) -> list[Row]:
    data, model = scorer.data, scorer.model
    clips = {clip.clip_id: clip for clip in scorer.clips}
    rows = []
    for clip_id, media in data.media.items():
        clip, quality, labels = clips.get(clip_id), data.quality[clip_id], data.labels[clip_id]
        identity, problem = clip.identity if clip else "", quality["problem"]
        if clip is None and not quality["left_out"]:
            lacking = f"has none of the model's modalities ({', '.join(model.widths)})"
            problem = f"{lacking}; {problem}" if problem else lacking
        elif clip and (untrained := _untrained_language(clip, model)):
            problem = f"{problem}; {untrained}" if problem else untrained
        probability = float(by_seed[clip_id].mean()) if clip_id in by_seed else None
        row = {name: labels[name] for name in LABELS.names}
        row |= {name: getattr(media, name) for name in FROM_MEDIA}
        row |= {
            "role": model.role_of(identity) or ("unlabelled" if labels["label"] is None else "held_out"),
            "fold": model.fold_of(identity),
            "probability": probability,
            "prediction": None if probability is None else int(probability >= THRESHOLD),
            "modalities": " ".join(clip.modalities) if clip else None,
            "language": data.transcripts[clip_id].language,
            "problem": problem,
            "synthetic_model": model.synthetic,
        }
        for name, value in labels.items():
            if name not in LABELS.names:  # a column of the user's; if it has one of our names, both are kept
                row[f"{name}_given" if name in PREDICTIONS.names else name] = value
        rows.append(row)
    return rows


def _untrained_language(clip: Example, model: SavedModel) -> str | None:
    if not clip.words or clip.language in (model.languages or [ENGLISH]):
        return None
    learned = f"learned from {', '.join(model.languages)}" if model.languages else "does not record its own"
    return f"other language: the words are in {clip.language}, and the model {learned}"


def own_columns(rows: list[Row]) -> list[str]:
    return [name for name in rows[0] if name not in PREDICTIONS.names]


def write_predictions(path: Path, rows: list[Row]) -> None:
    """Write the Parquet table, and a CSV file beside it."""
    schema = pa.schema([*PREDICTIONS, *(pa.field(name, TEXT) for name in own_columns(rows))])
    write_rows(path, schema, rows)
    write_csv(path.with_suffix(".csv"), schema.names, rows)
