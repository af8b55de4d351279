"""A paragraph for a paper's methods, and the settings, both of only what this model used."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..base.params import STREAMS
from ..base.plugins import is_plugin
from ..base.provenance import Backbone
from ..model.saved import SavedModel
from .groups import headline
from .metrics import LEAST_SPEAKERS
from .results import Results

SUBJECTS = {"visual": "face", "audio": "voice", "text": "words"}
SECTIONS = {"visual": ("faces", "visual"), "audio": ("audio",), "text": ("text",)}
FUSIONS = {
    "conflict": "concatenated with the absolute difference of each pair (conflict fusion)",
    "concat": "concatenated",
    "mean": "averaged",
    "attention": "concatenated with their pairs' absolute differences, which learned attention averaged",
    "lowrank": "joined by low-rank multimodal fusion",
}
NORMALISATIONS = {
    "offset": "Each speaker's offset was subtracted from the features of the {}, "
    "after allowing for their estimated share of A/H.",
    "speaker": "The features of the {} were centred on each speaker's mean.",
}


def methods(results: Results) -> str:
    model = results.model
    parts = (_inputs(model), _network(model), _training(model), _scoring(results))
    return " ".join(sentence for part in parts for sentence in part)


def settings(model: SavedModel) -> dict[str, dict[str, Any]]:
    """Give the params that made the model, by section."""
    extraction = model.extraction.without_paths()  # which an older model has
    names = [name for modality in model.widths for name in SECTIONS[modality]]
    names += ["normalise"] * bool(_streams(model)) + ["turns"] * bool(extraction.turns)
    sections = {"model": model.params, "train": model.train} | {
        name: getattr(extraction, name) for name in names
    }
    found = {name: section.model_dump() for name, section in sections.items()}
    for name in model.widths:  # `backbones_used` says what those came to
        found[name] = {
            key: value for key, value in found[name].items() if key not in ("model", "revision", "stand_in")
        }
    found["model"]["modalities"] = list(model.widths)
    return found


def backbones_used(model: SavedModel) -> list[Backbone]:
    kinds = [*model.widths, *["transcribe"] * ("text" in model.widths)]
    backbones = model.extraction.without_paths().backbones
    return [each for each in backbones.values() if each.commit and each.kind in kinds]


def _inputs(model: SavedModel) -> Iterator[str]:
    extraction = model.extraction.without_paths()

    def encoder(kind: str) -> str:
        section = getattr(extraction, kind)
        plugin, backbone = section.encoder, extraction.backbones[kind].model
        if is_plugin(plugin):
            return f"the plug-in {plugin}"
        layer, tuned = getattr(section, "layer", -1), getattr(section, "tune_layers", 0)
        state = f"its top {tuned} layer(s) fine-tuned" if tuned else "frozen"
        return f"{f'layer {layer} of ' if layer >= 0 else ''}{backbone} ({state})"

    subjects = _listed([f"the {SUBJECTS[name]}" for name in model.widths])
    yield f"Ambivalence and hesitancy (A/H) were estimated from {subjects} with cfnet {model.cfnet_version}."
    if rules := extraction.turns:
        yield (
            f"Interviews were cut into the participant's turns, joined across gaps of up to "
            f"{rules.join_seconds:g} s; turns under {rules.min_seconds:g} s were not scored."
        )
    if "visual" in model.widths:
        yield (
            f"The face was found with MTCNN in {extraction.faces.fps:g} frames a second (at most "
            f"{extraction.faces.max_frames} a clip), and embedded with {encoder('visual')}."
        )
    if "audio" in model.widths:
        yield f"Speech was embedded with {encoder('audio')}, in {extraction.audio.fps:g} steps a second."
    if "text" in model.widths:
        origin = _origin(model, extraction.transcribe.model)
        yield f"Transcripts{origin} were embedded with {encoder('text')}."
    if model.reads_context:
        yield "The preceding question was embedded likewise, as an input of its own."
    if _streams(model) and extraction.normalise.method in NORMALISATIONS:
        yield NORMALISATIONS[extraction.normalise.method].format(_listed(_streams(model)))


def _origin(model: SavedModel, whisper: str) -> str:
    if model.supplied_share in (None, 1):
        return ""
    share = f"{1 - model.supplied_share:.0%} of them " if model.supplied_share else ""
    return f", {share}made by {whisper},"


def _network(model: SavedModel) -> Iterator[str]:
    params = model.params
    if _streams(model):
        temporal = "passed through a bidirectional GRU, and " if params.temporal == "bigru" else ""
        pooled = "pooled by attention" if params.pooling == "attention" else "averaged"
        yield f"The steps of the {_listed(_streams(model))} were {temporal}{pooled} over time."
    fused = "The embedding was "
    if len(model.widths) > 1:
        fused = f"The embeddings were {FUSIONS.get(params.fusion, f'fused by {params.fusion}')}, and "
    if is_plugin(params.name):
        yield f"{fused}classified by the plug-in {params.name}."
        return
    yield f"{fused}classified by a network with a hidden layer of {params.head_width} units."
    if params.name == "anchored":
        members = [member for fit in model.fits for member in fit.members]
        yield (
            "That network only corrected an anchor, a cross-validated blend of logistic regressions over the "
            "same inputs and their markers of hesitancy."
        )
        if dropped := sum(not member.kept_epoch for member in members):
            fits = f" in {dropped} of {len(members)} fits" if dropped < len(members) else ""
            yield f"It did not improve on the anchor{fits}, which was then used alone."


def _training(model: SavedModel) -> Iterator[str]:
    train, clips = model.train, len({identity for fit in model.fits for identity in fit.fitted})
    stopped = f"{train.epochs} epochs"
    if train.stop_on != "none":
        score = "log-loss" if train.stop_by == "log_loss" else "macro F1"
        stopped = f"up to {stopped}, stopping early on the {score} of held-out speakers"
    yield (
        f"It was trained on {clips} clips of {model.speakers} speakers with Adam "
        f"(learning rate {train.lr:g}, batches of {train.batch_size}) for {stopped}."
    )
    if model.extraction.text.tune_layers and "text" in model.widths:
        yield (
            f"The tuned layers had a learning rate of {train.tune_lr:g}, and after each step were moved "
            f"{train.tune_pull:g} of the way back to their pretrained weights."
        )
    if train.speaker_adversary:
        weight = f"weight {train.speaker_adversary:g}"
        yield f"A classifier of speakers was trained against it, by gradient reversal ({weight})."
    if train.seeds > 1:
        yield f"The networks of {train.seeds} seeds were averaged."
    if train.folds > 1:
        yield f"This was repeated in {train.folds} folds of speakers, whose models were averaged for others."
    yield "Probabilities were calibrated by Platt scaling."


def _scoring(results: Results) -> Iterator[str]:
    if not (name := headline(results.groups)):
        return
    scores = results.metrics[name]
    which = "out-of-fold predictions" if name == "cv" else f"the {name} split"
    yield f"Scores are of {which}: {scores['clips']} clips of {scores['speakers']} held-out speakers."
    if scores["left_out"]:
        yield f"Another {scores['left_out']} could not be scored."
    if scores["speakers"] >= LEAST_SPEAKERS:
        yield f"Intervals (95%) come from {results.resamples:,} bootstrap resamples of speakers."
    if "synthetic_sample" in results.metrics:
        yield "The data were cfnet's synthetic sample, and not of real people."


def _streams(model: SavedModel) -> list[str]:
    return [SUBJECTS[name] for name in STREAMS if name in model.widths]


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))
