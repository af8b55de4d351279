"""New clips through the pipeline's own extraction and scoring, with a saved model's settings."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..base.errors import UserError, listed, say
from ..base.files import write_json
from ..base.languages import ENGLISH
from ..base.machine import cache_folder
from ..base.provenance import write_backbone
from ..base.sessions import Session, read_sessions
from ..base.tables import Media, Row, Tables, Transcript, read_rows
from ..base.version import __version__
from ..corpus.clip import Clip
from ..corpus.manifest import Manifest
from ..corpus.sessions import Cut
from ..extractors.backbones.pinning import needs_of, restore, restore_transcriber
from ..extractors.hesitancy import MarkerValues
from ..extractors.order import EXTRACTORS, extract_all
from ..model.clip_means import sum_speakers
from ..model.dataset import open_dataset
from ..model.parts import cut_into_parts
from ..model.saved import SavedModel, model_code_digest
from ..model.windows import piece_spans
from ..runtime.scratch import scratch_folder
from .explanations import explained
from .predictions import prediction_rows
from .scorer import Scorer, check_plugins

SYNTHETIC_NOTE = (
    "This model was trained on the synthetic sample: its predictions say nothing about real people."
)
WHISPER_NOTE = (
    "This model learned from typed transcripts, but is given Whisper's, which drop most fillers and false "
    "starts. It may find less A/H than there is. Supply the words with --transcript, or in a clips.csv."
)


@dataclass(frozen=True)
class Prediction:
    row: Row
    media: Media
    transcript: Transcript
    crops: Path | None  # their cache entry, if a face was found
    markers: MarkerValues


def predict_clips(clips: list[Clip], cut: Cut, model: SavedModel) -> tuple[list[Prediction], list[Session]]:
    check_plugins(model)
    for note in _notes_on(model):
        say(note)
    with scratch_folder() as scratch:
        tables = Tables(scratch)
        _write_manifest(clips, cut, model, tables)
        sessions = read_sessions(tables.sessions)
        _write_backbones(model, tables)
        extract_all(model.extraction, tables)
        sum_speakers(tables, model.extraction.normalise)
        crops = {
            row["clip_id"]: cache_folder() / row["crops"] for row in read_rows(tables.faces) if row["found"]
        }
        with open_dataset(tables, model.named_by_id) as data:
            scorer = Scorer(model, data, cut_into_parts(model, data, timed=data.media))
            timelines = scorer.timelines()
            rows = explained(scorer, prediction_rows(scorer, scorer.estimates(), timelines), timelines)
    by_whisper = any(
        clip.words and data.transcripts[clip.clip_id].origin == "whisper" for clip in scorer.clips
    )
    if by_whisper and (model.supplied_share or 0) > 0.5:
        say(WHISPER_NOTE)
    by_id = {row["clip_id"]: row for row in rows}
    markers = {clip.clip_id: clip.markers for clip in data.examples}
    predictions = [
        Prediction(row, data.media[key], data.transcripts[key], crops.get(key), markers.get(key, {}))
        for key, row in by_id.items()
    ]
    return predictions, sessions


def _notes_on(model: SavedModel) -> list[str]:
    """List what a user should know before trusting this model's predictions here."""
    notes = [SYNTHETIC_NOTE] if model.synthetic else []
    changed = []
    for kind in EXTRACTORS:
        then = model.extraction.versions.get(kind.name, kind.version)
        if then != kind.version:
            changed.append(f"{kind.stage} was version {then}, and is {kind.version}")
    if changed:
        notes.append(
            f"This model was trained with cfnet {model.cfnet_version}, whose extractors differ from today's "
            f"({'; '.join(changed)}). Today's are used. Train it again to make the two match."
        )
    if model.cfnet_version == __version__ and model.code_digest != model_code_digest():
        notes.append("The code in cfnet/model has changed since this model was trained. Train it again.")
    return notes


def _write_manifest(clips: list[Clip], cut: Cut, model: SavedModel, tables: Tables) -> None:
    manifest = Manifest(clips, use_video="visual" in model.widths, cut=cut)
    if problems := manifest.problems():
        raise UserError(listed("Mend these clips:", problems))
    for number, clip in enumerate(manifest.media):
        if clip.path and len(piece_spans(clip.start, clip.end, model)) > 1:
            manifest.media[number] = replace(clip, thinned=False)
    manifest.write(tables, usual_language=(model.languages or [ENGLISH])[0])


def _write_backbones(model: SavedModel, tables: Tables) -> None:
    """Pin the model's own backbones. One without a commit is skipped, which spares what it does not read."""
    needs = needs_of(tables, model.extraction.transcribe)
    if "text" not in model.widths:
        needs = replace(needs, kinds=needs.kinds | {"transcribe": False}, aligners=set())
    elif model.extraction.text.tune_layers:  # its network is built from the encoder, words or none
        needs = replace(needs, kinds=needs.kinds | {"text": True})
    for kind, backbone in model.extraction.backbones.items():
        if kind == "transcribe":
            pinned = restore_transcriber(backbone, needs)
        else:
            pinned = (
                restore(backbone)
                if kind in model.widths and needs.kinds[kind]
                else replace(backbone, commit=None)
            )
        write_backbone(tables.backbone(kind), pinned)
    write_json(tables.added_words, model.extraction.added_words)
