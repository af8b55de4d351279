"""The predictions table: a row for every clip of the manifest, scored or not."""

from pathlib import Path

import pyarrow as pa

from ..base.languages import ENGLISH
from ..base.tables import COUNT, FLAG, LABELS, MEDIA, NUMBER, TEXT, Row, write_rows
from ..formats.csv_export import write_csv
from ..model.dataset import Example
from ..model.saved import SavedModel
from .scorer import Estimate, Scorer
from .timelines import Stretch, episodes, seconds_of

FROM_MEDIA = ("path", "start", "end", "region", "has_video", "has_audio", "digest")
PREDICTIONS = pa.schema(
    [
        *LABELS,
        *(MEDIA.field(name) for name in FROM_MEDIA),
        *pa.schema({"role": TEXT, "fold": COUNT, "probability": NUMBER, "prediction": pa.int8()}),
        *pa.schema({"modalities": TEXT, "language": TEXT, "problem": TEXT, "synthetic_model": FLAG}),
        *pa.schema(
            {"threshold": NUMBER, "timeline_threshold": NUMBER, "ah_share": NUMBER, "episodes": COUNT}
        ),
    ]
)


def prediction_rows(
    scorer: Scorer, estimates: dict[str, Estimate], timelines: dict[str, list[Stretch]]
) -> list[Row]:
    data, model = scorer.data, scorer.model
    clips = {clip.clip_id: clip for clip in scorer.clips}
    thresholds = {
        fold: (model.calibration(fold).threshold, model.calibration(fold, of_timeline=True).threshold)
        for fold in (None, *range(len(model.fits)))
    }
    rows = []
    for clip_id, media in data.media.items():
        clip, quality, labels = clips.get(clip_id), data.quality[clip_id], data.labels[clip_id]
        identity, problem = clip.identity if clip else "", quality["problem"]
        if clip is None and not quality["left_out"]:
            lacking = f"has none of the model's modalities ({', '.join(model.widths)})"
            problem = f"{lacking}; {problem}" if problem else lacking
        elif clip and (untrained := _untrained_language(clip, model)):
            problem = f"{problem}; {untrained}" if problem else untrained
        probability = estimates[clip_id].probability if clip_id in estimates else None
        fold = model.fold_of(identity)
        threshold, timeline_threshold = thresholds[fold]
        row = {name: labels[name] for name in LABELS.names}
        row |= {name: getattr(media, name) for name in FROM_MEDIA}
        row |= {
            "role": model.role_of(identity) or ("unlabelled" if labels["label"] is None else "held_out"),
            "fold": fold,
            "probability": probability,
            "prediction": None if probability is None else int(probability >= threshold),
            "modalities": " ".join(clip.modalities) if clip else None,
            "language": data.transcripts[clip_id].language,
            "problem": problem,
            "synthetic_model": model.synthetic,
            "threshold": threshold,
            "timeline_threshold": timeline_threshold,
        }
        row |= _in_time(timelines.get(clip_id, []), timeline_threshold)
        for name, value in labels.items():
            if name not in LABELS.names:  # a column of the user's; if it has one of our names, both are kept
                row[f"{name}_given" if name in PREDICTIONS.names else name] = value
        rows.append(row)
    return rows


def _in_time(timeline: list[Stretch], threshold: float) -> Row:
    if not timeline:
        return {"ah_share": None, "episodes": None}
    found = episodes(timeline, threshold)
    return {"ah_share": round(seconds_of(found) / seconds_of(timeline), 6), "episodes": len(found)}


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
