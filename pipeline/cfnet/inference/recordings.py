"""New clips through the pipeline's own extraction and scoring, with a saved model's settings."""

from dataclasses import dataclass, replace

from ..base.errors import UserError, listed, say
from ..base.provenance import write_backbone
from ..base.tables import Media, Row, Tables, Transcript
from ..base.version import __version__
from ..corpus.clip import Clip
from ..corpus.manifest import Manifest
from ..extractors.backbones.pinning import needed_kinds, restore
from ..extractors.order import EXTRACTORS, extract_all
from ..model.dataset import open_dataset
from ..model.saved import SavedModel, model_code_digest
from ..model.speakers import sum_speakers
from ..model.windows import piece_spans
from ..runtime.scratch import scratch_folder
from .explanations import explained
from .parts import cut_into_parts
from .predictions import prediction_rows
from .scorer import Scorer, check_plugins

SYNTHETIC_NOTE = (
    "This model was trained on the synthetic sample: its predictions say nothing about real people."
)


@dataclass(frozen=True)
class Prediction:
    row: Row
    media: Media
    transcript: Transcript


def predict_clips(clips: list[Clip], model: SavedModel) -> list[Prediction]:
    check_plugins(model)
    for note in _notes_on(model):
        say(note)
    with scratch_folder() as scratch:
        tables = Tables(scratch)
        _write_manifest(clips, model, tables)
        _write_backbones(model, tables)
        extract_all(model.extraction, tables)
        sum_speakers(tables, model.extraction.normalise)
        with open_dataset(tables) as data:
            scorer = Scorer(model, data, cut_into_parts(model, data, timed=data.media))
            rows = explained(scorer, prediction_rows(scorer, scorer.clip_probabilities()))
    return [Prediction(row, data.media[row["clip_id"]], data.transcripts[row["clip_id"]]) for row in rows]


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


def _write_manifest(clips: list[Clip], model: SavedModel, tables: Tables) -> None:
    manifest = Manifest(clips, use_video="visual" in model.widths)
    if problems := manifest.problems():
        raise UserError(listed("Mend these clips:", problems))
    for number, clip in enumerate(manifest.media):
        if len(piece_spans(clip.start, clip.end, model)) > 1:
            manifest.media[number] = replace(clip, thinned=False)
    manifest.write(tables)


def _write_backbones(model: SavedModel, tables: Tables) -> None:
    """Pin the model's own backbones. One without a commit is skipped, which spares what it does not read."""
    needed = needed_kinds(tables)
    for kind, backbone in model.extraction.backbones.items():
        modality = "text" if kind == "transcribe" else kind
        wanted = needed[kind] and modality in model.widths
        write_backbone(tables.backbone(kind), restore(backbone) if wanted else replace(backbone, commit=None))
