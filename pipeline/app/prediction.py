"""New clips through the pipeline's own extraction and scoring, with a saved model's settings."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..backbones.hub import restore, write_backbone
from ..backbones.needs import needed_kinds
from ..base.errors import UserError, listed, say
from ..base.files import private_folder
from ..base.machine import cache_folder
from ..base.tables import Media, Tables, Transcript
from ..corpus.clip import Clip
from ..corpus.manifest import Manifest
from ..evaluation.predictions import prediction_rows
from ..evaluation.scorer import Scorer, Stretch
from ..evaluation.windows import piece_spans
from ..features.extraction import extract
from ..model.dataset import open_dataset
from ..model.decision import THRESHOLD
from ..model.saved import Description, SavedModel
from ..runtime.ledger import temporary_folder

SYNTHETIC_NOTE = (
    "This model was trained on the synthetic sample: its predictions say nothing about real people."
)


@dataclass(frozen=True)
class Prediction:
    row: dict[str, Any]
    media: Media
    transcript: Transcript


def predict_clips(clips: list[Clip], folder: Path) -> list[Prediction]:
    model = SavedModel.load(folder)
    if model.about.synthetic:
        say(SYNTHETIC_NOTE)
    private_folder(cache_folder())
    with tempfile.TemporaryDirectory(dir=private_folder(temporary_folder())) as scratch:
        tables = Tables(Path(scratch))
        _extract(clips, model.about, tables)
        with open_dataset(tables) as data:
            scorer = Scorer(model, data)
            rows = prediction_rows(scorer, scorer.clip_probabilities())
            _explain(scorer, rows)
    return [Prediction(row, data.media[row["clip_id"]], data.transcripts[row["clip_id"]]) for row in rows]


def _extract(clips: list[Clip], about: Description, tables: Tables) -> None:
    settings, manifest = about.extraction, Manifest(clips, use_video="visual" in about.widths)
    if problems := manifest.problems():
        raise UserError(listed("Mend these clips:", problems))
    manifest.media = [
        replace(clip, thinned=len(piece_spans(clip.start, clip.end, about)) == 1) for clip in manifest.media
    ]
    manifest.write(tables)
    needed = needed_kinds(tables)
    for kind, backbone in settings.backbones.items():
        # A backbone without a commit is skipped, which spares what the model does not read.
        wanted = needed[kind] and (kind in about.widths or (kind == "transcribe" and "text" in about.widths))
        write_backbone(tables.backbone(kind), restore(backbone) if wanted else replace(backbone, commit=None))
    extract(tables, settings.faces, settings.audio, settings.transcribe, settings.normalise)


def _explain(scorer: Scorer, rows: list[dict[str, Any]]) -> None:
    """Add when (timeline, segments, pieces) and why (modalities left out, attention)."""
    timelines, pieces = scorer.timelines(scorer.clips), scorer.piece_probabilities()
    attention = {clip.clip_id: scorer.attention(clip) for clip in scorer.clips}
    modalities = set(scorer.model.about.widths)
    without = {name: scorer.clip_probabilities(modalities - {name}) for name in scorer.model.about.widths}
    for row in rows:
        clip_id = row["clip_id"]
        row["labelled_segments"] = row["segments"]
        row["timeline"], row["pieces"] = timelines.get(clip_id, []), pieces.get(clip_id, [])
        row["segments"] = segments_of(row["timeline"])
        for name, probabilities in without.items():
            had = name in (row["modalities"] or "") and clip_id in probabilities
            row[f"probability_without_{name}"] = float(probabilities[clip_id].mean()) if had else None
        row["face_attention"] = attention.get(clip_id, {}).get("visual", [])
        row["voice_attention"] = attention.get(clip_id, {}).get("audio", [])


def segments_of(timeline: list[Stretch]) -> list[Stretch]:
    """The unbroken stretches at or above the threshold, each with its highest probability."""
    segments: list[Stretch] = []
    for second in (each for each in timeline if each["probability"] >= THRESHOLD):
        if segments and segments[-1]["end"] == second["start"]:
            segments[-1]["end"] = second["end"]
            segments[-1]["probability"] = max(segments[-1]["probability"], second["probability"])
        else:
            segments.append(second.copy())
    return segments
